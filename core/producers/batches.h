#pragma once

#include "core/model/family.h"

#include <optional>

namespace traceloom {

// What a server ran in one iteration. What its marker does not tell is unset.
struct Batch {
    std::optional<Phase> phase;
    std::optional<std::int64_t> requests;
    std::optional<std::int64_t> tokens;
    bool isPhaseUncertain = false;
};

// By the first form of any producer that the marker's name has.
Batch batchOfMarker(std::string_view name);

} // namespace traceloom
