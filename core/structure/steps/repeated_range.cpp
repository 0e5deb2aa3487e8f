#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/structure/steps/usual_stretch.h"

#include <unordered_map>

namespace traceloom {
namespace {

// The outermost ranges of one name, whatever numbers it holds.
struct Repeats {
    std::string name;
    std::vector<SliceId> slices;
    std::size_t launches = 0; // within them, on any thread: the main one waits there for the backward pass
};

bool couldMarkSteps(const Rank& rank, const SliceType& type)
{
    for (const Trait trait : {Trait::NeverAStep, Trait::Module, Trait::TensorOperator, Trait::BackwardOperator,
                              Trait::Communicates, Trait::HostCollective, Trait::IterationEnd, Trait::DataLoading}) {
        if (type.has(trait))
            return false;
    }
    if (type.has(Trait::NamedAsLayer) && !type.has(Trait::NamedAsStep))
        return false;
    // Formats without annotations have every function of the program among their slices.
    return type.role == Role::Annotation ||
           (type.role == Role::OtherHost && type.has(Trait::NamedAsStep) && !rank.work.empty());
}

std::vector<Repeats> repeatsOf(const Rank& rank, std::span<const LaunchTime> launches)
{
    std::vector<Repeats> all;
    std::unordered_map<std::string, std::size_t> places;
    std::vector<std::optional<std::size_t>> placeOfType;
    for (const SliceType& type : rank.types) {
        placeOfType.emplace_back();
        if (!couldMarkSteps(rank, type))
            continue;
        const auto [entry, isNew] = places.try_emplace(withoutNumbers(rank.strings[type.name]), all.size());
        if (isNew)
            all.push_back({entry->first});
        placeOfType.back() = entry->second;
    }
    for (SliceId slice = 0; !all.empty() && slice < rank.size(); ++slice) {
        if (const std::optional<std::size_t> place = placeOfType[rank.type[slice]])
            all[*place].slices.push_back(slice);
    }
    for (Repeats& own : all) {
        own.slices = outermostAmong(rank, std::move(own.slices));
        for (const SliceId slice : own.slices)
            own.launches += launchesWithin(launches, rank.range(slice)).size();
    }
    std::erase_if(all, [&](const Repeats& own) {
        const auto overlap = [&](SliceId a, SliceId b) { return rank.end(a) > rank.start[b]; };
        return own.slices.size() < 2 || std::ranges::adjacent_find(own.slices, overlap) != own.slices.end();
    });
    return all;
}

bool holdsAll(const Rank& rank, const std::vector<SliceId>& ranges, std::span<const SliceId> ends)
{
    // The recording may have begun within an iteration, and have ended within one.
    const TimeRange covered{rank.start[ranges.front()], rank.end(ranges.back())};
    const auto isHeld = [&](SliceId end) {
        const auto after =
            std::ranges::upper_bound(ranges, rank.start[end], {}, [&](SliceId range) { return rank.start[range]; });
        return after != ranges.begin() && rank.start[end] < rank.end(after[-1]);
    };
    return std::ranges::any_of(ends, isHeld) &&
           std::ranges::all_of(ends, [&](SliceId end) { return isHeld(end) || !covered.contains(rank.start[end]); });
}

// Such as "transformer.h.3", as PyTorch names the members of a list of modules.
bool isPathOfAModule(std::string_view name)
{
    const std::vector<std::string_view> parts = split(name, '.');
    return !parts.front().empty() && !isDigit(parts.front().back()) &&
           std::ranges::any_of(parts, [](std::string_view part) { return parseInteger(part).has_value(); });
}

// The layers of a pass have an embedding before them and a head after them, and hold no layers themselves.
bool lookLikeLayers(const Rank& rank, Launches launches, const std::vector<SliceId>& ranges)
{
    std::vector<Launches> stretches;
    for (std::size_t i = 1; i < ranges.size(); ++i)
        stretches.push_back(launchesWithin(launches, {rank.start[ranges[i - 1]], rank.start[ranges[i]]}));
    const UsualStretch usual(rank, stretches);
    const SliceType& type = rank.typeOf(ranges.front());
    if (type.has(Trait::NamedAsStep))
        return type.has(Trait::NamedAsLayer) && !usual.holdsLayers();
    if (isPathOfAModule(rank.name(ranges.front())) || (usual.hasOneAttention() && !usual.repeatsItself()))
        return true;
    const auto computationIn = [&](TimeRange range) {
        return std::ranges::count_if(launchesWithin(launches, range), [&](const LaunchTime& launch) {
            return rank.typeOf(launch.slice).workClass != WorkClass::Memory;
        });
    };
    std::vector<std::ptrdiff_t> between;
    for (std::size_t i = 1; i < ranges.size(); ++i)
        between.push_back(computationIn({rank.end(ranges[i - 1]), rank.start[ranges[i]]}));
    const auto standsOut = [&, usualCount = medianOf(std::move(between))](TimeRange edge) {
        return computationIn(edge) > usualCount || usual.hasForeignComputation(launchesWithin(launches, edge));
    };
    const bool hasEmbedding = standsOut({-maxTime, rank.start[ranges.front()]});
    const bool hasHead = standsOut({rank.end(ranges.back()), maxTime});
    // A pipeline's stage has only one of them.
    const bool isSuspect = usual.hasOneAttention() || rank.name(ranges.front()) != rank.name(ranges.back());
    return !usual.holdsLayers() && (isSuspect ? hasEmbedding || hasHead : hasEmbedding && hasHead);
}

// Where "forward" and "backward" take turns, the step begins with the first and not with the heavier.
const Repeats& firstInTurn(const Rank& rank, const std::vector<Repeats>& all, const Repeats& heavy)
{
    const Repeats* first = &heavy;
    for (const Repeats& other : all) {
        bool leads = other.slices.size() == heavy.slices.size() &&
                     rank.start[other.slices.front()] < rank.start[first->slices.front()];
        for (std::size_t i = 0; leads && i < other.slices.size(); ++i)
            leads = rank.end(other.slices[i]) <= rank.start[heavy.slices[i]] &&
                    (i == 0 || rank.start[other.slices[i]] >= rank.end(heavy.slices[i - 1]));
        first = leads ? &other : first;
    }
    return *first;
}

} // namespace

StepMarks stepsOfRepeatedRange(const Rank& rank, std::span<const LaunchTime> launches, std::span<const SliceId> ends)
{
    const std::vector<Repeats> all = launches.empty() ? std::vector<Repeats>() : repeatsOf(rank, launches);
    // An optimizer tells steps from the microbatches within them and from the epochs around them.
    const auto order = [&](const Repeats& own) {
        return std::tuple(own.slices.size() + 1 < ends.size(), own.slices.size(), -std::int64_t(own.launches),
                          -rank.duration[own.slices.front()]);
    };
    const Repeats* best = nullptr;
    for (const Repeats& own : all) {
        if (own.launches * 2 > launches.size() && (best == nullptr || order(own) < order(*best)) &&
            (ends.empty() ? !lookLikeLayers(rank, launches, own.slices) : holdsAll(rank, own.slices, ends)))
            best = &own;
    }
    if (best == nullptr ||
        (best->slices.size() * 2 <= ends.size() && !rank.typeOf(best->slices.front()).has(Trait::NamedAsStep)))
        return {};
    const Repeats& first = ends.empty() && !rank.typeOf(best->slices.front()).has(Trait::NamedAsStep)
                               ? firstInTurn(rank, all, *best)
                               : *best;
    const bool isOneName = rank.name(first.slices.front()) == rank.name(first.slices.back());
    return stepsFrom(rank, first.slices, StepSource::Annotation,
                     "the ranges named “" + printable(isOneName ? rank.name(first.slices.front()) : first.name) + "”");
}

} // namespace traceloom
