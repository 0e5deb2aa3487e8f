#pragma once

#include "core/base/time.h"
#include "core/model/arg_store.h"
#include "core/model/coordinates.h"
#include "core/model/extract_info.h"
#include "core/model/meaning.h"
#include "core/model/memory_history.h"
#include "core/model/program_profile.h"
#include "core/model/slice_type.h"
#include "core/model/steps.h"

#include <string>

namespace traceloom {

// A host thread or a device stream.
struct Track {
    std::string process; // ids as the trace gives them
    std::string thread;
    std::string title; // made from the names below
    bool isOnDevice = false;
    SliceId begin = 0;
    SliceId end = 0;
    std::string name;
    std::string processName;
    std::string processLabel;
    std::pair<std::int64_t, std::int64_t> order; // of its process and itself, where the trace gives one
    bool isTitled = false;                       // its name is a whole title
    bool isDerived = false;                      // it repeats time of other tracks, so lists of slices leave it out
};

struct Flow {
    SliceId from = noSlice;
    SliceId to = noSlice;

    static constexpr auto packedMembers() { return std::tuple(&Flow::from, &Flow::to); }
};

struct Correlated {
    std::int64_t correlation;
    SliceId slice;

    static constexpr auto packedMembers() { return std::tuple(&Correlated::correlation, &Correlated::slice); }
};

// What classes and inferred steps replace, kept so that other rules and settings need not read the file again.
struct RecordedState {
    std::vector<SliceType> types;
    // Where the trace marks no work of its own, rules decide what is work, and so which of these are launches.
    bool rulesFindWork = false;
    PackedColumn<Correlated> correlations;
    std::vector<Flow> flows;
    StepMarks steps; // those that the format or the producer gives
};

// A slice that starts before the previous child of its parent has ended. These are rare.
struct SiblingOverlap {
    SliceId slice = noSlice;
    Nanos coveredUntil = 0;
};

struct Counter {
    std::string name;
    bool isBytes = false;
    PackedColumn<Nanos> times; // ascending
    PackedColumn<double> values;
    std::string process;
    std::string owner;          // goes in front of its name on the timeline
    bool isAccumulated = false; // and so drawn as a rate
};

// A slice's part in a collective or a message, from a format that states it. A slice may have several.
struct Exchange {
    SliceId slice = noSlice;
    CallKind kind = CallKind::Collective;
    StringId operation = 0;
    std::uint32_t group = 0; // among those of the rank's info
    std::optional<int> peer;
    std::optional<std::int64_t> sequence; // if set, all parts have the same, and it pairs them for certain
    std::optional<std::int64_t> bytes;

    static constexpr auto packedMembers()
    {
        return std::tuple(&Exchange::slice, &Exchange::kind, &Exchange::operation, &Exchange::group, &Exchange::peer,
                          &Exchange::sequence, &Exchange::bytes);
    }
};

// A name's totals in a file of stacks, where they cannot be taken from the slices.
struct StackTotal {
    StringId name = 0;
    std::int64_t lines = 0;
    Nanos total = 0;
    Nanos self = 0;
};

// What it means that a rank has no work running.
enum class Idling : std::uint8_t {
    IsOwn,
    WaitsBeforeCalls, // a communication slice is the transfer alone
    Waits,            // no communication is recorded
};

// A GPU as the trace describes it. ROCm may give it no name.
struct DeviceModel {
    std::string id;
    std::string name;
    std::string architecture; // such as "9.4"
    int processors = 0;
    double memoryBytes = 0;
};

// An untimed snapshot tells only the order of its events.
enum class SnapshotKind : std::uint8_t { None, Timed, Untimed };

// What a trace says about itself.
struct RankInfo {
    std::string producer; // the program that recorded it, such as "PyTorch"; empty if that is not known
    std::optional<int> declaredRank;
    std::optional<int> worldSize;
    std::string host;
    std::string device;
    std::vector<ProcessGroup> groups;
    Nanos baseTime = 0; // the Unix time of the columns' zero
    bool isSimulated = false;
    bool recordsLaunches = false;   // of all its work, so that work without one is worth a word
    bool isNumberedByOrder = false; // and never by its file's name
    bool hasTimeAxis = true;        // else its slices are merged stacks, side by side
    bool countsSamples = false;     // as one microsecond each
    std::vector<std::string> files; // one for each capture
    Coordinates coordinates;        // as far as the trace itself states them
    bool sharesFile = false;        // with other ranks
    Idling idling = Idling::IsOwn;
    std::string mainDevice;                // its id, where the rank has left a little work on others
    std::vector<DeviceModel> deviceModels; // an index does not keep them
    std::optional<ExtractInfo> extract;
    SnapshotKind snapshot = SnapshotKind::None; // the file is no trace, but a history of the GPUs' memory

    bool isSnapshot() const { return snapshot != SnapshotKind::None; }
};

// What an outline of a rank still knows of the rows that it lacks.
struct AbsentRows {
    std::int64_t sliceCount = 0;
    std::uint64_t fingerprint = 0;
    bool hasWork = false;
    bool hasDeviceWork = false;
};

// All that was recorded on one rank. RankBuilder and a producer fill it, and nothing writes to it once it is shared.
// Slices are rows of the columns below, ordered by track, then start, then longer first, then file order.
// So a slice's parent precedes it. Instants are rows too, with no duration.
struct Rank {
    static constexpr SliceId blockSize = 128;

    PackedColumn<Nanos> start;
    PackedColumn<Nanos> duration;
    PackedColumn<TypeId> type;
    PackedColumn<SliceId> parent; // the innermost slice of the same track that contains it
    PackedColumn<SliceId> launch; // for a device slice, the API call that caused it
    PackedColumn<StepId> step;
    PackedColumn<ArgsRef> args;
    PackedColumn<SliceId> origin;        // for derived work, the host slice that it repeats; empty if there is none
    PackedColumn<std::uint32_t> capture; // empty if there is only one

    StringPool strings;
    ArgStore argStore;
    std::vector<SliceType> types;
    std::vector<Track> tracks; // devices first
    std::vector<Step> steps;   // by number
    StepMarks stepMarks;
    std::vector<Flow> flows; // other than launches
    std::vector<Counter> counters;
    PackedColumn<Exchange> exchanges;
    std::vector<StackTotal> stackTotals;
    ProgramProfile programs;
    Meaning meaning;
    std::shared_ptr<const MemoryHistory> memory; // of a snapshot
    RecordedState recorded;
    std::vector<SiblingOverlap> overlaps;    // by slice
    PackedColumn<SliceId> work;              // device work of all tracks, by start
    std::vector<Nanos> blockEnd;             // the latest end in each block of rows, to skip what lies before a range
    TimeRange extent = TimeRange::nothing(); // of the slices; instants do not count
    SliceId instantCount = 0;
    std::int64_t looseFlowEnds = 0; // that lie on no slice, or follow no start
    RankInfo info;
    std::optional<AbsentRows>
        absentRows; // set in an outline, which has only the info, the extent, steps and empty tracks

    [[gnu::always_inline]] SliceId size() const { return SliceId(start.size()); }
    [[gnu::always_inline]] Nanos end(SliceId slice) const { return start[slice] + duration[slice]; }
    [[gnu::always_inline]] TimeRange range(SliceId slice) const
    {
        const Nanos own = start[slice];
        return {own, own + duration[slice]};
    }
    [[gnu::always_inline]] const SliceType& typeOf(SliceId slice) const { return types[type[slice]]; }
    [[gnu::always_inline]] Role role(SliceId slice) const { return typeOf(slice).role; }
    std::string_view name(SliceId slice) const { return strings[typeOf(slice).name]; }
    SliceId originOf(SliceId slice) const { return origin.empty() ? noSlice : origin[slice]; }
    std::uint32_t captureOf(SliceId slice) const { return slice < capture.size() ? capture[slice] : 0; }
    std::optional<std::int64_t> launchId(SliceId call) const { return integerArg(call, meaning.launchIdArg); }
    // Empty if they were not recorded.
    std::string_view shapesOf(SliceId slice) const
    {
        const ArgSetId set = args[slice].set;
        return strings[set < meaning.shapes.size() ? meaning.shapes[set] : 0];
    }
    // The slice above it in the call tree, where a device slice hangs below its launch.
    SliceId caller(SliceId slice) const
    {
        if (isOnDevice(role(slice)) && originOf(slice) == noSlice)
            return launch[slice];
        // Self time is named after its slice, so both kinds of derived work hang where that does.
        slice = isOnDevice(role(slice)) ? origin[slice] : slice;
        return parent[slice] != noSlice && isHostSlice(role(parent[slice])) ? parent[slice] : noSlice;
    }

    // Once it is whole: its columns give up their room to grow, and copies share them.
    void seal();

    // These four hold for an outline too.
    bool hasWork() const { return absentRows ? absentRows->hasWork : !work.empty(); }
    bool hasDeviceWork() const
    {
        return absentRows ? absentRows->hasDeviceWork : !work.empty() && !tracks[trackOf(work.front())].isDerived;
    }
    // Without instants and derived work.
    std::int64_t sliceCount() const;
    // A hash of the rows' times, names and classes. Indexes store it.
    std::uint64_t fingerprint() const;

    // Whether work is placed by its launch. Work that has none then came from before the recording.
    bool followsLaunches() const;
    // The extent of each capture's slices.
    std::vector<TimeRange> captureExtents() const;

    TrackId trackOf(SliceId slice) const;
    // The first slice of the track that starts at `time` or later, or the track's end.
    SliceId firstFrom(const Track& track, Nanos time) const;
    // The slice that has this very range, else the one that starts nearest to it.
    SliceId sliceClosestTo(TimeRange place) const;
    std::vector<std::pair<std::string_view, std::string>> argsOf(SliceId slice) const;
    std::optional<std::string> arg(SliceId slice, std::string_view key) const;
    // Quicker, for many slices: `key` is what `strings.find` gave. The first passes over ids.
    std::optional<std::string_view> textArg(ArgSetId set, std::optional<StringId> key) const;
    std::optional<std::int64_t> integerArg(SliceId slice, std::optional<StringId> key) const;

    // test(type, its name) for each type, so that a walk over the slices needs only a look-up.
    template <class Test>
    std::vector<char> typesWhere(Test test) const
    {
        std::vector<char> holds;
        holds.reserve(types.size());
        for (const SliceType& entry : types)
            holds.push_back(test(entry, strings[entry.name]) ? 1 : 0);
        return holds;
    }
    std::vector<char> typesWith(Trait trait) const
    {
        return typesWhere([&](const SliceType& entry, std::string_view) { return entry.has(trait); });
    }
    // visit(slice) for those of the marked types, in row order.
    template <class Visit>
    void forEachOfTypes(const std::vector<char>& markedTypes, Visit visit) const
    {
        const auto visitIfMarked = [&, marked = markedTypes.data()](SliceId slice, TypeId own) {
            if (marked[own] != 0)
                visit(slice);
        };
        scanColumns(SliceId(0), std::ranges::count(markedTypes, 1) > 0 ? size() : 0, visitIfMarked, type);
    }
    bool hasTypeWith(Trait trait) const
    {
        return std::ranges::any_of(types, [&](const SliceType& entry) { return entry.has(trait); });
    }
    // Those of the slices that stand for steps.
    std::vector<char> stepMarkerTypes() const;
};

} // namespace traceloom
