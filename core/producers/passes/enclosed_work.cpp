#include "core/producers/passes/passes.h"

#include <map>

namespace traceloom {

void classifyEnclosedWork(Rank& rank)
{
    if (rank.work.empty() || !rank.hasTypeWith(Trait::Communicates))
        return;
    const std::vector<char> communicates = rank.typesWith(Trait::Communicates);
    std::vector<bool> isEnclosed(rank.size());
    SliceId done = 0;
    rank.forEachOfTypes(communicates, [&](SliceId call) {
        const Track& track = rank.tracks[rank.trackOf(call)];
        const SliceId end = track.isOnDevice ? 0 : rank.firstFrom(track, rank.end(call));
        for (done = std::max(done, call); done < end; ++done)
            isEnclosed[done] = communicates[rank.type[done]] == 0;
    });
    std::map<TypeId, TypeId> asCommunication;
    for (const SliceId work : rank.work) {
        SliceType type = rank.typeOf(work);
        if (rank.launch[work] == noSlice || !isEnclosed[rank.launch[work]] ||
            type.workClass == WorkClass::Communication || type.hasUsersClass)
            continue;
        const auto [entry, isNew] = asCommunication.try_emplace(rank.type[work], TypeId(rank.types.size()));
        if (isNew) {
            type.workClass = WorkClass::Communication;
            type.classReason = rank.strings.intern("it was launched within a call of a process group (built-in)");
            type.add(Trait::Communicates);
            rank.types.push_back(type);
        }
        rank.type.set(work, entry->second);
    }
}

} // namespace traceloom
