#include "core/analysis/highlight/activity.h"

#include "core/layout/rank_layout.h"

namespace traceloom {
namespace {

std::vector<float> busyShares(const JobRank& entry, const Lane& lane, TimeRange extent, bool countsCopies)
{
    std::vector<float> shares(Activity::bucketCount);
    const double bucket = double(std::max<Nanos>(extent.length(), 1)) / Activity::bucketCount;
    const TimeRange local = entry.toOwn(extent);
    const auto spread = [&](TimeRange range, double busy, TypeId type) {
        if (!countsCopies && entry.data->types[type].workClass == WorkClass::Memory)
            return;
        constexpr double last = Activity::bucketCount - 1e-3;
        const double from = std::clamp(double(range.start - local.start) / bucket, 0.0, last);
        const double to = std::clamp(double(range.end - local.start) / bucket, from + 1e-6, last + 1e-4);
        const double density = range.length() > 0 ? busy / double(range.length()) : 1;
        for (auto i = std::size_t(from); double(i) < to; ++i)
            shares[i] += float(density * (std::min(to, double(i + 1)) - std::max(from, double(i))));
    };
    const Rank& rank = *entry.data;
    lane.visit(
        rank, local, Nanos(bucket),
        [&](SliceId, TimeRange range, TypeId type) { spread(range, double(range.length()), type); },
        [&](const Cluster& cluster) { spread(cluster.range, cluster.busy, cluster.type()); });
    return shares;
}

std::vector<float> coarseShares(const JobRank& entry, const CoarsePicture& picture, CoarsePicture::Channel channel,
                                TimeRange extent)
{
    std::vector<float> shares(Activity::bucketCount);
    const TimeRange local = entry.toOwn(extent);
    const double first = double(local.start - picture.extent.start) / picture.bucketLength();
    const double stride = double(local.length()) / Activity::bucketCount / picture.bucketLength();
    for (std::size_t i = 0; i < shares.size(); ++i) {
        if (const double cell = first + stride * (double(i) + 0.5); cell >= 0 && cell < CoarsePicture::bucketCount)
            shares[i] =
                float(CoarsePicture::levelIn(picture.cells[std::size_t(cell)], channel)) / CoarsePicture::fullLevel;
    }
    return shares;
}

// However short a match is, it shows.
std::vector<float> coarseMatches(const JobRank& entry, const CoarsePicture& picture, TimeRange extent)
{
    std::vector<float> shares = coarseShares(entry, picture, CoarsePicture::Computation, extent);
    const TimeRange local = entry.toOwn(extent);
    for (std::size_t cell = 0; cell < picture.cells.size(); ++cell) {
        const double since = double(picture.extent.start - local.start) + (double(cell) + 0.5) * picture.bucketLength();
        const double bucket = since / double(std::max<Nanos>(local.length(), 1)) * Activity::bucketCount;
        if (picture.cells[cell] != 0)
            shares[std::size_t(std::clamp(bucket, 0.0, Activity::bucketCount - 1.0))] = 1;
    }
    return shares;
}

} // namespace

Activity activityOf(const Job& job, const Scope& scope, const Highlight* highlight, const Execution& execution)
{
    Activity activity;
    const std::vector<const JobRank*> ranks = ranksIn(scope, job);
    const TimeRange extent = job.drawnExtent();
    const Execution atHand = withoutReading(execution);
    for (const JobRank* entry : ranks) {
        throwIfStopped(execution.stop);
        for (std::size_t lane = 0; lane < activity.busy.size(); ++lane) {
            std::vector<float> shares;
            const auto fromLanes = [&](const ScopedRank& scoped) {
                shares = busyShares(*entry, scoped.layout().lanes.summary[lane], extent, false);
            };
            if (!tryOnRank(*entry, {}, atHand, fromLanes))
                shares = coarseShares(*entry, entry->layout->coarse,
                                      lane == 0 ? CoarsePicture::Computation : CoarsePicture::Communication, extent);
            for (std::size_t i = 0; i < shares.size(); ++i)
                activity.busy[lane][i] += std::min(shares[i], 1.0F) / float(ranks.size());
        }
        if (const RankHighlight* own = highlight != nullptr ? highlight->matchesOn(*entry) : nullptr;
            own != nullptr && !own->matches.empty()) {
            const std::vector<float> shares = own->place.hasDetail()
                                                  ? busyShares(own->place, own->matchLane, extent, true)
                                                  : coarseMatches(*entry, own->matchPicture, extent);
            for (std::size_t i = 0; i < shares.size(); ++i)
                activity.hasMatch[i] = activity.hasMatch[i] != 0 || shares[i] > 0 ? 1 : 0;
        }
    }
    return activity;
}

} // namespace traceloom
