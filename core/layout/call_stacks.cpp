#include "core/layout/call_stacks.h"

#include <map>
#include <unordered_map>

namespace traceloom {

CallStacks internCallStacks(const Rank& rank)
{
    CallStacks result{{Stack()}, std::vector<StackId>(rank.size())};
    // Steps differ in their number alone, and would each get a copy of all stacks below them.
    std::map<std::tuple<StringId, Role, WorkClass>, TypeId> byFrame;
    std::vector<TypeId> standIn(rank.types.size());
    for (TypeId id = 0; id < standIn.size(); ++id) {
        const SliceType& type = rank.types[id];
        standIn[id] = type.role == Role::Work
                          ? id
                          : byFrame.try_emplace({type.frame, type.role, type.shownClass()}, id).first->second;
    }
    std::unordered_map<std::uint64_t, StackId> known;
    const auto intern = [&](SliceId slice) {
        const SliceId caller = rank.caller(slice);
        const Stack stack{caller == noSlice ? 0 : result.ofSlice[caller], standIn[rank.type[slice]]};
        const auto [entry, isNew] =
            known.try_emplace(std::uint64_t(stack.parent) << 32 | stack.type, StackId(result.stacks.size()));
        if (isNew)
            result.stacks.push_back(stack);
        result.ofSlice[slice] = entry->second;
    };
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (isHostSlice(rank.role(slice)))
            intern(slice);
    }
    for (const SliceId slice : rank.work)
        intern(slice);
    return result;
}

} // namespace traceloom
