// Splits and merges in the shapes that people use.
#pragma once

#include <adf.h>

using namespace adf;

void whole(input_buffer<int32, extents<16>>& in, output_buffer<int32, extents<16>>& out);
void real(input_buffer<float, extents<16>>& in, output_buffer<float, extents<16>>& out);
void old_style(input_window<int32>* in, output_window<int32>* out);
void reads_headers(input_pktstream* in, output_pktstream* out);
void deal(input_stream<int32>* in, output_pktstream* out);
void take(input_buffer<int32, extents<16>>& in);
void take_more(input_buffer<int32, extents<48>>& in);

// A source is split among kernels of two types, inside a sub-graph, and merged again.
struct Pair : graph {
    input_port in;
    output_port out;
    kernel mixed[2];
    pktsplit<2> sp = pktsplit<2>::create();
    pktmerge<2> mg = pktmerge<2>::create();
    Pair() {
        mixed[0] = kernel::create(old_style);
        mixed[1] = kernel::create(real);
        connect<pktstream>(in, sp.in[0]);
        connect<pktstream, window<64>>(sp.out[0], mixed[0].in[0]);
        connect<window<64>, pktstream>(mixed[0].out[0], mg.in[0]);
        connect(sp.out[1], mixed[1].in[0]);
        connect(mixed[1].out[0], mg.in[1]);
        connect<pktstream>(mg.out[0], out);
    }
};

struct Packets : graph {
    input_plio pair_in, rows_in, filed_in, dealt_in, lanes_in[2], uneven_in;
    output_plio pair_out, rows_out, filed_out, lanes_out[2];
    Pair pair;
    shared_buffer<int32> before, after;
    kernel row[3], reader[2], dealer, dealt[2], left[2], right[2], often, seldom;
    pktmerge<2> wire;

    Packets() {
        for (auto* each : {&pair_in, &rows_in, &dealt_in, &lanes_in[0], &lanes_in[1], &uneven_in})
            *each = input_plio::create(plio_64_bits);
        for (auto* each : {&pair_out, &rows_out, &filed_out, &lanes_out[0], &lanes_out[1]})
            *each = output_plio::create(plio_64_bits);
        filed_in = input_plio::create(plio_32_bits, "packets.txt");
        connect(pair_in.out[0], pair.in);
        connect(pair.out, pair_out.in[0]);

        // Tilings choose their branches.
        before = shared_buffer<int32>::create({16, 3}, 1, 1);
        after = shared_buffer<int32>::create({16, 3}, 1, 1);
        auto rows = pktsplit<3>::create();
        auto in_order = pktorderedmerge<3>::create();
        std::vector<access_pattern> tilings;
        for (int i = 0; i < 3; i++) {
            tilings.push_back(tiling({.tiling_dimension = {16, 1}, .offset = {0, i}, .packet_port_id = i}));
            row[i] = kernel::create(whole);
            connect(rows.out[i], row[i].in[0]);
            connect(row[i].out[0], in_order.in[i]);
        }
        read_access(before.out[0]) = tilings;
        write_access(after.in[0]) = tilings;
        connect(rows_in.out[0], before.in[0]);
        connect(before.out[0], rows.in[0]);
        connect(in_order.out[0], after.in[0]);
        connect(after.out[0], rows_out.in[0]);

        auto filed = pktsplit<2>::create(), dealing = pktsplit<2>::create(), parting = pktsplit<2>::create();
        auto collected = pktmerge<2>::create();
        wire = pktmerge<2>::create();
        dealer = kernel::create(deal);
        connect(filed_in.out[0], filed.in[0]);
        connect(collected.out[0], filed_out.in[0]);
        connect(dealt_in.out[0], dealer.in[0]);
        connect(dealer.out[0], dealing.in[0]);
        connect(wire.out[0], parting.in[0]);
        for (int i = 0; i < 2; i++) {
            reader[i] = kernel::create(reads_headers);
            connect(filed.out[i], reader[i].in[0]);
            connect(reader[i].out[0], collected.in[i]);

            dealt[i] = i ? kernel::create(take_more) : kernel::create(take);
            connect(dealing.out[i], dealt[i].in[0]);

            left[i] = kernel::create(whole);
            right[i] = kernel::create(whole);
            connect(lanes_in[i].out[0], left[i].in[0]);
            connect(left[i].out[0], wire.in[i]);
            connect(parting.out[i], right[i].in[0]);
            connect(right[i].out[0], lanes_out[i].in[0]);
        }

        auto uneven = pktsplit<2>::create();
        repetition_count(often = kernel::create(take)) = 3;
        repetition_count(seldom = kernel::create(take)) = 1;
        connect(uneven_in.out[0], uneven.in[0]);
        connect(uneven.out[0], often.in[0]);
        connect(uneven.out[1], seldom.in[0]);
    }
};
