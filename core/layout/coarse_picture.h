#pragma once

#include "core/model/rank.h"

#include <functional>

namespace traceloom {

// How busy a rank is in equal buckets of its extent. It is drawn, and no number is taken from it.
struct CoarsePicture {
    static constexpr std::size_t bucketCount = 2048;
    static constexpr unsigned fullLevel = 7;
    // A cell holds one level for each, in three bits at this place. Only a job can tell the last.
    enum Channel : std::uint8_t { Computation = 0, Copies = 3, Communication = 6, Waiting = 9 };

    TimeRange extent; // on the rank's clock
    std::vector<std::uint16_t> cells;

    static constexpr unsigned levelIn(unsigned cell, Channel channel) { return cell >> channel & fullLevel; }
    double bucketLength() const { return double(std::max<Nanos>(extent.length(), 1)) / bucketCount; }
    // Of one that was stored.
    bool isSound() const { return cells.size() == bucketCount && std::ranges::max(cells) < 1 << Waiting; }
    // `ranges` are by start, and may overlap. Anything at all shows.
    void add(Channel channel, std::span<const TimeRange> ranges);
};

// Of all its slices, or of those that are shown.
CoarsePicture coarsePictureOf(const Rank& rank, const std::function<bool(SliceId)>& isShown = {});

} // namespace traceloom
