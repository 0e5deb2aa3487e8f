#include "core/model/streams.h"

#include <utility>

namespace traceloom {

Streams::Streams(const Rank& rank)
{
    const std::optional<StringId> key = rank.strings.find("stream");
    std::vector<std::pair<const Track*, StreamId>> lastOfSet(rank.argStore.setCount());
    for (const Track& track : rank.tracks) {
        for (SliceId slice = track.begin; track.isOnDevice && slice < track.end; ++slice) {
            auto& [seenOn, id] = lastOfSet[rank.args[slice].set];
            if (std::exchange(seenOn, &track) != &track) {
                std::string_view name = rank.textArg(rank.args[slice].set, key).value_or(track.thread);
                name.remove_prefix(name.starts_with("stream ") ? 7 : 0);
                const auto [entry, isNew] = m_ids.try_emplace({track.process, std::string(name)}, StreamId(size()));
                if (isNew)
                    m_streams.push_back({track.process, std::string(name)});
                id = entry->second;
            }
            m_ofSlice.push_back(id);
        }
    }
}

std::optional<StreamId> Streams::find(const std::string& device, const std::string& name) const
{
    const auto found = m_ids.find({device, name});
    return found != m_ids.end() ? std::optional(found->second) : std::nullopt;
}

} // namespace traceloom
