#pragma once

#include "core/layout/lane.h"
#include "core/layout/viewport.h"
#include "core/structure/calls/collectives.h"
#include "widgets/theme/theme.h"

namespace traceloom {

// The part of a slice that is on screen, in pixels, if it is wide enough to carry a label.
struct WideSlice {
    int left = 0;
    int right = 0;
    TypeId type = 0;
};

// The strength, of 256, that a barely busy pixel gets. It gains `perPixel` for itself and for each idle pixel before
// it, so a lone slice is seen, and many together overstate a stretch by no more than that.
struct LeastInk {
    unsigned perPixel = 16;
    unsigned most = 144;
};

struct LaneInk {
    std::span<const QRgb> colors; // by type
    QRgb background = 0;
    LeastInk least;
    std::span<const Arrival> arrivals;
    QRgb waiting = 0; // for the part of a call before its last member starts
};

inline bool holdsInstants(const Rank& rank, const Lane& lane)
{
    return !lane.slices().empty() && rank.role(lane.slices().front()) == Role::Instant;
}

// Turns a lane into one scanline. A pixel takes the colour of what is busiest in it, as strongly as it is busy.
class LaneRaster {
public:
    // `viewport` is on the rank's clock and spans `pixels`, which show through as far as the lane is idle.
    // Returns the slices that have room for a label.
    const std::vector<WideSlice>& draw(const Rank& rank, const Lane& lane, const Viewport& viewport, const LaneInk& ink,
                                       qreal scale, std::span<QRgb> pixels);

private:
    struct Coverage {
        float busy = 0;
        std::uint64_t heaviest = 0; // the bits of its weight, then its type
    };

    void cover(double left, double right, double busy, TypeId type);
    void fillSlice(double left, double right, double waitEnd, TypeId type, const LaneInk& ink, qreal scale,
                   std::span<QRgb> pixels);
    void shadeCoveredPixels(const LaneInk& ink, std::span<QRgb> pixels);

    std::vector<Coverage> m_coverage; // all zero between draws
    int m_width = 0;
    int m_firstCovered = 0;
    int m_endCovered = 0;
    int m_filledUpTo = 0;
    std::vector<std::pair<int, int>> m_filled; // from and to
    std::vector<WideSlice> m_wide;
};

} // namespace traceloom
