#include "core/analysis/kernels/stream_annotations.h"

namespace traceloom {
namespace {

void annotateTrack(const Rank& rank, const Track& track, std::vector<SliceId>& annotations)
{
    std::vector<SliceId> open;
    SliceId next = track.begin;
    for (SliceId work = track.begin; work < track.end; ++work) {
        if (rank.role(work) != Role::Work)
            continue;
        for (; next < track.end && rank.start[next] < std::max(rank.end(work), rank.start[work] + 1); ++next) {
            if (rank.role(next) == Role::DeviceAnnotation)
                open.push_back(next);
        }
        std::erase_if(open, [&](SliceId annotation) { return rank.end(annotation) <= rank.start[work]; });
        SliceId& shortest = annotations[work];
        for (const SliceId annotation : open) {
            if (rank.range(annotation).isReachedBy(rank.range(work)) &&
                (shortest == noSlice || rank.duration[annotation] < rank.duration[shortest]))
                shortest = annotation;
        }
    }
}

} // namespace

std::vector<SliceId> streamAnnotationsOf(const Rank& rank)
{
    std::vector<SliceId> annotations;
    for (const Track& track : rank.tracks) {
        if (!track.isOnDevice)
            continue;
        annotations.resize(track.end, noSlice);
        annotateTrack(rank, track, annotations);
    }
    return annotations;
}

} // namespace traceloom
