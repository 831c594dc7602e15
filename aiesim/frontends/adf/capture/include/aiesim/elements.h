// The types of samples. Only their names and sizes matter here.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <cstring>

#include "record.h"

using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;

struct bfloat16 {
    bfloat16() = default;
    bfloat16(float value) {
        uint32 word;
        std::memcpy(&word, &value, sizeof word);
        bits = (word + 0x7fff + (word >> 16 & 1)) >> 16;
    }
    operator float() const {
        uint32 word = uint32(bits) << 16;
        float value;
        std::memcpy(&value, &word, sizeof value);
        return value;
    }
    uint16 bits;
};

namespace aiesim {

template <class T>
struct Complex {
    T real, imag;
};

template <class T>
Json json(const Complex<T>& value) { return {json(value.real + 0).text + ',' + json(value.imag + 0).text}; }

template <class T>
inline constexpr const char* type_name = "";

template <class T>
Json element() {
    using Plain = std::remove_cv_t<T>;
    std::string name = type_name<Plain>;
    if (std::is_integral_v<Plain>) name = (std::is_signed_v<Plain> ? "int" : "uint") + std::to_string(8 * sizeof(T));
    return object({{"name", name}, {"bytes", sizeof(T)}});
}

}  // namespace aiesim

using cint16 = aiesim::Complex<int16>;
using cint32 = aiesim::Complex<int32>;
using cfloat = aiesim::Complex<float>;
using cbfloat16 = aiesim::Complex<bfloat16>;
using cint16_t = cint16;
using cint32_t = cint32;

inline aiesim::Json json(bfloat16 value) { return aiesim::json(float(value)); }

#define AIESIM_NAMED(type) \
    template <>            \
    inline constexpr const char* aiesim::type_name<type> = #type;
#define AIESIM_OPAQUE(type, bytes) \
    struct type {                  \
        char bits[bytes];          \
    };                             \
    AIESIM_NAMED(type)
#define AIESIM_ACCUMULATORS(bits, bytes) AIESIM_OPAQUE(acc##bits, bytes) AIESIM_OPAQUE(cacc##bits, 2 * bytes)

AIESIM_NAMED(float)
AIESIM_NAMED(bfloat16)
AIESIM_NAMED(cint16)
AIESIM_NAMED(cint32)
AIESIM_NAMED(cfloat)
AIESIM_NAMED(cbfloat16)
AIESIM_OPAQUE(int4, 1)
AIESIM_OPAQUE(uint4, 1)
AIESIM_OPAQUE(float16, 2)
AIESIM_ACCUMULATORS(16, 4)
AIESIM_ACCUMULATORS(24, 4)
AIESIM_ACCUMULATORS(32, 4)
AIESIM_ACCUMULATORS(40, 8)
AIESIM_ACCUMULATORS(48, 8)
AIESIM_ACCUMULATORS(56, 8)
AIESIM_ACCUMULATORS(64, 8)
AIESIM_ACCUMULATORS(72, 16)
AIESIM_ACCUMULATORS(80, 16)
AIESIM_OPAQUE(accfloat, 4)
AIESIM_OPAQUE(caccfloat, 8)

// Applies a macro to each type that has spellings of its own, such as input_window_int16 and v8int16.
#define AIESIM_EACH_ELEMENT(apply)                                                                                 \
    apply(int8) apply(int16) apply(int32) apply(int64) apply(uint8) apply(uint16) apply(uint32) apply(uint64)      \
    apply(float) apply(bfloat16) apply(cint16) apply(cint32) apply(cfloat) apply(acc32) apply(acc48) apply(acc64) \
    apply(acc80) apply(cacc32) apply(cacc48) apply(cacc64) apply(cacc80) apply(accfloat) apply(caccfloat)
