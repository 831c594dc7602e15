// The record: one JSON object a line, in the file that $AIESIM_RECORD names.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

// As a default argument, this is the line of the call.
#define AIESIM_HERE ::aiesim::Line line = ::aiesim::Line(__builtin_LINE())

namespace aiesim {

enum class Line : int {};

struct Json {
    std::string text;
};

inline Json json(const Json& value) { return value; }
inline Json json(bool value) { return {value ? "true" : "false"}; }
inline Json json(Line line) { return {std::to_string(int(line))}; }

template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
Json json(T value) {
    if constexpr (std::is_integral_v<T>) return {std::to_string(value)};
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.15g", double(value));
    return {value - value == 0 ? digits : "NaN"};
}

inline Json json(const std::string& value) {
    std::string text = "\"";
    for (unsigned char letter : value) {
        char escape[8];
        std::snprintf(escape, sizeof escape, letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c", letter);
        text += escape;
    }
    return {text + '"'};
}
inline Json json(const char* value) { return json(std::string(value)); }

template <class T>
Json json(const std::vector<T>& values) {
    std::string text;
    for (const T& value : values) text += (text.empty() ? "" : ",") + json(value).text;
    return {'[' + text + ']'};
}

struct Field {
    template <class T>
    Field(const char* name, const T& value) : text(json(name).text + ':' + json(value).text) {}
    std::string text;
};

inline Json object(std::initializer_list<Field> fields) {
    std::string text;
    for (const Field& field : fields) text += (text.empty() ? "" : ",") + field.text;
    return {'{' + text + '}'};
}

inline void put(const char* event, std::initializer_list<Field> fields) {
    static std::FILE* file = std::fopen(std::getenv("AIESIM_RECORD"), "w");
    std::fprintf(file, "{\"event\":\"%s\",%s\n", event, object(fields).text.c_str() + 1);
}

// Leaves at once, so that neither later initialisers nor destructors run.
[[noreturn]] inline void stop(const char* reason, AIESIM_HERE) {
    put("stop", {{"reason", reason}, {"line", line}});
    std::fflush(nullptr);
    std::_Exit(0);
}

// Numbers the graph's calls from 1, and ends a loop that would never end.
inline int count_call() {
    static int count = 0;
    if (count == AIESIM_MAX_CALLS) stop("too large");
    return ++count;
}

inline void write(const char* event, std::initializer_list<Field> fields) {
    count_call();
    put(event, fields);
}

// What a call is about: a node or a connection, or one of a node's ports. Number 0 was never created.
struct Target {
    int id = 0;
    const char* side = "";
    long long index = 0;
};
inline Json json(const Target& target) { return json(std::vector<Json>{json(target.id), json(target.side), json(target.index)}); }

inline int add_node(const char* kind, std::initializer_list<Field> details, Line line) {
    int id = count_call();
    put("node", {{"id", id}, {"kind", kind}, {"details", object(details)}, {"line", line}});
    return id;
}

// The one kind of table in these headers, since each further kind adds a tenth of a second to every import.
using Table = std::map<std::string, void*>;

// ADF's constraints are references that the graph assigns to, so they are written down last.
struct Setting {
    const char* name;
    Target target;
    Line line;
    void* value;
    Json (*read)(void*);
};

inline Table& settings() {
    static Table all;
    return all;
}

template <class T>
T& setting(const char* name, const Target& target, Line line) {
    count_call();
    void*& kept = settings()[name + json(target).text];
    if (!kept) kept = new Setting{name, target, line, new T(), [](void* value) { return json(*(T*)value); }};
    Setting& entry = *(Setting*)kept;
    entry.line = line;
    return *(T*)entry.value;
}

// What was built before the top graph is no part of it.
inline void forget(AIESIM_HERE) {
    settings().clear();
    put("forget", {{"line", line}});
}

[[noreturn]] inline void finish() {
    for (const auto& [key, kept] : settings()) {
        const Setting& entry = *(Setting*)kept;
        put("setting",
            {{"name", entry.name}, {"target", entry.target}, {"value", entry.read(entry.value)}, {"line", entry.line}});
    }
    stop("finished");
}

}  // namespace aiesim
