#pragma once

#include "core/explorer/remote/reply_cache.h"

// The parts of a job that stay on its host: the slices, and the work on them.
namespace traceloom {

struct HostedRun {
    std::shared_ptr<Connection> connection;
    StampedRun run;
    ReplyCache cache;
    std::shared_ptr<MemoryBudget> budget;
    bool isLean = false;

    // Of one reply.
    std::uint64_t mostBytes() const { return std::max<std::uint64_t>(budget->total(), 256 << 20); }
};

std::shared_ptr<const RemoteJob> remoteJobOf(HostedRun hosted);
// `file` has the summary. Without `hasSlices`, the host has only an index of it.
std::shared_ptr<const RankSource> remoteSourceOf(std::shared_ptr<const HostedRun> hosted, std::uint64_t identity,
                                                 const LoadedFile& file, bool hasSlices);

} // namespace traceloom
