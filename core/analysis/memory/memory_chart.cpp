#include "core/analysis/memory/memory_chart.h"

#include "core/analysis/memory/gpu_memory.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include <unordered_map>

namespace traceloom {
namespace {

constexpr Nanos sliverCount = 800;
constexpr std::size_t mostRefusalsMarked = 50;
constexpr std::array bandSwatches{Swatch::Counter,  Swatch::Annotation, Swatch::Forward,
                                  Swatch::ApiCall,  Swatch::Operator,   Swatch::CommunicationAndMemory,
                                  Swatch::Embedding};
// A thinner band would take more room in the legend than in the chart.
constexpr double leastShareOfABand = 0.02;
constexpr std::size_t longestBandLabel = 28;

struct Grouping {
    const char* column;
    StringId AllocationSite::*text;
    const char* whenUnknown;
};

Grouping groupingOf(const Parameters& parameters)
{
    const std::string_view by = parameters.text(memoryBy);
    return by == "module" ? Grouping{"module", &AllocationSite::module, "In no module"}
           : by == "name" ? Grouping{"name", &AllocationSite::name, "No name recorded"}
                          : Grouping{"where", &AllocationSite::where, "No stack recorded"};
}

// Of the moments in one sliver of time, the highest and the last are kept, so that no spike is lost.
std::vector<Moment> drawnMoments(const ViewedMemory& viewed, TimeRange span)
{
    const DeviceHistory& device = *viewed.device;
    const Nanos sliver = span.length() / sliverCount + 1;
    const Moment last = viewed.moments.back().second;
    std::vector<Moment> moments{viewed.moments.front().first, viewed.peak, viewed.moment};
    for (Moment first = moments.front() + 1; first <= last;) {
        const Moment end = std::min(device.momentAt(device.times[first] + sliver - 1), last) + 1;
        const auto levels = device.allocated.begin();
        moments.push_back(Moment(std::max_element(levels + first, levels + end) - levels));
        moments.push_back(end - 1);
        first = end;
    }
    std::ranges::sort(moments);
    moments.erase(std::unique(moments.begin(), moments.end()), moments.end());
    return moments;
}

class BandMaker {
public:
    BandMaker(const ViewedMemory& viewed, Grouping grouping)
        : m_viewed(viewed), m_device(*viewed.device), m_sites(viewed.history->sites), m_grouping(grouping)
    {
        chooseGroups();
    }

    // What came before the recording, then the groups, then the rest.
    std::vector<Series> series() const
    {
        if (!m_device.tellsAllocations)
            return {{"Allocated", Swatch::Counter}};
        std::vector<std::string_view> names;
        std::vector<std::string> labels;
        for (const StringId group : m_groups) {
            names.push_back(m_viewed.history->texts[group]);
            std::string& label = labels.emplace_back(group != 0 ? codeLabel(names.back()) : m_grouping.whenUnknown);
            if (label.size() > longestBandLabel && isPythonFrameName(label))
                label.resize(label.find(": "));
        }
        tellApart(names, labels);
        // The filters of the first and the last agree with no other.
        std::vector<Series> all{
            {"Before the recording", Swatch::Idle, {{m_grouping.column, std::string(beforeRecordingName)}}}};
        for (std::size_t i = 0; i < m_groups.size(); ++i)
            all.push_back({labels[i],
                           bandSwatches[i],
                           {{m_grouping.column, std::string(names[i].empty() ? unknownCode : names[i])}}});
        all.push_back({"Other", Swatch::OtherHost, {{m_grouping.column, std::string(otherCode)}}});
        return all;
    }

    std::vector<std::vector<double>> valuesAt(std::span<const Moment> moments) const
    {
        const std::size_t count = m_device.tellsAllocations ? m_groups.size() + 2 : 1;
        std::vector<std::size_t> seriesOfSite;
        seriesOfSite.reserve(m_sites.size());
        for (const AllocationSite& site : m_sites)
            seriesOfSite.push_back(1 +
                                   std::size_t(std::ranges::find(m_groups, site.*m_grouping.text) - m_groups.begin()));
        // For each moment, the first drawn one that is not before it.
        std::vector<std::uint16_t> pointOf;
        pointOf.reserve(moments.back() + 1);
        for (std::size_t point = 0; point < moments.size(); ++point)
            pointOf.resize(moments[point] + 1, std::uint16_t(point));
        std::vector<std::int64_t> changes(moments.size() * count);
        for (const Allocation& allocation : m_device.allocations) {
            if (count == 1 || m_device.precedesRecording(allocation) || allocation.born >= pointOf.size())
                continue;
            changes[pointOf[allocation.born] * count + seriesOfSite[allocation.site]] += allocation.bytes;
            if (allocation.freed < pointOf.size())
                changes[pointOf[allocation.freed] * count + seriesOfSite[allocation.site]] -= allocation.bytes;
        }
        std::vector<std::vector<double>> values;
        std::vector<std::int64_t> levels(count);
        for (std::size_t point = 0; point < moments.size(); ++point) {
            levels.front() = m_device.allocated[moments[point]];
            for (std::size_t series = 1; series < count; ++series)
                levels.front() -= levels[series] += changes[point * count + series];
            values.emplace_back(levels.begin(), levels.end());
        }
        return values;
    }

private:
    struct Weight {
        double atPeak = 0;
        double area = 0; // bytes times the events that they live through
        double bytes = 0;
    };

    // Those that hold most at the peak or over time. The longest lived lie at the bottom, and so stay level.
    void chooseGroups()
    {
        const Moment first = m_viewed.moments.front().first;
        const Moment end = m_viewed.moments.back().second + 1;
        std::vector<Weight> bySite(m_sites.size());
        for (const Allocation& allocation : m_device.allocations) {
            if (m_device.precedesRecording(allocation) || allocation.born >= end || allocation.freed <= first)
                continue;
            Weight& weight = bySite[allocation.site];
            weight.atPeak += allocation.isAliveAt(m_viewed.peak) ? double(allocation.bytes) : 0;
            weight.area +=
                double(allocation.bytes) * (std::min(allocation.freed, end) - std::max(allocation.born, first));
            weight.bytes += double(allocation.bytes);
        }
        std::unordered_map<StringId, Weight> byGroup;
        for (SiteId site = 0; site < bySite.size(); ++site) {
            if (const Weight& own = bySite[site]; own.bytes > 0) {
                Weight& sum = byGroup[m_sites[site].*m_grouping.text];
                sum = {sum.atPeak + own.atPeak, sum.area + own.area, sum.bytes + own.bytes};
            }
        }
        const auto sizeOf = [&](const Weight& weight) { return weight.atPeak + weight.area / (end - first); };
        double all = 0;
        for (const auto& entry : byGroup)
            all += sizeOf(entry.second);
        for (const auto& [group, weight] : byGroup) {
            if (sizeOf(weight) >= leastShareOfABand * all)
                m_groups.push_back(group);
        }
        std::ranges::sort(m_groups, {}, [&](StringId group) { return std::pair(-sizeOf(byGroup[group]), group); });
        m_groups.resize(std::min(m_groups.size(), bandSwatches.size()));
        std::ranges::stable_sort(m_groups, {},
                                 [&](StringId group) { return -byGroup[group].area / byGroup[group].bytes; });
    }

    const ViewedMemory& m_viewed;
    const DeviceHistory& m_device;
    const std::vector<AllocationSite>& m_sites;
    Grouping m_grouping;
    std::vector<StringId> m_groups;
};

void addMarks(Areas& chart, const ViewedMemory& viewed, const Job& job)
{
    const DeviceHistory& device = *viewed.device;
    // Beside a longer history, the traces cover only a part of the chart.
    if (viewed.source != job.findRank(viewed.source->number) && viewed.hasTimes())
        chart.marks = {{0, "Trace begins"}, {job.extent.length(), "Trace ends"}};
    std::erase_if(chart.marks, [&](const AreaMark& mark) {
        return mark.time <= chart.times.front() || mark.time >= chart.times.back();
    });
    for (auto refusal = device.refusals.rbegin();
         refusal != device.refusals.rend() && chart.marks.size() < mostRefusalsMarked; ++refusal) {
        if (refusal->moment > viewed.moments.front().first && refusal->moment <= viewed.moments.back().second)
            chart.marks.push_back({viewed.sinceJobStart(device.times[refusal->moment]),
                                   "Refused: " + formatBytes(double(refusal->bytes)), true});
    }
}

} // namespace

Areas memoryChartOf(const ViewedMemory& viewed, const Job& job, const Parameters& parameters)
{
    const DeviceHistory& device = *viewed.device;
    TimeRange span{device.times.front(), std::max(device.times.back(), viewed.source->data->extent.end)};
    if (viewed.window.times)
        span = span.clipped({viewed.window.times->front().start, viewed.window.times->back().end});
    span.end = std::max(span.start, span.end);
    std::vector<Moment> moments = drawnMoments(viewed, span);
    const BandMaker bands(viewed, groupingOf(parameters));

    Areas chart{.title = gpuTitle(viewed.gpu()),
                .series = bands.series(),
                .values = bands.valuesAt(moments),
                .peak = std::size_t(std::ranges::find(moments, viewed.peak) - moments.begin()),
                .peakFilter = filterOfGpu(viewed.gpu()),
                .lineName = "Reserved",
                .momentFilter = filterOfGpu(viewed.gpu()),
                .countsEvents = !viewed.hasTimes()};
    chart.peakFilter.set("at", std::string("peak"));
    for (const Moment moment : moments)
        chart.times.push_back(viewed.sinceJobStart(std::clamp(device.times[moment], span.start, span.end)));
    // The last level holds until the end.
    moments.push_back(moments.back());
    chart.times.push_back(viewed.sinceJobStart(span.end));
    chart.values.push_back(chart.values.back());
    for (const Moment moment : device.reserved.empty() ? std::span<const Moment>() : moments)
        chart.line.push_back(double(device.reserved[moment]));
    if (viewed.moment != viewed.peak)
        chart.cursor = viewed.sinceJobStart(std::clamp(viewed.time, span.start, span.end));
    addMarks(chart, viewed, job);
    return chart;
}

RowFilter filterOfGpu(const GpuChoice& gpu)
{
    return {{"rank", cellOf(gpu.rank)}, {"device", cellOf(gpu.device)}};
}

std::optional<GpuChoice> gpuOfFilter(const RowFilter& filter)
{
    const std::optional<std::int64_t> rank = filter.number("rank");
    const std::optional<std::int64_t> device = filter.number("device");
    return rank ? std::optional(GpuChoice{int(*rank), device ? std::optional(int(*device)) : std::nullopt})
                : std::nullopt;
}

} // namespace traceloom
