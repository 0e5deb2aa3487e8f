#include "core/analysis/registry.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {
namespace {

std::vector<Row> commCompOverlapOf(const ScopedRank& scoped, const Parameters&)
{
    const ClassTimes times = classTimes(scoped);
    const Nanos communication = times.where({.with = communicationBit});
    const Nanos exposed = times.where({.with = communicationBit, .without = computationBit});
    return {{scoped.number(), percentOf(communication - exposed, communication), communication, exposed}};
}

} // namespace

Analysis commCompOverlapAnalysis()
{
    return {.name = "comm_comp_overlap",
            .title = "Communication overlap",
            .explanation = "How much of each rank's communication is hidden behind computation.",
            .whenEmpty = "No rank is in this scope.",
            .columns = {{"rank", "Rank", Unit::Id},
                        {"overlap_pct", "Overlap", Unit::Percent},
                        {"communication_us", "Communication", Unit::Time},
                        {"exposed_us", "Exposed", Unit::Time}},
            .ofRank = commCompOverlapOf};
}

} // namespace traceloom
