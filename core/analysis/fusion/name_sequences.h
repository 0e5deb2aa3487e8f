#pragma once

#include "core/model/rank.h"

#include <map>

namespace traceloom {

// Lists of a rank's names, as the tables of operators and of patterns group by them.
using NameSequence = std::vector<StringId>;

inline std::string joinNames(const Rank& rank, std::span<const StringId> names, std::string_view separator)
{
    std::string text;
    for (const StringId& name : names)
        text.append(&name == names.data() ? "" : separator).append(rank.strings[name]);
    return text;
}

// The parts of such a text, each shortened, and a run of equal ones once with its length.
std::string sequenceLabel(std::string_view text, std::string_view separator);

} // namespace traceloom
