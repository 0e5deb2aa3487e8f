#include "core/structure/ranks/capture_merge.h"

#include "core/model/building/adoption.h"
#include "core/model/building/rank_links.h"
#include "core/producers/interpret.h"
#include "core/structure/steps/step_finding.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <unordered_map>

namespace traceloom {
namespace {

// One capture, and what its ids become in the merged rank.
struct MergeSource {
    const Rank* rank = nullptr;
    Nanos shift = 0;
    TypeId firstType = 0;
    std::vector<ArgSetId> argSets;
    std::vector<SliceId> rows;

    SliceId rowOf(SliceId slice) const { return slice == noSlice ? noSlice : rows[slice]; }
};

struct MergedTrack {
    Track track;
    Nanos end = 0;
    std::vector<std::pair<std::uint32_t, const Track*>> parts; // by capture
};

MergeSource adoptDictionaries(const Rank& capture, Rank& merged)
{
    MergeSource source{&capture, capture.info.baseTime - merged.info.baseTime, TypeId(merged.types.size())};
    for (const SliceType& type : capture.types)
        merged.types.emplace_back(adoptedType(capture, type, merged.strings)).recorded +=
            TypeId(merged.recorded.types.size());
    for (const SliceType& type : capture.recorded.types)
        merged.recorded.types.push_back(adoptedType(capture, type, merged.strings));
    for (ArgSetId id = 0; id < capture.argStore.setCount(); ++id)
        source.argSets.push_back(merged.argStore.addSet(adoptedArgs(capture, id, merged.strings)));
    source.rows.resize(capture.size());
    return source;
}

// Steps never fuse: where a capture repeats an earlier one's numbers, its steps are numbered on from there.
void appendSteps(const MergeSource& source, StepMarks& merged, std::set<std::int64_t>& taken)
{
    const StepMarks& own = source.rank->recorded.steps;
    if (own.marks.empty() || (merged.kind != StepSource::None && merged.kind != own.kind))
        return;
    const bool repeats =
        std::ranges::any_of(own.marks, [&](const StepMark& mark) { return taken.contains(mark.number); });
    const std::int64_t shift = repeats ? wrappedDifference(wrappedSum(*taken.rbegin(), 1),
                                                           std::ranges::min(own.marks, {}, &StepMark::number).number)
                                       : 0;
    for (const StepMark& mark : own.marks) {
        StepMark& moved = merged.marks.emplace_back(mark.shifted(source.shift));
        moved.number = wrappedSum(mark.number, shift);
        moved.slice = source.rowOf(mark.slice);
        taken.insert(moved.number);
    }
    merged.source = own.source;
    merged.kind = own.kind;
    merged.areSamples = own.areSamples;
}

std::vector<MergedTrack> mergeTracks(const std::vector<MergeSource>& sources)
{
    std::vector<MergedTrack> tracks;
    std::map<std::tuple<std::string_view, std::string_view, bool>, std::vector<std::size_t>> namesakes;
    for (std::uint32_t capture = 0; capture < sources.size(); ++capture) {
        const MergeSource& source = sources[capture];
        for (const Track& track : source.rank->tracks) {
            std::vector<std::size_t>& earlier = namesakes[{track.process, track.thread, track.isOnDevice}];
            auto place = std::ranges::find_if(earlier, [&](std::size_t other) {
                return tracks[other].end < source.rank->start[track.begin] + source.shift;
            });
            if (place == earlier.end()) {
                place = earlier.insert(place, tracks.size());
                tracks.push_back({track, TimeRange::nothing().end});
            }
            MergedTrack* const found = &tracks[*place];
            found->parts.emplace_back(capture, &track);
            for (SliceId slice = track.begin; slice < track.end; ++slice)
                found->end = std::max(found->end, source.rank->end(slice) + source.shift);
        }
    }
    std::stable_sort(tracks.begin(), tracks.end(),
                     [](const MergedTrack& a, const MergedTrack& b) { return trackPrecedes(a.track, b.track); });
    return tracks;
}

void appendRows(MergeSource& source, std::uint32_t capture, const Track& track, Rank& merged)
{
    const Rank& rank = *source.rank;
    for (SliceId slice = track.begin; slice < track.end; ++slice) {
        source.rows[slice] = merged.size();
        merged.start.push_back(rank.start[slice] + source.shift);
        merged.duration.push_back(rank.duration[slice]);
        merged.type.push_back(rank.type[slice] + source.firstType);
        const ArgsRef args = rank.args[slice];
        merged.args.push_back(merged.argStore.add(source.argSets[args.set], rank.argStore.ids(args)));
        merged.capture.push_back(capture);
    }
}

void appendPrograms(const MergeSource& source, ProgramProfile& merged)
{
    const ProgramProfile& own = source.rank->programs;
    for (OpRun run : own.runs) {
        run.slice = source.rowOf(run.slice);
        run.op += std::uint32_t(merged.ops.size());
        merged.runs.push_back(run);
    }
    merged.ops.insert(merged.ops.end(), own.ops.begin(), own.ops.end());
    for (const NetworkTransfer& transfer : own.transfers)
        merged.transfers.emplace_back(transfer).slice = source.rowOf(transfer.slice);
    merged.span += own.span;
    merged.peaks = std::max(merged.peaks, own.peaks);
}

// Each capture counts its correlations from the start, so they are numbered anew.
void appendRecordedLinks(const MergeSource& source, RecordedState& merged)
{
    const RecordedState& own = source.rank->recorded;
    std::unordered_map<std::int64_t, std::int64_t> numbers;
    for (const Correlated& entry : own.correlations) {
        const std::int64_t number = numbers.try_emplace(entry.correlation, merged.correlations.size()).first->second;
        merged.correlations.push_back({number, source.rowOf(entry.slice)});
    }
    for (const Flow& flow : own.flows)
        merged.flows.push_back({source.rows[flow.from], source.rows[flow.to]});
    merged.rulesFindWork &= own.rulesFindWork;
}

// A column of the captures that leads to other rows.
PackedColumn<SliceId> mergedLinks(std::span<const MergeSource> sources, PackedColumn<SliceId> Rank::*column,
                                  SliceId rowCount)
{
    PlainColumn<SliceId> links;
    for (const MergeSource& source : sources) {
        const PackedColumn<SliceId>& own = source.rank->*column;
        links.resize(own.empty() ? links.size() : rowCount, noSlice);
        for (SliceId slice = 0; slice < own.size(); ++slice)
            links[source.rows[slice]] = source.rowOf(own[slice]);
    }
    return PackedColumn<SliceId>(links);
}

// Where the merged rank has each group and each counter.
struct MergedPlaces {
    std::map<std::pair<std::string, std::vector<int>>, std::uint32_t> groups;
    std::map<std::array<std::string_view, 3>, std::size_t> counters;
};

void appendSideTables(const MergeSource& source, Rank& merged, MergedPlaces& places)
{
    const Rank& rank = *source.rank;
    std::vector<GroupId> groups(rank.info.groups.size(), noGroup);
    for (StackTotal total : rank.stackTotals) {
        total.name = merged.strings.intern(rank.strings[total.name]);
        merged.stackTotals.push_back(total);
    }
    for (Exchange exchange : rank.exchanges) {
        exchange.slice = source.rowOf(exchange.slice);
        exchange.operation = merged.strings.intern(rank.strings[exchange.operation]);
        if (const ProcessGroup& own = rank.info.groups[exchange.group]; groups[exchange.group] == noGroup) {
            const auto [place, isNew] =
                places.groups.try_emplace({own.name, own.members}, GroupId(merged.info.groups.size()));
            if (isNew)
                merged.info.groups.push_back(own);
            groups[exchange.group] = place->second;
        }
        exchange.group = groups[exchange.group];
        merged.exchanges.push_back(exchange);
    }
    for (const Flow& flow : rank.flows)
        merged.flows.push_back({source.rows[flow.from], source.rows[flow.to]});
    for (const Counter& counter : rank.counters) {
        const auto [place, isNew] =
            places.counters.try_emplace({counter.name, counter.process, counter.owner}, merged.counters.size());
        if (isNew)
            merged.counters.push_back({.name = counter.name,
                                       .isBytes = counter.isBytes,
                                       .process = counter.process,
                                       .owner = counter.owner,
                                       .isAccumulated = counter.isAccumulated});
        Counter* const found = &merged.counters[place->second];
        for (const Nanos time : counter.times)
            found->times.push_back(time + source.shift);
        std::ranges::copy(counter.values, std::back_inserter(found->values));
    }
}

// No one scope stands for extracts of different ranges.
void joinExtracts(std::optional<ExtractInfo>& merged, const std::optional<ExtractInfo>& other)
{
    if (!merged || !other)
        return;
    merged->matches.reset();
    merged->isOfSteps &= other->isOfSteps;
    if (merged->range != other->range)
        merged->range.reset();
}

} // namespace

std::shared_ptr<const Rank> mergeCaptures(std::vector<std::shared_ptr<const Rank>> captures)
{
    std::stable_sort(captures.begin(), captures.end(), [](const auto& a, const auto& b) {
        return a->extent.start + a->info.baseTime < b->extent.start + b->info.baseTime;
    });
    std::size_t rows = 0;
    for (const auto& capture : captures)
        rows += std::max<std::size_t>(capture->size(), capture->argStore.idCount());
    if (rows > mostRowsOfARank)
        throw std::length_error(
            captures.front()->info.files.front() +
            ": Together with the other trace files of its rank, this file is over the limit on the number of slices.");
    Rank merged;
    merged.info = captures.front()->info;
    merged.info.files.clear();
    merged.recorded.rulesFindWork = true;
    std::vector<MergeSource> sources;
    for (const auto& capture : captures) {
        sources.push_back(adoptDictionaries(*capture, merged));
        merged.info.files.insert(merged.info.files.end(), capture->info.files.begin(), capture->info.files.end());
        joinExtracts(merged.info.extract, capture->info.extract);
    }
    for (MergedTrack& entry : mergeTracks(sources)) {
        entry.track.begin = merged.size();
        for (const auto& [capture, track] : entry.parts)
            appendRows(sources[capture], capture, *track, merged);
        entry.track.end = merged.size();
        merged.tracks.push_back(std::move(entry.track));
    }
    nestSlices(merged);
    merged.launch = mergedLinks(sources, &Rank::launch, merged.size());
    merged.origin = mergedLinks(sources, &Rank::origin, merged.size());
    MergedPlaces places;
    for (GroupId group = 0; group < merged.info.groups.size(); ++group)
        places.groups.try_emplace({merged.info.groups[group].name, merged.info.groups[group].members}, group);
    std::set<std::int64_t> stepNumbers;
    for (const MergeSource& source : sources) {
        appendSideTables(source, merged, places);
        appendRecordedLinks(source, merged.recorded);
        appendSteps(source, merged.recorded.steps, stepNumbers);
        appendPrograms(source, merged.programs);
    }
    orderByTime(merged);
    fillMeaning(merged);
    findSteps(merged, captures.front()->stepMarks.choice);
    merged.seal();
    return std::make_shared<const Rank>(std::move(merged));
}

} // namespace traceloom
