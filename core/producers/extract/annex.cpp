#include "core/producers/extract/annex.h"

#include "core/base/text.h"
#include "core/model/building/adoption.h"
#include "core/model/stored_fields.h"
#include "core/producers/extract/soundness.h"
#include "core/producers/interpret.h"

#include <utility>

namespace traceloom {

// These tags are format version 1. No tag may get another type or meaning, and no enumerator another number.

struct Annex {
    Rank rank; // its strings are those of its types, and its times those of the rows that are no events
    std::vector<WholeTrack> tracks;
    std::vector<std::uint32_t> argCounts;  // by event
    std::vector<std::int64_t> launchSteps; // each launch less the one before, which keeps them short
    std::uint64_t hashOfEvents = 0;
};

auto fieldsOf(MaybeConst<Annex> auto& it)
{
    auto& rank = it.rank;
    return std::tuple(Field{1, it.hashOfEvents}, Field{2, it.tracks}, Field{3, it.argCounts}, Field{4, it.launchSteps},
                      Field{5, rank.info}, Field{6, rank.info.deviceModels}, Field{7, rank.strings},
                      Field{8, rank.types}, Field{9, rank.type}, Field{10, rank.origin}, Field{11, rank.capture},
                      Field{12, rank.start}, Field{13, rank.duration}, Field{14, rank.flows}, Field{15, rank.counters},
                      Field{16, rank.exchanges}, Field{17, rank.programs}, Field{18, rank.recorded},
                      Field{19, rank.meaning.doubts}, Field{20, rank.meaning.calls});
}

namespace {

struct EventsDiffer {};

// Of the times and the names of some rows.
class EventHash {
public:
    explicit EventHash(const Rank& rank) : m_rank(rank), m_ofType(rank.types.size()) {}

    void add(SliceId row)
    {
        std::uint64_t& name = m_ofType[m_rank.type[row]];
        name = name != 0 ? name : stableHash(validUtf8(m_rank.name(row)));
        for (const std::uint64_t part : {name, std::uint64_t(m_rank.start[row]), std::uint64_t(m_rank.duration[row])})
            m_hash = (std::rotl(m_hash, 27) ^ part) * 0x9E3779B97F4A7C15;
    }
    std::uint64_t take() { return std::exchange(m_hash, 0); }

private:
    const Rank& m_rank;
    std::vector<std::uint64_t> m_ofType;
    std::uint64_t m_hash = 0;
};

class Restorer {
public:
    explicit Restorer(const Rank& events) : m_events(events), m_hash(events) {}

    bool hasTakenAllEvents() const { return m_next == m_events.size(); }

    Rank restore(Annex annex)
    {
        Rank& rank = annex.rank;
        rank.tracks.assign(annex.tracks.begin(), annex.tracks.end());
        if (!rank.origin.empty() && rank.origin.size() != rank.type.size())
            throw BadEncoding();
        takeEvents(annex);
        std::int64_t launch = 0;
        for (const std::int64_t step : annex.launchSteps)
            rank.launch.push_back(SliceId(launch = wrappedSum(launch, step)));
        rank.launch.fillUpTo(rank.size(), noSlice);
        if (!isSoundExtract(rank))
            throw BadEncoding();
        for (SliceId row = 0; row < rank.origin.size(); ++row)
            rank.args.set(row, rank.args[rank.origin[row] != noSlice ? rank.origin[row] : row]);
        nestSlices(rank);
        orderByTime(rank);
        setSteps(rank, rank.recorded.steps);
        // A part of a job may suggest other calls, as when it has only those of the host.
        std::pair stored(rank.meaning.calls, rank.info.extract);
        fillMeaning(rank);
        std::tie(rank.meaning.calls, rank.info.extract) = std::move(stored);
        rank.seal();
        return std::move(rank);
    }

private:
    // Without those that were added for PyTorch's tools.
    ArgSetId takeArgs(Rank& rank, ArgSetId set, std::size_t count) const
    {
        std::vector<Arg> args = adoptedArgs(m_events, set, rank.strings);
        for (; args.size() > count; args.pop_back()) {
            if (const std::string_view key = rank.strings[args.back().key];
                key != "device" && key != "stream" && key != "correlation")
                throw EventsDiffer();
        }
        return args.empty() ? ArgSetId() : rank.argStore.addSet(args);
    }

    void takeEvents(Annex& annex)
    {
        Rank& rank = annex.rank;
        const PackedColumn<Nanos> starts = std::exchange(rank.start, {});
        const PackedColumn<Nanos> durations = std::exchange(rank.duration, {});
        if (annex.argCounts.size() + starts.size() != rank.type.size() || durations.size() != starts.size() ||
            std::ranges::count_if(rank.origin, [](SliceId own) { return own != noSlice; }) != std::ssize(starts))
            throw BadEncoding();
        if (annex.argCounts.size() > m_events.size() - m_next)
            throw EventsDiffer();
        std::map<std::pair<ArgSetId, std::uint32_t>, ArgSetId> sets;
        for (std::size_t row = 0, derived = 0; row < rank.type.size(); ++row) {
            if (rank.originOf(SliceId(row)) != noSlice) {
                rank.start.push_back(starts[derived]);
                rank.duration.push_back(durations[derived++]);
                rank.args.push_back({});
                continue;
            }
            const SliceId event = m_next++;
            m_hash.add(event);
            rank.start.push_back(m_events.start[event]);
            rank.duration.push_back(m_events.duration[event]);
            const auto [set, isNew] = sets.try_emplace({m_events.args[event].set, annex.argCounts[row - derived]});
            if (isNew)
                set->second = takeArgs(rank, set->first.first, set->first.second);
            rank.args.push_back(rank.argStore.add(set->second, m_events.argStore.ids(m_events.args[event])));
        }
        if (m_hash.take() != annex.hashOfEvents)
            throw EventsDiffer();
    }

    const Rank& m_events;
    EventHash m_hash;
    SliceId m_next = 0;
};

std::vector<std::shared_ptr<Rank>> ranksOfAnnex(ImportOutput& file)
{
    const std::optional<std::string> bytes = bytesOfHex(std::exchange(file.annex, {}));
    if (!bytes)
        throw BadEncoding();
    RankBuilder& events = file.ranks().front();
    Restorer restorer(events.draft());
    std::vector<std::shared_ptr<Rank>> ranks;
    for (Decoder decoder(*bytes); !decoder.isAtEnd();) {
        throwIfStopped(file.stop());
        // The checksum guards against damage, and the test of soundness against a file that passes it all the same.
        const auto [checksum, text] = decoder.take<std::pair<std::uint64_t, std::string>>();
        if (checksum != stableHash(text))
            throw BadEncoding();
        Rank rank = restorer.restore(Decoder(text).take<Annex>());
        rank.info.files = events.info().files;
        if (!file.options().userRules.empty())
            rank = withRules(std::move(rank), file.options().userRules, {file.stop()});
        ranks.push_back(std::make_shared<Rank>(std::move(rank)));
    }
    if (!restorer.hasTakenAllEvents())
        throw EventsDiffer();
    for (const std::shared_ptr<Rank>& rank : ranks) {
        rank->info.sharesFile = ranks.size() > 1;
        const ExtractInfo extract = rank->info.extract.value_or(ExtractInfo());
        for (const std::string& warning : extract.warnings)
            file.diagnostics.push_back({Severity::Warning, "extract-source",
                                        "In the original trace of rank " +
                                            std::to_string(rank->info.declaredRank.value_or(0)) + ": " +
                                            printable(warning)});
    }
    return ranks;
}

} // namespace

std::string annexOf(const Rank& rank)
{
    Annex annex{{.type = rank.type,
                 .origin = rank.origin,
                 .capture = rank.capture,
                 .types = rank.types,
                 .flows = rank.flows,
                 .counters = rank.counters,
                 .exchanges = rank.exchanges,
                 .programs = rank.programs,
                 .meaning = {.calls = rank.meaning.calls, .doubts = rank.meaning.doubts},
                 .recorded = rank.recorded,
                 .info = rank.info}};
    for (std::vector<SliceType>* types : {&annex.rank.types, &annex.rank.recorded.types}) {
        for (SliceType& type : *types)
            type = adoptedType(rank, type, annex.rank.strings);
    }
    annex.rank.exchanges.changeEach(
        [&](Exchange& exchange) { exchange.operation = annex.rank.strings.intern(rank.strings[exchange.operation]); });
    EventHash hash(rank);
    std::int64_t launch = 0;
    for (const Track& track : rank.tracks) {
        annex.tracks.push_back({track});
        for (SliceId row = track.begin; row < track.end; ++row) {
            if (track.isOnDevice)
                annex.launchSteps.push_back(rank.launch[row] - std::exchange(launch, rank.launch[row]));
            if (rank.originOf(row) != noSlice) {
                annex.rank.start.push_back(rank.start[row]);
                annex.rank.duration.push_back(rank.duration[row]);
            } else {
                hash.add(row);
                annex.argCounts.push_back(std::uint32_t(rank.argStore.set(rank.args[row].set).size()));
            }
        }
    }
    annex.hashOfEvents = hash.take();
    const std::string bytes = encoded(annex);
    return hexOf(encoded(std::pair(stableHash(bytes), bytes)));
}

std::vector<std::shared_ptr<Rank>> restoreExtract(ImportOutput& file)
{
    const auto version = file.header.find(extractVersionKey);
    std::string cause = "it was written by a newer Traceloom";
    try {
        if (version == file.header.end() || parseInteger(version->second) <= extractVersion)
            return ranksOfAnnex(file);
    } catch (const EventsDiffer&) {
        cause = "its events were changed or cut short";
    } catch (const BadEncoding&) {
        cause = "its events named “" + std::string(annexEventName) + "” are damaged";
    }
    file.diagnostics.push_back({Severity::Warning, "extract-changed",
                                "This extract is read as a plain trace, since " + cause +
                                    ". Its numbers may differ from those of the original job."});
    return {};
}

} // namespace traceloom
