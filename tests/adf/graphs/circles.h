// Graphs that deadlock if each call moves all its streams at once, and some that do not.
#pragma once

#include <adf.h>

using namespace adf;
using In = input_buffer<int32, extents<256>>;
using Out = output_buffer<int32, extents<256>>;
using Read = input_stream<int32>*;
using Write = output_stream<int32>*;

void first_sum(In& data, Read total, Out& scaled, output_cascade<acc32>* sum);
void next_sum(In& data, Read total, input_cascade<acc32>* so_far, Out& scaled, output_cascade<acc32>* sum);
void last_sum(In& data, input_cascade<acc32>* so_far, Out& scaled, Write total);
void ask(In& data, Read answer, Out& result, Write question);
void relay(Read in, Write out);
void gather(In& in, output_cascade<acc32>* out);
void join(Read early, input_cascade<acc32>* late, Write out);
void twice(Read in, Write one, output_cascade<acc32>* other);
void head(In& in, output_cascade<acc32>* sum, output_async_buffer<int32, extents<256>>& copy);
void tail(In& in, input_cascade<acc32>* sum, Out& out);
void remember(In& in, input_async_buffer<int32, extents<8>>& state, Out& out, output_async_buffer<int32, extents<8>>& next);
void add(In& one, In& other, Out& sum, Out& again);

struct Circles : graph {
    input_plio din[12];
    output_plio dout[12];
    kernel sum[4], worker, hub, slow, joiner, deep_slow, deep_joiner, forker, plain, fir[2], keeper, adder;
    int sources = 0, sinks = 0;

    port<output>& source() { return (din[sources++] = input_plio::create(plio_64_bits)).out[0]; }
    port<input>& sink() { return (dout[sinks++] = output_plio::create(plio_64_bits)).in[0]; }

    void through(kernel& k) {
        connect(source(), k.in[0]);
        connect(k.out[0], sink());
    }

    // One branch of a broadcast comes a whole block later than the other.
    connect<> detour(kernel& delay, kernel& both) {
        delay = kernel::create(gather);
        both = kernel::create(join);
        auto& from = source();
        connect(from, delay.in[0]);
        connect(delay.out[0], both.in[1]);
        connect(both.out[0], sink());
        return connect<>(from, both.in[0]);
    }

    Circles() {
        // Partial sums run down a cascade, and the total is broadcast back.
        for (int i = 0; i < 4; i++) {
            sum[i] = i == 0 ? kernel::create(first_sum) : i < 3 ? kernel::create(next_sum) : kernel::create(last_sum);
            through(sum[i]);
        }
        for (int i = 0; i < 3; i++) {
            connect(sum[3].out[1], sum[i].in[1]);
            connect(sum[i].out[1], sum[i + 1].in[i < 2 ? 2 : 1]);
        }

        hub = kernel::create(relay);
        through(worker = kernel::create(ask));
        connect(hub.out[0], worker.in[1]);
        connect(worker.out[1], hub.in[0]);

        detour(slow, joiner);
        fifo_depth(detour(deep_slow, deep_joiner)) = 256;

        forker = kernel::create(twice);
        plain = kernel::create(join);
        connect(source(), forker.in[0]);
        connect(forker.out[0], plain.in[0]);
        connect(forker.out[1], plain.in[1]);
        connect(plain.out[0], sink());

        // The second cannot start before it has the first one's copy of the input.
        fir[0] = kernel::create(head);
        fir[1] = kernel::create(tail);
        connect(source(), fir[0].in[0]);
        connect(fir[0].out[0], fir[1].in[1]);
        connect(fir[0].out[1], fir[1].in[0]);
        connect(fir[1].out[0], sink());

        through(keeper = kernel::create(remember));
        connect(keeper.out[1], keeper.in[1]);

        // No order can run a loop of synchronous buffers.
        through(adder = kernel::create(add));
        connect(adder.out[1], adder.in[1]);
    }
};
