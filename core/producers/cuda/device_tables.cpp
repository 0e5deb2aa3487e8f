#include "core/producers/cuda/device_tables.h"

#include "core/base/text.h"

#include <array>
#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

using StreamIds = std::map<std::pair<std::string, std::string>, StreamId>;

StreamIds findStreams(Rank& rank, std::optional<StringId> key)
{
    StreamIds ids;
    Streams& streams = rank.meaning.streams;
    const auto streamNamed = [&](const Track& track, std::string_view name) {
        name.remove_prefix(name.starts_with("stream ") ? 7 : 0);
        const auto [entry, isNew] = ids.try_emplace({track.process, std::string(name)}, StreamId(streams.size()));
        if (isNew)
            streams.all.push_back({track.process, std::string(name)});
        return entry->second;
    };
    std::vector<std::pair<const Track*, StreamId>> lastOfSet(rank.argStore.setCount());
    for (const Track& track : rank.tracks) {
        for (SliceId slice = track.begin; track.isOnDevice && slice < track.end; ++slice) {
            auto& [seenOn, id] = lastOfSet[rank.args[slice].set];
            if (std::exchange(seenOn, &track) != &track) {
                const std::optional<std::string_view> text = rank.textArg(rank.args[slice].set, key);
                const std::optional<std::int64_t> number = text ? std::nullopt : rank.integerArg(slice, key);
                id = number ? streamNamed(track, std::to_string(*number))
                            : streamNamed(track, text.value_or(track.thread));
                seenOn = number ? nullptr : &track; // it was kept as an id, so the set does not decide it
            }
            streams.ofSlice.push_back(id);
        }
    }
    streams.ofSlice.seal();
    return ids;
}

// XLA writes a text such as "kind:Unknown size:655360 async:1".
std::optional<double> bytesOfCopy(const Rank& rank, SliceId work)
{
    if (const std::optional<std::string> bytes = rank.arg(work, "bytes"))
        return parseReal(*bytes);
    const std::string details =
        rank.arg(work, "memcpy_details").value_or(rank.arg(work, "memset_details").value_or(""));
    for (const std::string_view part : split(details, ' ')) {
        if (part.starts_with("size:") || part.starts_with("num_bytes:"))
            return parseReal(part.substr(part.find(':') + 1));
    }
    return std::nullopt;
}

std::string_view kindOfCopy(std::string_view name, std::string_view category)
{
    // By the names of XLA and of AMD's runtime.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kinds{{{"MemcpyH2D", "Memcpy HtoD"},
                                                                                  {"MemcpyD2H", "Memcpy DtoH"},
                                                                                  {"MemcpyD2D", "Memcpy DtoD"},
                                                                                  {"MemcpyP2P", "Memcpy PtoP"},
                                                                                  {"CopyHostToDevice", "Memcpy HtoD"},
                                                                                  {"CopyDeviceToHost", "Memcpy DtoH"},
                                                                                  {"CopyDeviceToDevice", "Memcpy DtoD"},
                                                                                  {"Memset", "Memset"},
                                                                                  {"FillBuffer", "Memset"}}};
    if (category == "gpu_memset")
        return "Memset";
    const auto known = std::ranges::find_if(kinds, [&](const auto& entry) { return name.starts_with(entry.first); });
    return known != kinds.end() ? known->second : name.starts_with("Memcpy") ? name.substr(0, 11) : "Memcpy Unknown";
}

// PyTorch gives a copy's rate, or else no size that can be trusted.
void findCopies(Rank& rank, bool trustsSizes)
{
    for (SliceId work = 0; work < rank.meaning.streams.ofSlice.size(); ++work) {
        if (rank.typeOf(work).workClass != WorkClass::Memory)
            continue;
        const std::optional<double> bytes = trustsSizes ? bytesOfCopy(rank, work) : std::nullopt;
        const double rate = bytes ? *bytes / double(std::max<Nanos>(rank.duration[work], 1))
                                  : parseReal(rank.arg(work, "memory bandwidth (GB/s)").value_or("")).value_or(0);
        const std::string_view kind = kindOfCopy(rank.name(work), rank.strings[rank.typeOf(work).category]);
        if (rate > 0)
            rank.meaning.copies.push_back({work, rank.strings.intern(kind), rate});
    }
}

// Places among the synchronisations, by the launch id of the event's record.
using AwaitedRecords = std::unordered_multimap<std::int64_t, std::size_t>;

void findEventRecords(Rank& rank, AwaitedRecords awaiting)
{
    const auto processOf = [&](SliceId slice) -> const std::string& {
        return rank.tracks[rank.trackOf(slice)].process;
    };
    for (SliceId call = 0; call < rank.size() && !awaiting.empty(); ++call) {
        const std::optional<std::int64_t> id = rank.role(call) == Role::ApiCall ? rank.launchId(call) : std::nullopt;
        if (!id)
            continue;
        for (auto [entry, last] = awaiting.equal_range(*id); entry != last;) {
            Synchronisation& wait = rank.meaning.synchronisations[entry->second];
            // Each process counts its own calls.
            if (const SliceId asker = rank.launch[wait.marker];
                asker != noSlice && processOf(asker) != processOf(call)) {
                ++entry;
                continue;
            }
            wait.eventRecord = call;
            entry = awaiting.erase(entry);
        }
    }
}

void findSynchronisations(Rank& rank, const StreamIds& streamIds)
{
    // In the order of the kinds.
    constexpr std::array<std::string_view, 4> names{"Stream Sync", "Context Sync", "Event Sync", "Stream Wait Event"};
    const std::vector<char> isWait = rank.typesWhere([&](const SliceType& type, std::string_view name) {
        return type.role == Role::DeviceMarker && std::ranges::count(names, name) > 0;
    });
    const std::optional<StringId> recordKey = rank.strings.find("wait_on_cuda_event_record_corr_id");
    std::vector<Synchronisation>& found = rank.meaning.synchronisations;
    AwaitedRecords awaiting;
    for (SliceId marker = 0; marker < rank.meaning.streams.ofSlice.size(); ++marker) {
        if (isWait[rank.type[marker]] == 0)
            continue;
        found.push_back({marker, Synchronisation::Kind(std::ranges::find(names, rank.name(marker)) - names.begin())});
        const std::optional<std::int64_t> record = rank.integerArg(marker, recordKey);
        if (!record || *record < 0)
            continue;
        const std::string device =
            rank.arg(marker, "wait_on_device").value_or(rank.meaning.streams[rank.meaning.streams.of(marker)].device);
        if (const auto stream = streamIds.find({device, rank.arg(marker, "wait_on_stream").value_or("")});
            stream != streamIds.end()) {
            found.back().eventStream = stream->second;
            awaiting.emplace(*record, found.size() - 1);
        }
    }
    findEventRecords(rank, std::move(awaiting));
}

} // namespace

void fillDeviceTables(Rank& rank, const Producer& producer)
{
    rank.meaning.launchIdArg = rank.strings.find("correlation");
    const StreamIds streamIds = findStreams(rank, producer.hasCudaRecords ? rank.strings.find("stream") : std::nullopt);
    findCopies(rank, !producer.recordsLaunches);
    findSynchronisations(rank, streamIds);
}

} // namespace traceloom
