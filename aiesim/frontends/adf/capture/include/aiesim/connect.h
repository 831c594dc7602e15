// Connections.
#pragma once

#include "graph.h"

namespace adf {

template <int Bytes, int MarginBytes = 0>
struct window {};
struct stream {};
struct cascade {};
struct pktstream {};

}  // namespace adf

namespace aiesim {

template <int Bytes, int MarginBytes>
Json end_of(adf::window<Bytes, MarginBytes>*) {
    return object({{"kind", "window"}, {"bytes", Bytes}, {"margin", MarginBytes}});
}
inline Json end_of(adf::stream*) { return object({{"kind", "stream"}}); }
inline Json end_of(adf::cascade*) { return object({{"kind", "cascade"}}); }
inline Json end_of(adf::pktstream*) { return object({{"kind", "packets"}}); }
inline Json end_of(adf::parameter*) { return object({{"kind", "parameter"}}); }
inline Json end_of(void*) { return object({}); }

}  // namespace aiesim

namespace adf {

template <class From = void, class To = From>
struct connect : aiesim::Handle {
    connect(const port_base& from, const port_base& to, AIESIM_HERE) {
        aiesim_target.id = aiesim::count_call();
        aiesim::put("connect", {{"id", aiesim_target.id},
                                {"from", from.aiesim_target},
                                {"to", to.aiesim_target},
                                {"from_as", aiesim::end_of((From*)nullptr)},
                                {"to_as", aiesim::end_of((To*)nullptr)},
                                {"line", line}});
    }
    connect(const parameter& table, const kernel& user, AIESIM_HERE) {
        user.aiesim_add_table(table.aiesim_bytes, line);
    }
    connect(const kernel& user, const parameter& table, AIESIM_HERE) : connect(table, user, line) {}
};

}  // namespace adf
