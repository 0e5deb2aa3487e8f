#include "widgets/timeline/painting/lane_raster.h"

#include <bit>

namespace traceloom {
namespace {

// In units of layout.
constexpr double narrowestSolidSlice = 3;
constexpr double narrowestLabelledSlice = 24;
constexpr double instantWidth = 3;
constexpr double widestCluster = 2;

// Few shades, so that neighbouring pixels join into one rectangle in a vector file.
constexpr unsigned shadeCount = 6;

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
    if (right <= m_width && to - from > 2)
        pixels[std::size_t(to - 1)] = mixColors(ink.background, ink.colors[type], 96);
    m_filledUpTo = to;
    if (to - from >= narrowestLabelledSlice * scale)
        m_wide.push_back({from, to, type});
}

void LaneRaster::shadeCoveredPixels(const LaneInk& ink, std::span<QRgb> pixels)
{
    auto wide = m_wide.begin();
    for (int x = m_firstCovered; x < m_endCovered; ++x) {
        const Coverage pixel = std::exchange(m_coverage[std::size_t(x)], {});
        while (wide != m_wide.end() && wide->right <= x)
            ++wide;
        if (pixel.busy == 0 || (wide != m_wide.end() && x > wide->left && x < wide->right - 1))
            continue;
        const auto shade = unsigned(std::min(pixel.busy, 1.0F) * (shadeCount - 0.01F));
        pixels[std::size_t(x)] = mixColors(ink.background, ink.colors[TypeId(pixel.heaviest)],
                                           ink.faintest + (256 - ink.faintest) * shade / (shadeCount - 1));
    }
}

const std::vector<WideSlice>& LaneRaster::draw(const Rank& rank, const Lane& lane, const Viewport& viewport,
                                               const LaneInk& ink, qreal scale, std::span<QRgb> pixels)
{
    m_width = int(pixels.size());
    m_coverage.resize(std::max(m_coverage.size(), pixels.size()));
    m_firstCovered = m_width;
    m_endCovered = m_filledUpTo = 0;
    m_wide.clear();
    if (lane.slices().empty())
        return m_wide;

    const double pixelsPerNano = m_width / viewport.span;
    const auto xOf = [&](Nanos time) { return (double(time - viewport.start) - viewport.fraction) * pixelsPerNano; };
    const bool holdsInstants = rank.role(lane.slices().front()) == Role::Instant;
    const auto add = [&](TimeRange range, double busy, TypeId type, SliceId slice) {
        const double left = xOf(range.start);
        const double right = xOf(range.end);
        if (holdsInstants) {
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
    lane.visit(
        rank, viewport.range(), Nanos(widestCluster * scale / pixelsPerNano),
        [&](SliceId slice, TimeRange range, TypeId type) { add(range, double(range.length()), type, slice); },
        [&](const Cluster& cluster) { add(cluster.range, cluster.busy, cluster.type(), noSlice); });
    shadeCoveredPixels(ink, pixels);
    return m_wide;
}

} // namespace traceloom
