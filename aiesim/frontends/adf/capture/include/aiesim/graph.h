// Graphs, kernels and their ports.
#pragma once

#include <iostream>

#include "signatures.h"

namespace aiesim {

// A copy of a handle stands for the same thing.
struct Handle {
    Target aiesim_target;
};

// The mark of the graph at an address. It is set while that graph exists and has no name yet.
inline void*& unnamed(const void* graph) {
    static Table all;
    return all[std::to_string(std::uintptr_t(graph))];
}

// The first argument of a call that takes any number, so that the call still learns its line.
struct FirstArgument {
    template <class T>
    FirstArgument(const T&, AIESIM_HERE) : line(line) {}
    Line line;
};

}  // namespace aiesim

namespace adf {

// Public graphs reach these through `using namespace adf`.
using std::cout;
using std::endl;
using std::string;
using std::to_string;
using std::vector;

enum return_code { ok, user_error, aie_driver_error, xrt_error, internal_error, unsupported };

struct port_base : aiesim::Handle {};

template <class Direction>
struct port : port_base {
    port(AIESIM_HERE) { aiesim_target = {aiesim::add_node("port", {{"side", aiesim::side(Direction())}}, line)}; }
    explicit port(const aiesim::Target& target) { aiesim_target = target; }
};
using input_port = port<input>;
using output_port = port<output>;
using inout_port = port<inout>;

}  // namespace adf

namespace aiesim {

template <class Direction>
struct Ports {
    adf::port<Direction>& operator[](long long index) const {
        Target target{owner, side(Direction()), index};
        static Table all;
        void*& port = all[json(target).text];
        if (!port) port = new adf::port<Direction>(target);
        return *(adf::port<Direction>*)port;
    }
    adf::port<Direction>& at(long long index) const { return (*this)[index]; }
    std::size_t size() const { return count; }
    int owner = 0;
    std::size_t count = 0;
};

struct Node : Handle {
    Ports<input> in;
    Ports<output> out;
    Ports<::inout> inout;
};

template <class Kind>
Kind create(const char* kind, std::initializer_list<Field> details, Line line) {
    Kind node;
    node.aiesim_target.id = node.in.owner = node.out.owner = node.inout.owner = add_node(kind, details, line);
    return node;
}

}  // namespace aiesim

namespace adf {

// The methods are for the host program, which is never run.
struct graph {
    graph() { aiesim::unnamed(this) = this; }
    virtual ~graph() { aiesim::unnamed(this) = nullptr; }
    return_code init() { return ok; }
    return_code run(int = -1) { return ok; }
    return_code wait(unsigned = 0) { return ok; }
    return_code resume() { return ok; }
    return_code end(unsigned = 0) { return ok; }
    template <class... Arguments>
    return_code update(Arguments&&...) { return ok; }
    template <class... Arguments>
    return_code read(Arguments&&...) { return ok; }
};

// A look-up table in a kernel's own memory; as the kind of a connection, a run-time parameter.
struct parameter : aiesim::Handle {
    template <class T>
    static parameter array(const T&) {
        parameter table;
        table.aiesim_bytes = aiesim::Array<T>::bytes;
        return table;
    }
    template <class T>
    static parameter scalar(const T&) { return {}; }
    long long aiesim_bytes = 0;
};

struct kernel : aiesim::Node {
    struct {
        parameter operator[](int) const { return {}; }
    } param;

    template <class Result, class... Arguments>
    static kernel create(Result (*function)(Arguments...), AIESIM_HERE) {
        return with(aiesim::signature(function), line);
    }

    // The object is not constructed: its ports are all that matters.
    template <class Class>
    static kernel create_object(AIESIM_HERE) {
        aiesim::registered() = {"null"};
        aiesim::registered_table = false;
        Class::registerKernelClass();
        kernel node = with(aiesim::registered(), line);
        if (aiesim::registered_table) node.aiesim_add_table(aiesim::unknown_bytes, line);
        return node;
    }
    template <class Class, class... Rest>
    static kernel create_object(aiesim::FirstArgument first, const Rest&...) {
        return create_object<Class>(first.line);
    }

    void aiesim_add_table(long long bytes, aiesim::Line line) const {
        aiesim::setting<long long>("table_bytes", aiesim_target, line) += bytes;
    }

private:
    static kernel with(const aiesim::Json& ports, aiesim::Line line) {
        kernel node = aiesim::create<kernel>("kernel", {{"ports", ports}}, line);
        node.in.count = count(ports, "\"side\":\"in\"");
        node.out.count = count(ports, "\"side\":\"out\"");
        node.inout.count = count(ports, "\"side\":\"inout\"");
        return node;
    }
    static std::size_t count(const aiesim::Json& ports, const char* mark) {
        std::size_t found = 0;
        for (auto at = ports.text.find(mark); at != std::string::npos; at = ports.text.find(mark, at + 1)) ++found;
        return found;
    }
};

}  // namespace adf
