#include "core/producers/passes/passes.h"

#include <utility>

namespace traceloom {

void giveRoles(RankBuilder& draft, const Producer& producer)
{
    Rank& rank = draft.draft();
    std::vector<char> isLeftOut;
    for (SliceType& type : rank.types) {
        if (const auto spelling = producer.otherSpellings.find(rank.strings[type.category]);
            spelling != producer.otherSpellings.end())
            type.spelling = std::exchange(type.category, rank.strings.intern(spelling->second));
        const WorkTraits names = traitsOf(type, rank.strings);
        const auto rule =
            std::ranges::find_if(producer.roles, [&](const NameRule& own) { return own.holdsFor(type, names); });
        isLeftOut.push_back(rule != producer.roles.end() && !rule->role ? 1 : 0);
        if (rule != producer.roles.end())
            type.role = rule->role.value_or(type.role);
    }
    for (const SliceId row : draft.rowsOfTypes(isLeftOut))
        draft.drop(row);
    for (const std::string& category : producer.hints.launchFlows)
        std::erase_if(draft.flowEnds(),
                      [known = rank.strings.find(category)](const FlowEnd& end) { return end.category == known; });
}

} // namespace traceloom
