#include "core/analysis/engine/declare.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {
namespace {

struct HiddenShareRow {
    int rank = 0;
    std::optional<double> overlap;
    Total communication, exposed;
};

std::vector<HiddenShareRow> commCompOverlapOf(const ScopedRank& scoped)
{
    const ClassTimes times = classTimes(scoped);
    const Total communication = times.where({.with = communicationBit});
    const Total exposed = times.where({.with = communicationBit, .without = computationBit});
    return {{scoped.number(), percentOf(communication - exposed, communication), communication, exposed}};
}

} // namespace

Analysis commCompOverlapAnalysis()
{
    using R = HiddenShareRow;
    return AnalysisOf<R>{.about = {"comm_comp_overlap",
                                   "Communication overlap",
                                   "How much of each rank's communication is hidden behind computation.",
                                   {"No rank is in this scope."}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::overlap, "overlap_pct", "Overlap", Unit::Percent},
                                     {&R::communication, "communication_us", "Communication", Unit::Time},
                                     {&R::exposed, "exposed_us", "Exposed", Unit::Time}},
                         .rows = ofEachRank(commCompOverlapOf),
                         .stored = {classTimesPartial}};
}

} // namespace traceloom
