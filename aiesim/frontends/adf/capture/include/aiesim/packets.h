// Packet splits and merges.
#pragma once

#include "graph.h"

namespace aiesim {

template <class Switch>
Switch create_switch(const char* kind, int inputs, int outputs, Line line) {
    Switch node = create<Switch>(kind, {{"in", inputs}, {"out", outputs}}, line);
    node.in.count = inputs;
    node.out.count = outputs;
    return node;
}

}  // namespace aiesim

namespace adf {

#define AIESIM_PACKET_SWITCH(name, inputs, outputs)                                                              \
    template <int Ways>                                                                                          \
    struct name : aiesim::Node {                                                                                 \
        static name create(AIESIM_HERE) { return aiesim::create_switch<name>(#name, inputs, outputs, line); }     \
    };
AIESIM_PACKET_SWITCH(pktsplit, 1, Ways)
AIESIM_PACKET_SWITCH(pktmerge, Ways, 1)
AIESIM_PACKET_SWITCH(pktorderedmerge, Ways, 1)

}  // namespace adf
