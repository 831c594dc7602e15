// Location constraints.
#pragma once

#include "graph.h"

namespace adf {

struct buffer {};
struct stack {};
struct fifo {};
struct dma {};
struct PLIO;
struct GMIO;

enum tile_type { aie_tile, memory_tile, shim_tile };

// A place, such as tile(3, 0), or wherever something else is. `shift` is the sum of its relative offsets.
struct location_constraint {
    const char* kind = "";
    std::vector<long long> numbers;
    aiesim::Target target;
    std::vector<long long> shift{0, 0};
};

inline aiesim::Json json(const location_constraint& place) {
    return aiesim::object(
        {{"kind", place.kind}, {"numbers", place.numbers}, {"target", place.target}, {"shift", place.shift}});
}

}  // namespace adf

namespace aiesim {

template <class... Numbers>
adf::location_constraint place(const char* kind, Numbers... numbers) {
    adf::location_constraint result;
    result.kind = kind;
    result.numbers = {(long long)numbers...};
    return result;
}

// What location<...>(subject) returns: assigning to it states a constraint.
struct Located : adf::location_constraint {
    void operator=(const std::vector<adf::location_constraint>& places) const {
        write("location", {{"kind", kind}, {"target", target}, {"places", places}, {"line", line}});
    }
    void operator=(std::initializer_list<adf::location_constraint> places) const { *this = std::vector(places); }
    void operator=(const adf::location_constraint& place) const { *this = {place}; }
    void operator=(const Located& place) const { *this = {place}; }
    Line line;
};

template <class Kind>
inline constexpr const char* location_kind = "other";
#define AIESIM_LOCATION(Kind) \
    template <>               \
    inline constexpr const char* location_kind<adf::Kind> = #Kind;
AIESIM_LOCATION(kernel)
AIESIM_LOCATION(buffer)
AIESIM_LOCATION(stack)
AIESIM_LOCATION(parameter)
AIESIM_LOCATION(fifo)
AIESIM_LOCATION(dma)
AIESIM_LOCATION(graph)
AIESIM_LOCATION(PLIO)
AIESIM_LOCATION(GMIO)

}  // namespace aiesim

namespace adf {

#define AIESIM_PLACE(name)      \
    template <class... Numbers> \
    location_constraint name(Numbers... numbers) { return aiesim::place(#name, numbers...); }
AIESIM_PLACE(tile)
AIESIM_PLACE(bank)
AIESIM_PLACE(address)
AIESIM_PLACE(offset)
AIESIM_PLACE(shim)
AIESIM_PLACE(bounding_box)
AIESIM_PLACE(dma_channel)
AIESIM_PLACE(dma_fifo)
AIESIM_PLACE(ss_fifo)

struct relative_coordinate {
    int col_offset = 0;
    int row_offset = 0;
};

inline relative_coordinate relative_offset(relative_coordinate by) { return by; }

inline location_constraint operator+(location_constraint place, relative_coordinate by) {
    place.shift[0] += by.col_offset;
    place.shift[1] += by.row_offset;
    return place;
}

// Each group is a kind of tile, and the columns and rows of two corners.
inline location_constraint area_group(std::initializer_list<std::vector<int>>, bool = false, bool = false, bool = false) {
    return aiesim::place("area_group");
}

inline location_constraint stamp(const location_constraint& graph) { return graph; }

template <class Kind, class Subject>
aiesim::Located location(const Subject& subject, AIESIM_HERE) {
    aiesim::Located located;
    located.kind = aiesim::location_kind<Kind>;
    located.line = line;
    if constexpr (std::is_base_of_v<aiesim::Handle, Subject>) located.target = subject.aiesim_target;
    return located;
}

inline void not_equal(const location_constraint&, const location_constraint&, AIESIM_HERE) {
    aiesim::write("location", {{"kind", "not_equal"}, {"line", line}});
}

}  // namespace adf
