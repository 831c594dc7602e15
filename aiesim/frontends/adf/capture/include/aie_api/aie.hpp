// The little of the AI Engine API that the declarations of kernels need. Their bodies are never compiled.
#pragma once

#include "../aiesim/elements.h"

#define restrict __restrict
#define chess_storage(...)
#define chess_alignof(...) 32
#define __aie_dm_resource_a
#define __aie_dm_resource_b
#define __aie_dm_resource_c
#define __aie_dm_resource_d
#define __aie_inline inline
#define __aie_noinline

// The DSP library chooses between its graphs by these.
constexpr int get_input_streams_core_module() { return __AIE_ARCH__ == 10 ? 2 : 1; }
constexpr int get_output_streams_core_module() { return get_input_streams_core_module(); }

namespace aie {

inline constexpr unsigned vector_decl_align = 32;

template <class T, unsigned Lanes = 1>
struct vector {
    static constexpr unsigned size() { return Lanes; }
    T lanes[Lanes];
};

template <class T, unsigned Lanes = 1>
struct accum : vector<T, Lanes> {};

namespace operators {}

}  // namespace aie

#define AIESIM_VECTORS(type)                 \
    using v2##type = aie::vector<type, 2>;   \
    using v4##type = aie::vector<type, 4>;   \
    using v8##type = aie::vector<type, 8>;   \
    using v16##type = aie::vector<type, 16>; \
    using v32##type = aie::vector<type, 32>; \
    using v64##type = aie::vector<type, 64>; \
    using v128##type = aie::vector<type, 128>;
AIESIM_EACH_ELEMENT(AIESIM_VECTORS)
