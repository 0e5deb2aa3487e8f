#include "core/layout/coarse_picture.h"

#include "core/layout/lane_layout.h"

#include <cmath>

namespace traceloom {

void CoarsePicture::add(Channel channel, std::span<const TimeRange> ranges)
{
    cells.resize(bucketCount);
    std::vector<float> shares(bucketCount);
    const double bucket = bucketLength();
    Nanos covered = extent.start;
    for (const TimeRange range : ranges) {
        if (range.start < covered && range.end <= covered)
            continue;
        const double from =
            std::min(double(std::max(range.start, covered) - extent.start) / bucket, bucketCount - 1e-3);
        const double to = std::clamp(double(range.end - extent.start) / bucket, from + 1e-6, double(bucketCount));
        for (auto i = std::size_t(from); double(i) < to; ++i)
            shares[i] += float(std::min(to, double(i + 1)) - std::max(from, double(i)));
        covered = std::max(covered, range.end);
    }
    for (std::size_t i = 0; i < bucketCount; ++i) {
        if (shares[i] > 0)
            cells[i] |=
                std::uint16_t(std::clamp(unsigned(std::lround(shares[i] * fullLevel)), 1U, fullLevel) << channel);
    }
}

CoarsePicture coarsePictureOf(const Rank& rank, const std::function<bool(SliceId)>& isShown)
{
    const std::array<std::vector<SliceId>, 2> lanes = summarySlices(rank);
    std::array<std::vector<TimeRange>, 3> ranges;
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        for (const SliceId slice : lanes[lane]) {
            if (!isShown || isShown(slice))
                ranges[lane == 1 && rank.typeOf(slice).workClass == WorkClass::Memory ? 2 : lane].push_back(
                    rank.range(slice));
        }
    }
    CoarsePicture picture{rank.extent};
    picture.add(CoarsePicture::Computation, ranges[0]);
    picture.add(CoarsePicture::Communication, ranges[1]);
    picture.add(CoarsePicture::Copies, ranges[2]);
    return picture;
}

} // namespace traceloom
