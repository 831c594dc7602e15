// Calls that change order or timing in ways that aiesim does not model. Each is written down, to be refused by name.
#pragma once

#include "tiling.h"

namespace aiesim {

inline void refuse(const char* call, Line line) { write("refused", {{"call", call}, {"line", line}}); }

template <class Switch>
struct PacketSwitch : Node {
    static Switch create(AIESIM_HERE) {
        refuse(Switch::call, line);
        return {};
    }
};

}  // namespace aiesim

namespace adf {

#define AIESIM_PACKET_SWITCH(name)                    \
    template <int Ways>                               \
    struct name : aiesim::PacketSwitch<name<Ways>> {  \
        static constexpr const char* call = #name;    \
    };
AIESIM_PACKET_SWITCH(pktsplit)
AIESIM_PACKET_SWITCH(pktmerge)
AIESIM_PACKET_SWITCH(pktorderedmerge)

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
