#include "core/base/text.h"
#include "core/structure/steps/usual_stretch.h"

#include <map>
#include <set>
#include <utility>

// Each sign of a border cuts the launches into stretches. If those are alike, and are no layers, they are steps.
namespace traceloom {
namespace {

// The most telling first.
enum class Sign : std::uint8_t { DataLoader, Optimizer, Synchronisation, CopyFromHost };
constexpr std::array signPhrases{"the data loader", "the optimizer's kernels", "a synchronisation",
                                 "a copy from the host"};

constexpr std::size_t mostCutsTried = 24;
constexpr std::size_t fewestShortSteps = 3;

// The signs of one kind that have the same launch beside them.
struct Cut {
    Sign sign = Sign::DataLoader;
    std::vector<Nanos> times;
};

struct Period {
    Sign sign = Sign::DataLoader;
    std::vector<TimeRange> steps;
    bool hasWholeEdges = false;
    bool mayBeLayers = false;
};

std::optional<Sign> signOf(const SliceType& type)
{
    if (type.has(Trait::DataLoading) && isHostSlice(type.role))
        return Sign::DataLoader;
    if (type.has(Trait::Blocking) || type.has(Trait::Meeting))
        return Sign::Synchronisation;
    return std::nullopt;
}

std::vector<Cut> cutsOf(const Rank& rank, std::span<const LaunchTime> launches, TimeRange capture)
{
    std::map<std::tuple<Sign, std::string_view, std::string_view>, Cut> cuts;
    const auto add = [&](Sign sign, Nanos time, SliceId neighbour, std::string_view call = {}) {
        Cut& cut =
            cuts.try_emplace({sign, neighbour != noSlice ? rank.name(neighbour) : "", call}, Cut{sign}).first->second;
        cut.times.push_back(time);
    };
    const std::vector<char> isSign =
        rank.typesWhere([](const SliceType& type, auto) { return signOf(type).has_value(); });
    for (const Track& track : std::ranges::count(isSign, 1) > 0 ? std::span(rank.tracks) : std::span<const Track>()) {
        for (SliceId slice = rank.firstFrom(track, capture.start); slice < track.end && rank.start[slice] < capture.end;
             ++slice) {
            if (isSign[rank.type[slice]] == 0)
                continue;
            const std::span<const LaunchTime> before = launchesWithin(launches, {-maxTime, rank.start[slice]});
            if (signOf(rank.typeOf(slice)) == Sign::DataLoader)
                add(Sign::DataLoader, rank.start[slice], noSlice);
            else if (!before.empty())
                add(Sign::Synchronisation, rank.end(slice), before.back().slice, rank.name(slice));
        }
    }
    // Of a row of such launches, the first copy and the last of the optimizer's kernels.
    for (std::size_t i = 0; i < launches.size(); ++i) {
        const auto has = [&](std::size_t at, Trait trait) {
            return at < launches.size() && rank.typeOf(launches[at].slice).has(trait);
        };
        if (has(i, Trait::OptimizerWork) && !has(i + 1, Trait::OptimizerWork))
            add(Sign::Optimizer, launches[i].time + 1,
                i + 1 < launches.size() ? launches[i + 1].slice : launches.front().slice);
        if (has(i, Trait::HostToDevice) && !has(i - 1, Trait::HostToDevice)) {
            std::size_t next = i;
            while (has(next, Trait::HostToDevice))
                ++next;
            add(Sign::CopyFromHost, launches[i].time, next < launches.size() ? launches[next].slice : noSlice);
        }
    }
    std::vector<Cut> list;
    for (auto& [key, cut] : cuts) {
        std::ranges::sort(cut.times);
        // Signs with nothing between them are one.
        const auto isSame = [&](Nanos a, Nanos b) { return launchesWithin(launches, {a, b}).empty(); };
        cut.times.erase(std::unique(cut.times.begin(), cut.times.end(), isSame), cut.times.end());
        if (cut.times.size() > 1 && cut.times.size() * fewestLaunches <= launches.size())
            list.push_back(std::move(cut));
    }
    std::ranges::stable_sort(list, {}, [](const Cut& cut) { return std::pair(cut.sign, cut.times.size()); });
    list.resize(std::min(list.size(), mostCutsTried));
    return list;
}

// Whether numbered layers, such as "blocks.3", take turns from one stretch to the next. In passes, each is in all.
bool haveOneLayerEach(const Rank& rank, std::span<const SliceId> layers, const std::vector<Nanos>& borders)
{
    std::map<std::string_view, std::set<std::ptrdiff_t>> stretchesOfName;
    for (const SliceId layer : layers) {
        const std::string_view name = rank.name(layer);
        stretchesOfName[name.substr(0, name.find(", "))].insert(std::ranges::upper_bound(borders, rank.start[layer]) -
                                                                borders.begin());
    }
    std::size_t rare = 0;
    std::size_t common = 0;
    for (const auto& [name, stretches] : stretchesOfName)
        (stretches.size() * 2 <= borders.size() ? rare : common) += stretches.size();
    return rare * 2 > borders.size() && rare > common;
}

std::vector<SliceId> numberedLayersOf(const Rank& rank, TimeRange capture)
{
    const std::vector<char> isLayer = rank.typesWhere([](const SliceType& type, std::string_view name) {
        return (type.has(Trait::NamedAsLayer) || type.has(Trait::Module)) &&
               std::ranges::any_of(name.substr(0, name.find(", ")), isDigit);
    });
    std::vector<SliceId> layers;
    for (SliceId slice = 0, end = std::ranges::count(isLayer, 1) > 0 ? rank.size() : 0; slice < end; ++slice) {
        if (isLayer[rank.type[slice]] != 0 && capture.contains(rank.start[slice]))
            layers.push_back(slice);
    }
    return layers;
}

std::optional<Period> periodOf(const Rank& rank, std::span<const LaunchTime> launches, TimeRange capture,
                               const Cut& cut)
{
    std::vector<TimeRange> ranges;
    std::vector<Launches> stretches;
    for (std::size_t i = 0; i <= cut.times.size(); ++i) {
        ranges.push_back({i > 0 ? cut.times[i - 1] : capture.start, i < cut.times.size() ? cut.times[i] : capture.end});
        stretches.push_back(launchesWithin(launches, ranges.back()));
    }
    const auto inner = std::span(stretches).subspan(1, stretches.size() - 2);
    const UsualStretch usual(rank, inner);
    const auto alike = std::size_t(std::ranges::count_if(inner, [&](auto stretch) { return usual.isLike(stretch); }));
    const bool keepsFirst = usual.isLike(stretches.front());
    const bool keepsLast = usual.isLike(stretches.back());
    const std::size_t covered =
        launches.size() - (keepsFirst ? 0 : stretches.front().size()) - (keepsLast ? 0 : stretches.back().size());
    if (alike * 3 < inner.size() * 2 || alike + (keepsFirst ? 1 : 0) + (keepsLast ? 1 : 0) < 2 ||
        covered * 2 < launches.size())
        return std::nullopt;

    Period period{cut.sign, {ranges.begin() + (keepsFirst ? 0 : 1), ranges.end() - (keepsLast ? 0 : 1)}};
    period.hasWholeEdges = (keepsFirst || stretches.front().empty()) && (keepsLast || stretches.back().empty());
    if (period.hasWholeEdges && stretches.front().empty())
        period.steps.front().start = capture.start;
    // A model's head follows its last layer, and is in no other stretch. The first may be a warm-up.
    const bool isForeignLater = std::ranges::any_of(std::span(stretches).subspan(2),
                                                    [&](auto stretch) { return usual.hasForeignComputation(stretch); });
    // Short stretches that the recording cuts into could be anything.
    const bool beginsCleanly =
        keepsFirst || stretches.front().empty() || usual.hasForeignComputation(stretches.front());
    const bool endsCleanly = keepsLast || stretches.back().size() * 4 <= usual.size() + 3;
    const bool isMpi = rank.hasWork() && !rank.hasDeviceWork() && rank.hasTypeWith(Trait::Meeting);
    period.mayBeLayers =
        cut.sign > Sign::Optimizer && !usual.holdsLayers() &&
        (period.steps.size() < fewestShortSteps || (!isMpi && (isForeignLater || !beginsCleanly || !endsCleanly)));
    return period;
}

std::optional<Period> bestPeriodOf(const Rank& rank, std::span<const LaunchTime> launches, TimeRange capture)
{
    std::vector<Period> periods;
    std::optional<std::vector<SliceId>> layers;
    for (const Cut& cut : cutsOf(rank, launches, capture)) {
        std::optional<Period> period = periodOf(rank, launches, capture, cut);
        if (!period || period->mayBeLayers)
            continue;
        if (!layers)
            layers = numberedLayersOf(rank, capture);
        if (!haveOneLayerEach(rank, *layers, cut.times))
            periods.push_back(std::move(*period));
    }
    if (periods.empty())
        return std::nullopt;
    // The shortest period, since a log that is written every tenth step repeats too. But a loader or an optimizer
    // overrules what happens for each microbatch or layer.
    const Sign clearest = std::ranges::min(periods, {}, &Period::sign).sign;
    std::size_t count = 0;
    const bool hasOptimizer = std::ranges::count(periods, Sign::Optimizer, &Period::sign) > 0;
    for (const Period& period : periods) {
        if (hasOptimizer ? period.sign == Sign::Optimizer : clearest != Sign::DataLoader || period.sign == clearest)
            count = std::max(count, period.steps.size());
    }
    std::erase_if(periods, [&](const Period& period) {
        return period.steps.size() + 1 < count || period.steps.size() > count + 1;
    });
    return std::ranges::min(periods, {},
                            [](const Period& period) { return std::pair(!period.hasWholeEdges, period.sign); });
}

} // namespace

StepMarks stepsOfPeriod(const Rank& rank, std::span<const LaunchTime> launches)
{
    StepMarks steps;
    for (const TimeRange capture : launches.empty() ? std::vector<TimeRange>() : rank.captureExtents()) {
        const std::optional<Period> period = bestPeriodOf(rank, launchesWithin(launches, capture), capture);
        if (!period || (!steps.marks.empty() && capture.start < steps.marks.back().range.end))
            continue;
        steps.source = std::string("a repeating sequence of work, cut at ") + signPhrases[std::size_t(period->sign)];
        steps.kind = StepSource::Period;
        steps.areCounted = true;
        for (const TimeRange range : period->steps)
            steps.marks.push_back({std::ssize(steps.marks), range});
    }
    return steps;
}

} // namespace traceloom
