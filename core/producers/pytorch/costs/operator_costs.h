#pragma once

#include "core/model/operator_cost.h"
#include "core/model/rank.h"

#include <map>

namespace traceloom {

// The FLOPs and bytes of a rank's operators, from their recorded arguments. One object serves one thread.
class OperatorCosts {
public:
    explicit OperatorCosts(const Rank& rank);

    // By type, whether there is a formula for it. Wrappers have none, so that the real operator is found below them.
    std::vector<char> modelledTypes() const;
    // Takes a slice of such a type. Calls with the same name and arguments get the same object.
    const OperatorCost& of(SliceId call);

private:
    using Key = std::array<StringId, 7>; // the name, and the texts of the args that matter

    const Rank& m_rank;
    std::array<std::optional<StringId>, 5> m_argKeys;
    std::map<Key, OperatorCost> m_costs;
};

// As JSON without spaces. Unset if they were not recorded.
std::optional<std::string> compactShapes(std::string_view shapes);

} // namespace traceloom
