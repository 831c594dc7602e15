// One program with many faults, so that it is compiled once. $FAULT chooses one.
#pragma once

#include <adf.h>
#include <unistd.h>

using namespace adf;

void pass(input_buffer<int32, extents<16>>& in, output_buffer<int32, extents<16>>& out) {}
void unsized(input_buffer<int32>& in);
void nibbles(input_buffer<int4, extents<16>>& in);
void wide(input_buffer<cacc64, extents<16>>& in);
void gains(int32 gain, int32& next, input_stream<int32>* in);
void elsewhere();
struct Unregistered {
    static void registerKernelClass() {}
};
inline int lanes() { return aie::native_vector_length<int32>::value; }

struct Faulty : graph {
    input_port in;
    output_port out;
    kernel k, other;
    shared_buffer<int32> mem, second;
    input_plio plio;

    void feed(kernel& to) { connect((plio = input_plio::create("in.txt")).out[0], to.in[0]); }

    template <class First, class Second>
    void chain(First first, Second second) {
        connect(k.out[0], first.in[0]);
        connect(first.out[0], second.in[0]);
        for (std::size_t i = 0; i < second.out.size(); i++) connect(second.out[i], output_plio::create("o.txt").in[0]);
    }

    Faulty() {
        std::string fault = std::getenv("FAULT");
        if (fault == "empty") return;
        k = kernel::create(pass);
        mem = shared_buffer<int32>::create({16}, 1, 1);
        connect(in, mem.in[0]);
        connect(mem.out[0], k.in[0]);
        if (fault != "loose") connect(k.out[0], out);

        if (fault == "branches") pktsplit<33>::create();
        if (fault == "open branch") connect(k.out[0], pktsplit<1>::create().in[0]);
        if (fault == "branch") read_access(mem.out[0]) = tiling({.tiling_dimension = {16}, .packet_port_id = 0});
        if (fault == "two splits") chain(pktsplit<1>::create(), pktsplit<1>::create());
        if (fault == "unequal") chain(pktmerge<1>::create(), pktsplit<2>::create());
        if (fault == "ordered twice") chain(pktorderedmerge<1>::create(), pktmerge<1>::create());
        if (fault == "round") { auto merge = pktmerge<2>::create(); connect(k.out[0], merge.in[0]); connect(merge.out[0], merge.in[1]); }
        if (fault == "descriptor") read_access(mem.out[0]) = buffer_descriptor(0, 0, {}, {});
        if (fault == "both") read_access(mem.out[0]) = tiling({.tiling_dimension = {16}});
        if (fault == "both") write_access(k.in[0]) = tiling({.tiling_dimension = {16}});
        auto whole = tiling({.tiling_dimension = {16}}), half = tiling({.tiling_dimension = {8}, .repetition = 2});
        if (fault == "pasted") read_access(mem.out[0]) = half;
        if (fault == "pasted") write_access(mem.in[0]) = std::vector{half};
        if (fault == "pasted") read_access(mem.out[0]) = {whole};
        if (fault == "pasted") write_access(mem.in[0]) = read_access(mem.out[0]);
        if (fault == "loop") for (auto& each : {half, whole}) read_access(mem.out[0]) = each;
        if (fault == "once") read_access(mem.out[0]) = half, read_access(mem.out[0]).push_back(half);
        if (fault == "once") write_access(k.in[0]) = read_access(mem.out[0]);
        if (fault == "outer") write_access(in) = half;
        if (fault == "outer") write_access(mem.in[0]) = whole;
        if (fault == "outside") read_access(in) = half;
        if (fault == "autostart") disable_dma_autostart(mem.in[0]);
        if (fault == "bypass") bypass::create(k);
        if (fault == "uncreated") repetition_count(other) = 2;
        if (fault == "index") dimensions(k.in[1]) = {4};
        if (fault == "unregistered") other = kernel::create_object<Unregistered>();
        if (fault == "ports") second = shared_buffer<int32>::create({16}, -1, 1);
        if (fault == "backwards") connect(k.in[0], mem.out[0]);
        if (fault == "twice") connect(k.out[0], mem.in[0]);
        if (fault == "unsized") feed(other = kernel::create(unsized));
        if (fault == "nibbles") feed(other = kernel::create(nibbles));
        if (fault == "wide") feed(other = kernel::create(wide));
        if (fault == "feedback") other = kernel::create(gains), connect(other.inout[0], other.in[0]);
        if (fault == "two sizes") dimensions(k.in[0]) = {32};
        if (fault == "window") other = kernel::create(unsized), connect<window<6>>(k.out[0], other.in[0]);
        if (fault == "wrong side") write_access(mem.out[0]) = tiling({.tiling_dimension = {16}});
        if (fault == "no pattern") read_access(mem.out[0]) = access_pattern();
        if (fault == "wrap") read_access(mem.out[0]) = tiling({.tiling_dimension = {16}, .tile_traversal = {{0, 1, 0}}});
        if (fault == "two tiles") location<kernel>(k) = tile(1, 1), location<kernel>(k) = tile(2, 1);
        if (fault == "far dma") location<buffer>(mem) = tile(1, 0), location<dma>(mem.in[0]) = dma_channel(memory_tile, 2, 0, 0);
        if (fault == "binary") other = kernel::create(unsized), dimensions(other.in[0]) = {4}, connect(input_plio::create("b", plio_32_bits, __FILE__, 100, true, false).out[0], other.in[0]);
        if (fault == "apart" || fault == "overlap" || fault == "collide") {
            second = shared_buffer<int32>::create({16}, 1, 1);
            connect(k.out[0], second.in[0]);
            connect(second.out[0], output_plio::create("copy", "copy.txt").in[0]);
        }
        if (fault == "apart") location<buffer>(second) = location<buffer>(mem) + relative_offset({.col_offset = 99});
        if (fault == "overlap") num_buffers(mem) = 2, location<buffer>(mem) = {address(0, 0, 0), address(0, 0, 4096)}, location<buffer>(second) = address(0, 0, 256);
        if (fault == "collide") num_buffers(mem) = 2, location<buffer>(mem) = {address(0, 0, 0), address(1, 0, 32)}, location<buffer>(second) = address(1, 0, 0);
        if (fault == "helper") repetition_count(k) = lanes();
        if (fault == "calls kernel") pass(*new input_buffer<int32, extents<16>>, *new output_buffer<int32, extents<16>>);
        if (fault == "throws") throw std::runtime_error("no weights \x1b[2J file");
        if (fault == "exits") std::exit(0);
        if (fault == "undefined") elsewhere();
        if (fault == "hangs") pause();
        while (fault == "endless") num_buffers(mem) = 1;
    }
};
