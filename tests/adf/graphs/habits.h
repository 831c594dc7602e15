// Many small graphs, written in the ways that people write them.
#pragma once

#include <adf.h>

void pass(adf::input_buffer<int32>& in, adf::output_buffer<int32>& out);
void filter(input_window_cint16* in, output_window<cint16>* restrict out, int32 gain, const int16 (&taps)[8], int32& peak);
void history(adf::input_circular_buffer<float, adf::extents<8, 4>, adf::margin<16>>& in, output_stream<float>* out);
void first_half(input_stream_int16* in, output_stream_acc48* partial);
void second_half(input_cascade<acc48>* partial, adf::output_buffer<int16, adf::extents<64>>& out);
void weigh(adf::input_buffer<int8, adf::extents<64>>& in, adf::input_async_buffer<int8, adf::extents<16>>& weights,
           adf::output_async_buffer<int8, adf::extents<16>>& sum);
struct Pixel {
    uint8 r, g, b, a;
};
void paint(input_stream<Pixel>* in);
void decimate(input_stream<int32>* in, output_stream<int32>* out);
void idle(int32 unused);

namespace dsp {

inline adf::tiling_parameters half(int which) {
    adf::tiling_parameters pattern;
    pattern.buffer_dimension = {8, 4};
    pattern.tiling_dimension = {4, 1};
    pattern.offset = {4 * which, 0};
    pattern.tile_traversal.push_back(adf::traversing_parameters{1, 1, 4});
    return pattern;
}

struct Tilings : adf::graph {
    adf::input_plio in;
    adf::output_plio swapped, padded, transposed;
    adf::shared_buffer<int32> mem;
    adf::kernel k[2][1];

    Tilings() : in(adf::input_plio::create("tilings_in", adf::plio_32_bits, "absent.txt", 312.5)) {
        for (auto* out : {&swapped, &padded, &transposed}) *out = adf::output_plio::create(adf::plio_32_bits, "out.csv");
        mem = adf::shared_buffer<int32>::create({8, 4}, 1, 3);
        adf::num_buffers(mem) = 2;
        adf::location<adf::buffer>(mem) = {adf::address(7, 1, 0x100), adf::address(7, 1, 0x8000)};
        adf::location<adf::dma>(mem.out[1]) = adf::dma_channel(adf::memory_tile, 7, 1, 5);
        adf::write_access(mem.in[0]) = adf::tiling({.buffer_dimension = {32}, .tiling_dimension = {}, .offset = {0, 0}});
        std::vector<adf::access_pattern> halves;
        for (int which : {1, 0}) halves.push_back(adf::tiling(half(which)));
        adf::read_access(mem.out[0]) = halves;
        adf::read_access(mem.out[1]) = {adf::tiling({.tiling_dimension = {4, 1},
                                                     .offset = {-1, 0},
                                                     .tile_traversal = {{.order = 1, .stride = 2, .wrap = 2}},
                                                     .repetition = 2,
                                                     .boundary_dimension = {2, 4}})};
        for (auto& row : k) {
            row[0] = adf::kernel::create(pass);
            adf::dimensions(row[0].in[0]) = adf::dimensions(row[0].out[0]) = {8, 4};
        }
        adf::read_access(k[0][0].out[0]) = adf::tiling({.tiling_dimension = {1, 4}, .tile_traversal = {{0, 1, 8}}});
        adf::location<adf::kernel>(k[0][0]) = adf::tile(3, 2);
        adf::location<adf::kernel>(k[1][0]) = adf::location<adf::kernel>(k[0][0]) + adf::relative_offset({.col_offset = 2});
        adf::location<adf::buffer>(k[1][0].in[0]) = {adf::bank(5, 3, 0), adf::bank(5, 3, 2)};
        adf::location<adf::PLIO>(in) = adf::shim(7);
        adf::location<adf::graph>(*this) = adf::area_group({{adf::aie_tile, 3, 0, 7, 3}, {adf::shim_tile, 7, 0, 7, 0}});
        adf::single_buffer(k[1][0].out[0]);
        adf::connect(in.out[0], mem.in[0]);
        adf::connect<> net(mem.out[0], swapped.in[0]);
        adf::fifo_depth(net) = 32;
        adf::connect(mem.out[1], padded.in[0]);
        adf::connect(mem.out[2], k[0][0].in[0]);
        adf::connect(k[0][0].out[0], k[1][0].in[0]);
        adf::connect(k[1][0].out[0], transposed.in[0]);
    }
};

}  // namespace dsp

using namespace adf;

class Windows : public graph {
    kernel fir, sleeper;

public:
    input_port samples, gain, taps;
    inout_port peak;
    output_port filtered;
    Windows();
};

inline Windows::Windows() {
    fir = kernel::create(filter);
    sleeper = kernel::create(idle);
    connect<window<512, 32>>(samples, fir.in[0]);
    connect<window<256>>(fir.out[0], filtered);
    connect<parameter>(gain, fir.in[1]);
    connect<parameter>(taps, async(fir.in[2]));
    connect<parameter>(fir.inout[0], peak);
}

struct Streams : graph {
    kernel head, tail, smooth, painter, fewer;
    input_gmio ddr;
    input_plio floats, pixels, many, spare;
    output_plio smoothed, few;
    output_gmio result;

    Streams() {
        ddr = input_gmio::create("ddr", 64, 1000);
        result = output_gmio::create(64, 1000);
        floats = input_plio::create("floats.txt");
        pixels = input_plio::create("pixels", "");
        many = input_plio::create(plio_32_bits);
        spare = input_plio::create(plio_32_bits);
        smoothed = output_plio::create(plio_32_bits);
        few = output_plio::create(plio_32_bits);
        head = kernel::create(first_half);
        tail = kernel::create(second_half);
        smooth = kernel::create(history);
        painter = kernel::create(paint);
        fewer = kernel::create(decimate);
        runtime<ratio>(painter) = runtime<ratio>(fewer) = 0.25;
        samples_per_iteration(fewer.in[0]) = 96;
        samples_per_iteration(fewer.out[0]) = 24;
        dimensions(painter.in[0]) = {4};
        stack_size(tail) = 1024;
        heap_size(smooth) = 30000;
        connect(ddr.out[0], head.in[0]);
        connect<cascade>(head.out[0], tail.in[0]);
        connect(tail.out[0], result.in[0]);
        connect(floats.out[0], smooth.in[0]);
        connect(smooth.out[0], smoothed.in[0]);
        connect(pixels.out[0], painter.in[0]);
        connect(many.out[0], fewer.in[0]);
        connect(fewer.out[0], few.in[0]);
    }
};

struct Layers : graph {
    external_buffer<int8> frame, totals;
    shared_buffer<int8> constants;
    kernel weigher;

    Layers() {
        frame = external_buffer<int8>::create({64, 4}, 0, 1);
        totals = external_buffer<int8>::create({16}, 1, 0);
        constants = shared_buffer<int8>::create({16}, 0, 1);
        initial_value(constants) = std::vector<int8>(16, -3);
        weigher = kernel::create(weigh);
        repetition_count(weigher) = 4;
        read_access(frame.out[0]) = buffer_descriptor(64, 0, {1, 32, 16}, std::vector<int>{16, 2});
        buffer_descriptor_parameters all;
        all.length = 16 / 4;
        all.stepsize = {1};
        all.wrap = {};
        write_access(totals.in[0]) = buffer_descriptor(all);
        connect(frame.out[0], weigher.in[0]);
        connect(constants.out[0], weigher.in[1]);
        connect(weigher.out[0], totals.in[0]);
    }
};

// Its nodes live in local variables.
struct Chain : graph {
    Chain() {
        auto head = input_plio::create("Chain In", plio_32_bits, "in.txt");
        auto out = output_plio::create("Chain Out", plio_32_bits, "out.txt");
        vector<kernel> stages;
        for (int i = 0; i < 2; i++) stages.push_back(kernel::create(pass));
        location<kernel>(stages[1]) = location<kernel>(stages[0]);
        dimensions(stages[0].in[0]) = dimensions(stages[0].out[0]) = dimensions(stages[1].out[0]) = {48};
        connect(head.out[0], stages[0].in[0]);
        connect(stages[0].out[0], stages[1].in[0]);
        connect(stages[1].out[0], out.in[0]);
    }
};

auto no_port_has_this = buffer_descriptor(0, 0, {}, {});

using WindowGraph = Windows;

dsp::Tilings tilings;
WindowGraph windows;
simulation::platform<1, 1> platform(new PLIO("Samples", plio_64_bits, "in.txt", 250), "filtered.txt");
connect<> into(platform.src[0], windows.samples), from(windows.filtered, platform.sink[0]);
Streams streams;
Layers* layers = new Layers;
Chain chain;
