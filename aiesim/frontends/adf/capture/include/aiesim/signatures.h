// The types of a kernel's arguments, and what each says about its port.
#pragma once

#include "elements.h"

// Graphs write port<input> without a namespace.
struct input {};
struct output {};
struct inout {};

namespace adf {

using ::inout;
using ::input;
using ::output;

struct direction {
    using in = input;
    using out = output;
    using inout = ::inout;
};

inline constexpr unsigned inherited_extent = 0;
inline constexpr unsigned inherited_margin = -1;

template <unsigned... Sizes>
struct extents {};
template <unsigned Samples>
struct margin {};

namespace locking {
struct sync {};
struct async {};
}  // namespace locking

namespace addressing {
struct linear {};
struct circular {};
}  // namespace addressing

template <class... Options>
struct io_buffer_config {};

template <class T, class Direction, class Config = io_buffer_config<>>
struct io_buffer {};

#define AIESIM_BUFFERS(spelling, ...)                                                                           \
    template <class T, class Extents = extents<inherited_extent>, class Margin = margin<0>>                     \
    using input_##spelling = io_buffer<T, input, io_buffer_config<Extents, __VA_ARGS__, Margin>>;                \
    template <class T, class Extents = extents<inherited_extent>, class Margin = margin<0>>                     \
    using output_##spelling = io_buffer<T, output, io_buffer_config<Extents, __VA_ARGS__, Margin>>;              \
    template <class T, unsigned Size = inherited_extent, unsigned Margin = 0>                                   \
    using input_##spelling##_1d = input_##spelling<T, extents<Size>, margin<Margin>>;                            \
    template <class T, unsigned Size = inherited_extent, unsigned Margin = 0>                                   \
    using output_##spelling##_1d = output_##spelling<T, extents<Size>, margin<Margin>>;
AIESIM_BUFFERS(buffer, locking::sync, addressing::linear)
AIESIM_BUFFERS(async_buffer, locking::async, addressing::linear)
AIESIM_BUFFERS(circular_buffer, locking::sync, addressing::circular)
AIESIM_BUFFERS(async_circular_buffer, locking::async, addressing::circular)

}  // namespace adf

using adf::input_async_buffer;
using adf::input_async_circular_buffer;
using adf::input_buffer;
using adf::input_circular_buffer;
using adf::output_async_buffer;
using adf::output_async_circular_buffer;
using adf::output_buffer;
using adf::output_circular_buffer;

namespace aiesim {

inline const char* side(input) { return "in"; }
inline const char* side(output) { return "out"; }
inline const char* side(inout) { return "inout"; }

template <unsigned... Sizes>
Json option(adf::extents<Sizes...>) { return object({{"extents", std::vector<unsigned>{Sizes...}}}); }
template <unsigned Samples>
Json option(adf::margin<Samples>) { return object({{"margin", Samples == adf::inherited_margin ? 0 : Samples}}); }
inline Json option(adf::locking::async) { return object({{"async", true}}); }
inline Json option(adf::locking::sync) { return object({}); }
inline Json option(adf::addressing::linear) { return object({}); }
inline Json option(adf::addressing::circular) { return object({}); }

// The bytes of an array that lies in a kernel's memory. One whose size is not in sight counts as large.
inline constexpr long long unknown_bytes = 1 << 20;
template <class T>
struct Array { static constexpr long long bytes = 0; };
template <class T>
struct Array<T[]> { static constexpr long long bytes = unknown_bytes; };
template <class T, std::size_t Size>
struct Array<T[Size]> { static constexpr long long bytes = sizeof(T[Size]); };

template <class T>
Json option(Array<T>) { return object({{"bytes", (long long)Array<T>::bytes}}); }

template <class T, class Direction, class... Options>
Json port_of(const char* kind) {
    return object({{"kind", kind},
                   {"side", side(Direction())},
                   {"element", element<T>()},
                   {"options", std::vector<Json>{option(Options())...}}});
}

// Anything that is not a data port is a run-time parameter, which the kernel may write if it is a plain reference.
template <class T>
struct Argument {
    template <class Declared>
    static Json describe() {
        constexpr bool writable =
            std::is_reference_v<Declared> && !std::is_const_v<std::remove_reference_t<Declared>>;
        return port_of<std::remove_all_extents_t<T>, std::conditional_t<writable, inout, input>, Array<T>>("parameter");
    }
};

template <class T, class Direction, class... Options>
struct Argument<adf::io_buffer<T, Direction, adf::io_buffer_config<Options...>>> {
    template <class>
    static Json describe() { return port_of<T, Direction, Options...>("buffer"); }
};

template <class Declared>
Json argument() {
    using Plain = std::remove_cv_t<std::remove_pointer_t<std::remove_reference_t<Declared>>>;
    return Argument<Plain>::template describe<Declared>();
}

template <class Result, class... Arguments>
Json signature(Result (*)(Arguments...)) { return json(std::vector<Json>{argument<Arguments>()...}); }
template <class Result, class Class, class... Arguments>
Json signature(Result (Class::*)(Arguments...)) { return json(std::vector<Json>{argument<Arguments>()...}); }
template <class Result, class Class, class... Arguments>
Json signature(Result (Class::*)(Arguments...) const) { return json(std::vector<Json>{argument<Arguments>()...}); }

// The signature that a kernel class last registered.
inline Json& registered() {
    static Json ports;
    return ports;
}

// Whether it registered a table too. Only its name is given, and its declaration may have been left out.
inline bool registered_table = false;

}  // namespace aiesim

#define REGISTER_FUNCTION(...) ::aiesim::registered() = ::aiesim::signature(decltype (&__VA_ARGS__)());
#define REGISTER_PARAMETER(...) ::aiesim::registered_table = true;

#define AIESIM_PORT(Direction, kind)                                             \
    template <class T>                                                           \
    struct Direction##_##kind {};                                                \
    template <class T>                                                           \
    struct aiesim::Argument<Direction##_##kind<T>> {                             \
        template <class>                                                         \
        static Json describe() { return port_of<T, Direction>(#kind); }          \
    };                                                                           \
    namespace adf {                                                              \
    using ::Direction##_##kind;                                                  \
    }
AIESIM_PORT(input, window)
AIESIM_PORT(output, window)
AIESIM_PORT(input, stream)
AIESIM_PORT(output, stream)
AIESIM_PORT(input, cascade)
AIESIM_PORT(output, cascade)
AIESIM_PORT(input, packets)
AIESIM_PORT(output, packets)

using input_pktstream = input_packets<int32>;
using output_pktstream = output_packets<int32>;

#define AIESIM_TYPED_PORTS(type)                      \
    using input_window_##type = input_window<type>;   \
    using output_window_##type = output_window<type>; \
    using input_stream_##type = input_stream<type>;   \
    using output_stream_##type = output_stream<type>; \
    using input_cascade_##type = input_cascade<type>; \
    using output_cascade_##type = output_cascade<type>;
AIESIM_EACH_ELEMENT(AIESIM_TYPED_PORTS)
