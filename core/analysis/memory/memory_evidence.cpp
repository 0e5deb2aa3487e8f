#include "core/analysis/memory/memory_evidence.h"

namespace traceloom {
namespace {

// After the warm-up.
constexpr std::size_t fewestGrowingSteps = 2;
constexpr std::size_t fewestGrowingRepeats = 3;
constexpr std::size_t fewestStepsOfSteadyGrowth = 4;
constexpr double leastGrowthOfPeak = 0.002; // over all the steps
constexpr double leastTurnoverOfAStep = 4;  // the bytes that it frees, over those that it keeps

// By the text of the place.
using BytesByPlace = std::map<StringId, std::int64_t>;

void nameLargest(Evidence& evidence, const BytesByPlace& places, const MemoryHistory& history)
{
    for (const auto& [where, bytes] : places) {
        if (bytes > evidence.bytesThere) {
            evidence.where = history.texts[where];
            evidence.bytesThere = bytes;
        }
    }
}

// The state at the start of each step, and at the end of the last unless the recording ends within it.
std::vector<Moment> stepBorders(const Stretch& stretch, std::span<const Step> steps)
{
    std::vector<Moment> borders;
    for (const Step& step : steps)
        borders.push_back(stretch.device.momentAt(step.marked.start - 1));
    if (steps.size() > 1 && steps.back().marked.length() >= steps[steps.size() - 2].marked.length() / 10 * 9 &&
        stretch.device.refusals.empty())
        borders.push_back(stretch.device.momentAt(steps.back().marked.end));
    std::ranges::sort(borders);
    borders.erase(std::unique(borders.begin(), borders.end()), borders.end());
    std::erase_if(borders, [&](Moment border) { return border < stretch.first || border > stretch.last; });
    return borders;
}

// The first allocation of a call of the model comes again with each call. Code without modules has only what it keeps
// to go by.
SiteId markingSiteOf(const Stretch& stretch)
{
    std::vector<std::int64_t> kept(stretch.history.sites.size());
    for (const Allocation& allocation : stretch.device.allocations) {
        if (allocation.born <= stretch.first || allocation.born > stretch.last)
            continue;
        if (stretch.history.sites[allocation.site].module != 0)
            return allocation.site;
        kept[allocation.site] += allocation.freed > stretch.last && allocation.born > (stretch.first + stretch.last) / 2
                                     ? allocation.bytes
                                     : 0;
    }
    return SiteId(std::ranges::max_element(kept) - kept.begin());
}

// A site may allocate several times in a step, as in each layer. The long gaps then lie between the steps.
std::vector<Moment> repeatBorders(const Stretch& stretch)
{
    const SiteId site = markingSiteOf(stretch);
    std::vector<Moment> repeats;
    for (const Allocation& allocation : stretch.device.allocations) {
        if (site != 0 && allocation.site == site && allocation.born > stretch.first && allocation.born <= stretch.last)
            repeats.push_back(allocation.born - 1);
    }
    Moment longest = 0;
    for (std::size_t i = 1; i < repeats.size(); ++i)
        longest = std::max(longest, repeats[i] - repeats[i - 1]);
    std::vector<Moment> borders;
    for (std::size_t i = 0; i < repeats.size(); ++i) {
        if (i == 0 || repeats[i] - repeats[i - 1] > longest / 2)
            borders.push_back(repeats[i]);
    }
    return borders;
}

// The first steps make the optimizer's state and the libraries' workspaces.
std::span<const Moment> afterWarmUp(std::span<const Moment> borders)
{
    return borders.subspan(std::max<std::size_t>(borders.size() / 4, 1));
}

// Layers repeat too, and so does the loading of weights. A step leaves the model or, where there is none, frees most
// of what it allocates.
bool areOfSteps(const Stretch& stretch, std::span<const Moment> borders)
{
    std::vector<char> leavesModel(borders.size() + 1);
    bool hasModel = false;
    double freed = 0;
    for (const Allocation& allocation : stretch.device.allocations) {
        if (allocation.born <= borders.front() || allocation.born > borders.back())
            continue;
        if (stretch.history.sites[allocation.site].module != 0)
            hasModel = true;
        else
            leavesModel[std::size_t(std::ranges::lower_bound(borders, allocation.born) - borders.begin())] = 1;
        freed += allocation.freed <= borders.back() ? double(allocation.bytes) : 0;
    }
    const auto kept = double(stretch.device.allocated[borders.back()] - stretch.device.allocated[borders.front()]);
    return hasModel ? std::ranges::count(leavesModel, 1) == std::ssize(borders) - 1
                    : freed >= leastTurnoverOfAStep * kept;
}

// The lowest border in each of a few equal stretches, as its position. Gradient accumulation and batches of different
// lengths lift some borders, and a leak lifts all.
std::vector<std::size_t> floorsOf(const DeviceHistory& device, std::span<const Moment> borders)
{
    const std::size_t count = borders.size() < 6 ? borders.size() : std::min<std::size_t>(borders.size() / 2, 4);
    std::vector<std::size_t> floors;
    for (std::size_t i = 0; i < count; ++i) {
        const auto part = borders.first(borders.size() * (i + 1) / count).subspan(borders.size() * i / count);
        const auto lowest = std::ranges::min_element(part, {}, [&](Moment border) { return device.allocated[border]; });
        floors.push_back(std::size_t(&*lowest - borders.data()));
    }
    return floors;
}

struct Gain {
    std::int64_t bytes = 0;
    std::int64_t allocations = 0;
    bool outlivesSteps = false; // unlike gradients, which only seem new where the old ones precede the recording
};

std::pair<StringId, Gain> largestGain(const Stretch& stretch, Moment from, Moment to)
{
    std::map<StringId, Gain> gains{{0, {}}};
    for (const Allocation& allocation : stretch.device.allocations) {
        if (const int change = int(allocation.isAliveAt(to)) - int(allocation.isAliveAt(from))) {
            Gain& gain = gains[stretch.history.sites[allocation.site].where];
            gain.bytes += change * allocation.bytes;
            gain.allocations += change;
            gain.outlivesSteps |= change > 0 && allocation.born <= from + (to - from) / 2;
        }
    }
    return *std::ranges::max_element(gains, {}, [](const auto& entry) {
        return std::pair(entry.second.outlivesSteps && entry.second.bytes > 0, entry.second.bytes);
    });
}

std::optional<Evidence> growthBetween(const Stretch& stretch, std::span<const Moment> borders)
{
    const std::vector<std::int64_t>& levels = stretch.device.allocated;
    const std::vector<std::size_t> floors = floorsOf(stretch.device, borders);
    const auto riseFrom = [&](std::size_t from, std::size_t to) { return levels[borders[to]] - levels[borders[from]]; };
    const std::int64_t grown = riseFrom(floors.front(), floors.back());
    if (grown <= 0 || double(grown) < leastGrowthOfPeak * double(std::ranges::max(levels)))
        return std::nullopt;
    // One jump is no growth.
    for (std::size_t i = 1; i < floors.size(); ++i) {
        if (riseFrom(floors[i - 1], floors[i]) <= grown / (4 * std::ssize(floors)))
            return std::nullopt;
    }
    // A few batches may each be larger than the one before, but then there are no more tensors.
    const auto [where, gain] = largestGain(stretch, borders[floors.front()], borders[floors.back()]);
    const bool isSteady = borders.size() > fewestStepsOfSteadyGrowth &&
                          std::ranges::adjacent_find(borders, std::greater_equal(),
                                                     [&](Moment own) { return levels[own]; }) == borders.end();
    if (gain.allocations < 2 && !isSteady)
        return std::nullopt;
    const auto steps = std::int64_t(floors.back() - floors.front());
    return Evidence{grown / steps, std::string(gain.bytes > 0 ? stretch.history.texts[where] : ""), gain.bytes / steps,
                    std::ssize(borders) - 1, stretch.device.times[borders.back()]};
}

} // namespace

std::optional<Evidence> growthIn(const Stretch& stretch, std::span<const Step> steps)
{
    if (const std::vector<Moment> borders = stepBorders(stretch, steps); borders.size() >= fewestGrowingSteps + 2)
        return growthBetween(stretch, afterWarmUp(borders));
    // A snapshot may be far longer than the few steps that a profiler has marked in it.
    const DeviceHistory& device = stretch.device;
    if (!steps.empty() && device.momentAt(steps.back().marked.end) >
                              device.momentAt(steps.front().marked.start) + device.lastMoment() / 2)
        return std::nullopt;
    const std::vector<Moment> repeats = repeatBorders(stretch);
    if (repeats.size() < fewestGrowingRepeats + 2)
        return std::nullopt;
    // The microbatches of a pipeline pile up too, but the backward pass frees them.
    const std::span<const Moment> borders = afterWarmUp(repeats);
    const std::int64_t start = device.allocated[borders.front()];
    const bool isKept = *std::min_element(device.allocated.begin() + borders.back(), device.allocated.end()) - start >
                        (device.allocated[borders.back()] - start) / 8;
    return isKept && areOfSteps(stretch, borders) ? growthBetween(stretch, borders) : std::nullopt;
}

std::optional<Evidence> needlessGrowthIn(const Stretch& stretch)
{
    const DeviceHistory& device = stretch.device;
    Evidence growth;
    BytesByPlace places;
    for (const Allocation& allocation : device.reserved.empty() ? std::span<const Allocation>() : device.allocations) {
        const Moment born = allocation.born;
        if (born <= stretch.first || born > stretch.last)
            continue;
        // A trace tells of the new segment with the allocation, and a snapshot just before it.
        const bool followsSegment = born > 1 && device.allocated[born - 1] == device.allocated[born - 2];
        const Moment before = born - (followsSegment ? 2 : 1);
        const std::int64_t added = device.reserved[born] - device.reserved[before];
        if (added <= 0 || device.reserved[before] - device.allocated[before] < allocation.bytes ||
            added > mostBytesEverAllocated - growth.bytes)
            continue;
        growth = {.bytes = growth.bytes + added, .count = growth.count + 1, .time = device.times[born]};
        places[stretch.history.sites[allocation.site].where] += added;
    }
    nameLargest(growth, places, stretch.history);
    return growth.count > 0 ? std::optional(growth) : std::nullopt;
}

std::optional<Evidence> trappedAtEndOf(const Stretch& stretch)
{
    const TrappedMemory& trapped = stretch.device.trappedAtEnd;
    if (trapped.bytes == 0 || stretch.last != stretch.device.lastMoment())
        return std::nullopt;
    return Evidence{
        .bytes = trapped.bytes, .where = stretch.whereOf(trapped.site), .time = stretch.device.times.back()};
}

std::optional<RefusedRequest> lastRefusalIn(const MemoryHistory& history, const DeviceHistory& device,
                                            std::span<const std::pair<Moment, Moment>> moments)
{
    const Refusal* last = nullptr;
    std::int64_t count = 0;
    for (const Refusal& refusal : device.refusals) {
        const auto within = std::ranges::lower_bound(moments, refusal.moment, {}, &std::pair<Moment, Moment>::second);
        if (within != moments.end() && within->first < refusal.moment) {
            last = &refusal;
            ++count;
        }
    }
    if (last == nullptr)
        return std::nullopt;
    RefusedRequest refused{.request = {.bytes = last->bytes,
                                       .where = Stretch{history, device}.whereOf(last->site),
                                       .count = count,
                                       .time = device.times[last->moment]},
                           .allocated = device.allocated[last->moment],
                           .freeOnDevice = last->freeOnDevice};
    if (!device.reserved.empty())
        refused.reserved = device.reserved[last->moment];
    // Blocks that are alive at the end have their stacks even if the history has lost their allocation.
    BytesByPlace places;
    refused.unexplainedBytes = refused.allocated;
    for (const Allocation& allocation : device.allocations) {
        if (const StringId where = history.sites[allocation.site].where;
            where != 0 && allocation.isAliveAt(last->moment)) {
            places[where] += allocation.bytes;
            refused.unexplainedBytes -= allocation.bytes;
        }
    }
    nameLargest(refused.largest, places, history);
    refused.wasLast =
        std::ranges::none_of(device.allocations, [&](const Allocation& own) { return own.born > last->moment; });
    return refused;
}

} // namespace traceloom
