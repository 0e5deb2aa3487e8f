#include "core/index/call_stacks.h"

#include <unordered_map>

namespace traceloom {

CallStacks internCallStacks(const Rank& rank)
{
    CallStacks result{{Stack()}, std::vector<StackId>(rank.size())};
    std::unordered_map<std::uint64_t, StackId> known;
    const auto intern = [&](SliceIndex slice) {
        const SliceIndex caller = rank.caller(slice);
        const Stack stack{caller == noSlice ? 0 : result.ofSlice[caller], rank.type[slice]};
        const auto [entry, isNew] =
            known.try_emplace(std::uint64_t(stack.parent) << 32 | stack.type, StackId(result.stacks.size()));
        if (isNew)
            result.stacks.push_back(stack);
        result.ofSlice[slice] = entry->second;
    };
    for (SliceIndex slice = 0; slice < rank.size(); ++slice) {
        if (isHostSlice(rank.role(slice)))
            intern(slice);
    }
    for (const SliceIndex slice : rank.work)
        intern(slice);
    return result;
}

} // namespace traceloom
