// Lanes of interleaved instances, each folded through a pair of memory-tile buffers.
#pragma once

#include <adf.h>
#include <aie_api/aie.hpp>

using namespace adf;

inline int lanes_of(aie::vector<cint16, 8> v) { return aie::reduce_add(v).real; }

template <unsigned SIZE>
class Transform {
    alignas(aie::vector_decl_align) static constexpr cint16 twiddles[2] = {{32767, 0}, {0, -32768}};
    aie::mmul<4, 4, 4, cint16, cint16> product;

public:
    Transform(int shift);
    void run(input_buffer<cint16, extents<SIZE>>& __restrict in, output_buffer<cint16, extents<SIZE>>& __restrict out) {
        for (auto p = aie::begin(in);;) chess_prepare_for_pipelining { *aie::begin(out) = *p; }
    }
    static void registerKernelClass() { REGISTER_FUNCTION(Transform::run); }
};

template <int THETA, int POINTS>
class Lane : public graph {
    kernel fft;
    shared_buffer<cint16> rows, columns;

public:
    port<input> feed;
    port<output> drain;

    Lane() {
        fft = kernel::create_object<Transform<2 * POINTS>>(15);
        source(fft) = "transform.cc";
        runtime<ratio>(fft) = 0.9;
        location<stack>(fft) = location<kernel>(fft);
        rows = shared_buffer<cint16>::create({2, THETA, POINTS}, 1, 1);
        columns = shared_buffer<cint16>::create({2, THETA, POINTS}, 1, 1);
        num_buffers(rows) = num_buffers(columns) = 2;
        location<buffer>(columns) = location<buffer>(rows) + relative_offset({.col_offset = 0, .row_offset = 0});
        tiling_parameters by_instance = {
            .buffer_dimension = {2, THETA, POINTS},
            .tiling_dimension = {1, 1, POINTS},
            .offset = {0, 0, 0},
            .tile_traversal = {{.dimension = 0, .stride = 1, .wrap = 2}, {.dimension = 1, .stride = 1, .wrap = THETA}}};
        read_access(rows.out[0]) = tiling(by_instance);
        write_access(columns.in[0]) = tiling(by_instance);
        connect(feed, rows.in[0]);
        connect(rows.out[0], fft.in[0]);
        connect(fft.out[0], columns.in[0]);
        connect<>(columns.out[0], drain);
    }
};

template <int LANES>
class Fold : public graph {
    Lane<4, FOLD_POINTS> lane[LANES];

public:
    std::array<input_plio, LANES> din;
    std::vector<output_plio> dout;

    explicit Fold(double mhz) : dout(LANES) {
        for (int i = 0; i < LANES; i++) {
            din[i] = input_plio::create("in" + std::to_string(i), plio_64_bits, "data/in" + std::to_string(i) + ".txt", mhz);
            dout[i] = output_plio::create(plio_64_bits, "data/out.txt", mhz);
            connect<stream>(din[i].out[0], lane[i].feed);
            connect<stream>(lane[i].drain, dout[i].in[0]);
        }
    }
};
