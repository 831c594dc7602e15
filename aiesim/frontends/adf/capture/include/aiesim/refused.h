// Calls that change order or timing in ways that aiesim does not model. Each is written down, to be refused by name.
#pragma once

#include "tiling.h"

namespace aiesim {

inline void refuse(const char* call, Line line) { write("refused", {{"call", call}, {"line", line}}); }

}  // namespace aiesim

namespace adf {

struct bypass : aiesim::Node {
    static bypass create(const kernel&, AIESIM_HERE) {
        aiesim::refuse("bypass", line);
        return {};
    }
    port<input> bp;
};

#define AIESIM_REFUSED(name)                                     \
    inline long long& name(const aiesim::Handle&, AIESIM_HERE) { \
        aiesim::refuse(#name, line);                             \
        static long long unused;                                 \
        return unused;                                           \
    }
AIESIM_REFUSED(async_repetition)
AIESIM_REFUSED(disable_dma_autostart)

}  // namespace adf
