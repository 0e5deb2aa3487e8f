#include "core/layout/wait_pictures.h"

#include "core/layout/coarse_picture.h"
#include "core/structure/calls/collectives.h"

namespace traceloom {

void drawWaits(Job& job, const Execution& execution)
{
    parallelFor(job.collectives ? job.ranks.size() : 0, execution, [&](std::size_t position) {
        JobRank& rank = job.ranks[position];
        std::vector<TimeRange> waits;
        for (const Call& call : rank.layout ? std::span(rank.digest->calls.calls) : std::span<const Call>()) {
            const Arrival* arrival = arrivalIn(job.collectives->arrivals[position], call.slice);
            if (arrival != nullptr && arrival->waited > 0)
                waits.push_back({call.range.start, call.range.start + arrival->waited});
        }
        rank.waits = nullptr;
        if (waits.empty())
            return;
        auto picture = std::make_shared<CoarsePicture>(CoarsePicture{rank.data->extent});
        picture->add(CoarsePicture::Waiting, waits);
        rank.waits = std::move(picture);
    });
}

} // namespace traceloom
