#include "widgets/timeline/painting/lane_raster.h"

#include <bit>

namespace traceloom {
namespace {

// In units of layout.
constexpr double narrowestSolidSlice = 3;
constexpr double narrowestSeparatedSlice = 8;
constexpr double narrowestLabelledSlice = 24;
constexpr double instantWidth = 2;
constexpr double widestCluster = 2;

// Few shades, so that neighbouring pixels join into one rectangle in a vector file.
constexpr unsigned shadeCount = 16;

} // namespace

[[gnu::always_inline]] inline void LaneRaster::cover(double left, double right, double busy, TypeId type)
{
    if (right < 0 || left >= m_width)
        return;
    const auto add = [&](int x, float amount) {
        Coverage& pixel = m_coverage[std::size_t(x)];
        pixel.busy += amount;
        // As one integer, weight and type take the maximum without a branch that could not be predicted.
        pixel.heaviest = std::max(pixel.heaviest, std::uint64_t(std::bit_cast<std::uint32_t>(amount)) << 32 | type);
    };
    constexpr float least = 1e-6F; // so that a slice of no length is seen too
    const int first = std::max(int(left), 0);
    const int last = std::min(int(right), m_width - 1);
    m_firstCovered = std::min(m_firstCovered, first);
    m_endCovered = std::max(m_endCovered, last + 1);
    const auto density = (float(busy) + least) / (float(right - left) + least);
    add(first, density * (float(std::min<double>(right, first + 1) - std::max<double>(left, first)) + least));
    for (int x = first + 1; x < last; ++x)
        add(x, density);
    add(last, density * float(std::min(right - last, 1.0)) * float(last > first));
}

void LaneRaster::fillSlice(double left, double right, double waitEnd, TypeId type, const LaneInk& ink, qreal scale,
                           std::span<QRgb> pixels)
{
    // Streams overlap on a summary lane. The earlier slice keeps the place, and its label stays whole.
    const int from = std::max(int(std::clamp(left + 0.5, 0.0, double(m_width))), m_filledUpTo);
    const int to = int(std::clamp(right + 0.5, 0.0, double(m_width)));
    if (to <= from)
        return;
    std::fill(pixels.begin() + from, pixels.begin() + to, ink.colors[type]);
    // A sliver of transfer stays, however short it is.
    const int transfer =
        std::min(int(std::clamp(waitEnd + 0.5, 0.0, double(m_width))), right <= m_width ? to - int(3 * scale) : to);
    if (transfer > from)
        std::fill(pixels.begin() + from, pixels.begin() + transfer, ink.waiting);
    if (right <= m_width && to - from >= narrowestSeparatedSlice * scale)
        pixels[std::size_t(to - 1)] = mixColors(ink.background, ink.colors[type], 128);
    m_filledUpTo = to;
    m_filled.emplace_back(from, to);
    if (to - from >= narrowestLabelledSlice * scale)
        m_wide.push_back({from, to, type});
}

void LaneRaster::shadeCoveredPixels(const LaneInk& ink, std::span<QRgb> pixels)
{
    auto filled = m_filled.begin();
    int lastBusy = -1;
    for (int x = m_firstCovered; x < m_endCovered; ++x) {
        const Coverage pixel = std::exchange(m_coverage[std::size_t(x)], {});
        if (pixel.busy == 0)
            continue;
        for (; filled != m_filled.end() && filled->second <= x; ++filled)
            lastBusy = std::max(lastBusy, filled->second - 1);
        if (filled != m_filled.end() && filled->first <= x)
            continue;
        const auto shade = unsigned(std::min(pixel.busy, 1.0F) * (2 * shadeCount) + 1) / 2 * (256 / shadeCount);
        const unsigned least = std::min(ink.least.perPixel * unsigned(x - std::exchange(lastBusy, x)), ink.least.most);
        QRgb& own = pixels[std::size_t(x)];
        own = mixColors(own != 0 ? own : ink.background, ink.colors[TypeId(pixel.heaviest)], std::max(shade, least));
    }
}

const std::vector<WideSlice>& LaneRaster::draw(const Rank& rank, const Lane& lane, const Viewport& viewport,
                                               const LaneInk& ink, qreal scale, std::span<QRgb> pixels)
{
    m_width = int(pixels.size());
    m_coverage.resize(std::max(m_coverage.size(), pixels.size()));
    m_firstCovered = m_width;
    m_endCovered = m_filledUpTo = 0;
    m_filled.clear();
    m_wide.clear();
    if (lane.slices().empty())
        return m_wide;

    const double pixelsPerNano = m_width / viewport.span;
    const auto xOf = [&](Nanos time) { return (double(time - viewport.start) - viewport.fraction) * pixelsPerNano; };
    const bool isOfInstants = holdsInstants(rank, lane);
    const auto add = [&](TimeRange range, double busy, TypeId type, SliceId slice) {
        const double left = xOf(range.start);
        const double right = xOf(range.end);
        if (isOfInstants) {
            const double half = instantWidth * scale / 2;
            cover(std::round(left - half), std::round(left - half) + 2 * half, 2 * half, type);
        } else if (slice != noSlice && right - left >= narrowestSolidSlice * scale) {
            const Arrival* arrival =
                rank.types[type].shownClass() == WorkClass::Communication ? arrivalIn(ink.arrivals, slice) : nullptr;
            fillSlice(left, right, arrival != nullptr ? xOf(range.start + arrival->waitedInSlice()) : left, type, ink,
                      scale, pixels);
        } else {
            cover(left, right, busy * pixelsPerNano, type);
        }
    };
    // Time in which two streams of a summary lane run counts once.
    Nanos coveredUntil = std::numeric_limits<Nanos>::min();
    const auto addSlice = [&](SliceId slice, TimeRange range, TypeId type) {
        add(range, double(range.end - std::clamp(coveredUntil, range.start, range.end)), type, slice);
        coveredUntil = std::max(coveredUntil, range.end);
    };
    lane.visit(rank, viewport.range(), Nanos(widestCluster * scale / pixelsPerNano), addSlice,
               [&](const Cluster& cluster) { add(cluster.range, cluster.busy, cluster.type(), noSlice); });
    shadeCoveredPixels(ink, pixels);
    return m_wide;
}

} // namespace traceloom
