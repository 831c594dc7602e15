// Constraints, other than access patterns and locations.
#pragma once

#include "graph.h"

// Graphs write runtime<ratio> without a namespace.
struct ratio {};

namespace adf {

using ::ratio;

#define AIESIM_SETTING(Value, name)                                        \
    inline Value& name(const aiesim::Handle& subject, AIESIM_HERE) {       \
        return aiesim::setting<Value>(#name, subject.aiesim_target, line); \
    }
AIESIM_SETTING(std::vector<uint32>, dimensions)
AIESIM_SETTING(long long, fifo_depth)
AIESIM_SETTING(long long, heap_size)
AIESIM_SETTING(long long, num_buffers)
AIESIM_SETTING(long long, repetition_count)
AIESIM_SETTING(long long, samples_per_iteration)
AIESIM_SETTING(long long, stack_size)

template <class Measure = ratio>
double& runtime(const kernel& subject, AIESIM_HERE) {
    static_assert(std::is_same_v<Measure, ratio>, "aiesim models runtime<ratio> only");
    return aiesim::setting<double>("runtime", subject.aiesim_target, line);
}

// These mark a port and hand it back, so that they can stand inside connect().
#define AIESIM_MARK(name, mark, value)                                     \
    template <class Direction>                                             \
    port<Direction>& name(const port<Direction>& subject, AIESIM_HERE) {   \
        aiesim::setting<bool>(mark, subject.aiesim_target, line) = value;  \
        return const_cast<port<Direction>&>(subject);                      \
    }
AIESIM_MARK(single_buffer, "single_buffer", true)
AIESIM_MARK(async, "async", true)
AIESIM_MARK(sync, "async", false)

// How a kernel is built has no bearing on how data moves.
#define AIESIM_IGNORED(Value, name)    \
    inline Value& name(const kernel&) { \
        static Value unused;           \
        return unused;                 \
    }
AIESIM_IGNORED(std::string, source)
AIESIM_IGNORED(std::string, initialization_function)
AIESIM_IGNORED(std::vector<std::string>, headers)

}  // namespace adf
