#pragma once

#include "core/layout/coarse_picture.h"
#include "core/layout/viewport.h"
#include "widgets/theme/theme.h"

#include <span>

namespace traceloom {

// Turns a rank's coarse picture into one scanline. A pixel is as strong as its buckets are busy.
class CoarseRaster {
public:
    enum class Part : std::uint8_t { FirstLane, SecondLane, All };

    explicit CoarseRaster(const Theme& theme);

    // `viewport` is on the rank's clock and spans `pixels`. Where nothing runs, they get `idle`. `waits` may be null.
    void draw(const CoarsePicture& picture, const CoarsePicture* waits, const Viewport& viewport, Part part,
              bool isDimmed, QRgb idle, std::span<QRgb> pixels);

private:
    QRgb m_surface;
    std::array<std::vector<QRgb>, 2> m_colors; // the usual and the dimmed, by cell
};

// Whether its buckets are so wide on screen that the slices would show more.
bool isTooCoarse(const CoarsePicture& picture, double nanosPerUnit);

} // namespace traceloom
