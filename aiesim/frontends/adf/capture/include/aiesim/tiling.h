// Access patterns.
#pragma once

#include "graph.h"

namespace aiesim {

// Braces, or a vector of any integer type.
struct Numbers : std::vector<uint32> {
    Numbers() = default;
    Numbers(std::initializer_list<long long> values) : vector(values.begin(), values.end()) {}
    template <class T>
    Numbers(const std::vector<T>& values) : vector(values.begin(), values.end()) {}
};

}  // namespace aiesim

namespace adf {

struct traversing_parameters {
    union {
        uint32 dimension;
        uint32 order;  // The older name.
    };
    uint32 stride;
    uint32 wrap;
};

struct tiling_parameters {
    std::vector<uint32> buffer_dimension;
    std::vector<uint32> tiling_dimension;
    std::vector<int32> offset;
    std::vector<traversing_parameters> tile_traversal;
    int packet_port_id = -1;
    uint32 repetition = 1;
    uint32 phase = 0;
    std::vector<uint32> boundary_dimension;
};

// These count 32-bit words.
struct buffer_descriptor_parameters {
    uint32 length = 0;
    int32 offset = 0;
    std::vector<uint32> stepsize;
    std::vector<uint32> wrap;
};

inline aiesim::Json json(const traversing_parameters& loop) {
    return aiesim::object({{"dimension", loop.dimension}, {"stride", loop.stride}, {"wrap", loop.wrap}});
}

struct access_pattern {
    access_pattern() = default;
    access_pattern(const tiling_parameters& tiling)
        : recorded(aiesim::object({{"buffer_dimension", tiling.buffer_dimension},
                                   {"tiling_dimension", tiling.tiling_dimension},
                                   {"offset", tiling.offset},
                                   {"tile_traversal", tiling.tile_traversal},
                                   {"packet_port_id", tiling.packet_port_id},
                                   {"repetition", tiling.repetition},
                                   {"phase", tiling.phase},
                                   {"boundary_dimension", tiling.boundary_dimension}})) {}
    access_pattern(const buffer_descriptor_parameters& bd)
        : recorded(aiesim::object(
              {{"length", bd.length}, {"offset", bd.offset}, {"stepsize", bd.stepsize}, {"wrap", bd.wrap}})) {}
    aiesim::Json recorded{"null"};
};

inline aiesim::Json json(const access_pattern& pattern) { return pattern.recorded; }

inline access_pattern tiling(const tiling_parameters& parameters) { return parameters; }

inline access_pattern buffer_descriptor(const buffer_descriptor_parameters& parameters) { return parameters; }

inline access_pattern buffer_descriptor(uint32 length, int32 offset, const aiesim::Numbers& steps,
                                        const aiesim::Numbers& wraps) {
    return buffer_descriptor_parameters{length, offset, steps, wraps};
}

// A port takes one pattern, or a list of them. Each assignment is written down, since it replaces the one before.
struct access_patterns : std::vector<access_pattern> {
    access_patterns() = default;
    access_patterns(const access_patterns& other) : vector(other) {}  // a copy belongs to no port

    void operator=(const access_patterns& other) { *this = std::vector<access_pattern>(other); }
    void operator=(std::initializer_list<access_pattern> patterns) { *this = std::vector<access_pattern>(patterns); }
    void operator=(const access_pattern& pattern) { *this = {pattern}; }
    template <class Pattern>
    void operator=(const std::vector<Pattern>& patterns) {
        assign(patterns.begin(), patterns.end());
        if (call) aiesim::write("assignment", {{"name", call}, {"target", port}, {"line", line}});
    }

    static access_patterns& of(const char* call, const port_base& port, aiesim::Line line) {
        auto& patterns = aiesim::setting<access_patterns>(call, port.aiesim_target, line);
        patterns.call = call;
        patterns.port = port.aiesim_target;
        patterns.line = line;
        return patterns;
    }

    const char* call = nullptr;
    aiesim::Target port;
    aiesim::Line line{};
};

inline aiesim::Json json(const access_patterns& patterns) { return aiesim::json<access_pattern>(patterns); }

inline access_patterns& read_access(const port_base& port, AIESIM_HERE) {
    return access_patterns::of("read_access", port, line);
}

inline access_patterns& write_access(const port_base& port, AIESIM_HERE) {
    return access_patterns::of("write_access", port, line);
}

}  // namespace adf
