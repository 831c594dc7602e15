// Access patterns.
#pragma once

#include "graph.h"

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
    aiesim::Json recorded{"null"};
};

inline aiesim::Json json(const access_pattern& pattern) { return pattern.recorded; }

inline access_pattern tiling(const tiling_parameters& parameters) { return parameters; }

// A port takes one pattern, or a list of them.
struct access_patterns : std::vector<access_pattern> {
    void operator=(std::initializer_list<access_pattern> patterns) { assign(patterns); }
    void operator=(const access_pattern& pattern) { assign(1, pattern); }
    template <class Pattern>
    void operator=(const std::vector<Pattern>& patterns) { assign(patterns.begin(), patterns.end()); }
};

inline aiesim::Json json(const access_patterns& patterns) { return aiesim::json<access_pattern>(patterns); }

inline access_patterns& read_access(const port_base& port, AIESIM_HERE) {
    return aiesim::setting<access_patterns>("read_access", port.aiesim_target, line);
}

inline access_patterns& write_access(const port_base& port, AIESIM_HERE) {
    return aiesim::setting<access_patterns>("write_access", port.aiesim_target, line);
}

}  // namespace adf
