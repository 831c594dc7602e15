// Buffers in memory tiles and in external memory.
#pragma once

#include "graph.h"

namespace aiesim {

template <class Buffer, class T>
Buffer create_buffer(const char* kind, const std::vector<uint32>& shape, int writers, int readers, Line line) {
    Buffer buffer =
        create<Buffer>(kind, {{"element", element<T>()}, {"shape", shape}, {"in", writers}, {"out", readers}}, line);
    buffer.in.count = writers;
    buffer.out.count = readers;
    return buffer;
}

}  // namespace aiesim

namespace adf {

template <class T>
struct shared_buffer : aiesim::Node {
    static shared_buffer create(const std::vector<uint32>& shape, int writers, int readers, AIESIM_HERE) {
        return aiesim::create_buffer<shared_buffer, T>("shared_buffer", shape, writers, readers, line);
    }
};

template <class T>
struct external_buffer : aiesim::Node {
    static external_buffer create(const std::vector<uint32>& shape, int writers, int readers, AIESIM_HERE) {
        return aiesim::create_buffer<external_buffer, T>("external_buffer", shape, writers, readers, line);
    }
};

template <class T>
std::vector<T>& initial_value(const shared_buffer<T>& buffer, AIESIM_HERE) {
    return aiesim::setting<std::vector<T>>("initial_value", buffer.aiesim_target, line);
}

}  // namespace adf
