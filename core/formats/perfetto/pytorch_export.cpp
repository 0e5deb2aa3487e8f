#include "core/formats/perfetto/pytorch_export.h"

#include <map>

namespace traceloom::perfetto {
namespace {

struct Stage {
    std::string_view name;
    std::string_view category;
    Role role = Role::Work;
};

constexpr std::array stages{Stage{"Kernel", "kernel"},
                            Stage{"Memcpy", "gpu_memcpy"},
                            Stage{"Memset", "gpu_memset"},
                            Stage{"Annotation", "gpu_user_annotation", Role::DeviceAnnotation},
                            Stage{"EventRecord", "graph_event_node", Role::DeviceMarker},
                            Stage{"HostNode", "graph_host_node", Role::DeviceMarker}};

void restateTypes(Rank& rank)
{
    for (SliceType& type : rank.types) {
        const auto stage = std::ranges::find(stages, rank.strings[type.category], &Stage::name);
        if (type.role == Role::Work && stage != stages.end()) {
            type.category = rank.strings.intern(stage->category);
            type.role = stage->role;
        } else if (type.role == Role::ApiCall && type.category == 0) {
            type.category = rank.strings.intern("cuda_runtime");
        }
    }
}

// The export has a stream's work on a queue, and its waits on a thread.
class StreamTracks {
public:
    explicit StreamTracks(RankBuilder& out) : m_out(out)
    {
        const std::vector<Roles> roles = out.rolesOfTracks();
        for (TrackId track = 0; track < roles.size(); ++track) {
            if (isOnDevice(roles[track]))
                adoptQueue(track);
        }
    }

    TrackId trackFor(std::int64_t device, std::int64_t stream)
    {
        const auto [entry, isNew] = m_tracks.try_emplace({std::to_string(device), std::to_string(stream)});
        if (isNew)
            entry->second = m_out.addTrack(entry->first.first, entry->first.second);
        return entry->second;
    }

private:
    // Such as "[07] stream 7" of "GPU 0".
    void adoptQueue(TrackId id)
    {
        constexpr std::string_view devicePrefix = "GPU ";
        Track& track = m_out.tracks()[id];
        const std::size_t close = track.thread.find("] ");
        const std::optional<std::int64_t> stream = track.thread.starts_with('[') && close != std::string::npos
                                                       ? parseInteger(track.thread.substr(1, close - 1))
                                                       : std::nullopt;
        if (stream) {
            track.name = track.thread.substr(close + 2);
            track.thread = std::to_string(*stream);
        }
        if (track.process.starts_with(devicePrefix))
            track.process.erase(0, devicePrefix.size());
        m_tracks.try_emplace({track.process, track.thread}, id);
    }

    RankBuilder& m_out;
    std::map<std::pair<std::string, std::string>, TrackId> m_tracks;
};

void moveWaitsToStreams(RankBuilder& out)
{
    Rank& rank = out.draft();
    StreamTracks tracks(out);
    const StringId category = rank.strings.intern("cuda_sync");
    const std::optional<StringId> kind = rank.strings.find("cuda_sync_kind");
    const std::optional<StringId> device = rank.strings.find("device");
    const std::optional<StringId> stream = rank.strings.find("stream");
    out.forEachRow([&](SliceId row, TrackId) {
        if (!rank.textArg(rank.args[row].set, kind))
            return;
        rank.types[rank.type[row]].category = category;
        out.trackOfRow().set(
            row, tracks.trackFor(rank.integerArg(row, device).value_or(0), rank.integerArg(row, stream).value_or(-1)));
    });
}

// The export's own links lead from a graph's launch to its first nodes only, and to no wait.
void addCorrelations(RankBuilder& out)
{
    const Rank& rank = out.draft();
    const std::optional<StringId> key = rank.strings.find("correlation");
    out.forEachRow([&](SliceId row, TrackId) {
        if (const std::int64_t correlation = rank.integerArg(row, key).value_or(0); correlation > 0)
            out.addCorrelation(row, correlation);
    });
}

void addBandwidths(RankBuilder& out)
{
    Rank& rank = out.draft();
    ArgWriter args(out);
    const std::optional<StringId> key = rank.strings.find("bytes");
    out.forEachRow([&](SliceId row, TrackId) {
        const std::optional<std::int64_t> bytes =
            rank.role(row) == Role::Work ? rank.integerArg(row, key) : std::nullopt;
        if (!bytes || rank.duration[row] == 0)
            return;
        args.addAll(rank.args[row]);
        args.addReal(args.intern("memory bandwidth (GB/s)"), double(*bytes) / double(rank.duration[row]));
        rank.args.set(row, args.take());
    });
}

} // namespace

bool isPyTorchExport(const IncrementalState& state, const StringPool& strings)
{
    if (strings[lookUp(state.stages, 1)] == stages[0].name && strings[lookUp(state.stages, 2)] == stages[1].name)
        return true;
    return std::ranges::any_of(state.categories, [&](const auto& entry) {
        const std::string_view category = strings[entry.second];
        return category == "cpu_op" || category == "user_annotation" || category == "cuda_runtime";
    });
}

void restateAsPyTorchJson(RankBuilder& out)
{
    out.info().producer = "PyTorch";
    restateTypes(out.draft());
    moveWaitsToStreams(out);
    addCorrelations(out);
    addBandwidths(out);
}

} // namespace traceloom::perfetto
