// Finds the variable that holds each node. C++ cannot list a class's members, so aiesim writes `Members::name`,
// which tries the names that it saw in each graph class.
#pragma once

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "graph.h"

namespace aiesim {

using Path = std::vector<Json>;

template <class Step>
Path operator/(Path path, const Step& step) {
    path.push_back(json(step));
    return path;
}

template <class T, class = void>
inline constexpr bool is_graph = false;
template <class T>
inline constexpr bool is_graph<T, std::enable_if_t<(sizeof(T) > 0)>> = std::is_base_of_v<adf::graph, T>;

// Whether a variable of this type can lead to a node.
template <class T>
inline constexpr bool holds_nodes = is_graph<T> || std::is_convertible_v<T*, const Handle*>;
template <class T>
inline constexpr bool holds_nodes<T*> = is_graph<T>;
template <class T>
inline constexpr bool holds_nodes<std::unique_ptr<T>> = is_graph<T>;
template <class T, std::size_t Size>
inline constexpr bool holds_nodes<T[Size]> = holds_nodes<T>;
template <class T, std::size_t Size>
inline constexpr bool holds_nodes<std::array<T, Size>> = holds_nodes<T>;
template <class T>
inline constexpr bool holds_nodes<std::vector<T>> = holds_nodes<T>;

template <class Members, class T>
void name(T& value, const Path& path) {
    if constexpr (!holds_nodes<T>) {
        return;
    } else if constexpr (std::is_base_of_v<Handle, T>) {
        put("name", {{"target", value.aiesim_target}, {"path", path}});
    } else if constexpr (std::is_base_of_v<adf::graph, T>) {
        // A graph may hold a reference to the one around it.
        if (std::exchange(unnamed((adf::graph*)&value), nullptr)) Members::name(value, path);
    } else if constexpr (std::is_constructible_v<bool, T> && !std::is_array_v<T>) {
        if (value) name<Members>(*value, path);
    } else {
        int index = 0;
        for (auto& item : value) name<Members>(item, path / index++);
    }
}

template <class Members, class Graph, class Get>
void name_member(Graph& graph, const Path& path, const char* member, Get get) {
    if constexpr (std::is_invocable_v<Get, Graph&>)
        if constexpr (holds_nodes<std::remove_reference_t<std::invoke_result_t<Get, Graph&>>>)
            name<Members>(get(graph), path / member);
}

}  // namespace aiesim
