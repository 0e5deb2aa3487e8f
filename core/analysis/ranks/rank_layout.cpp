#include "core/analysis/engine/declare.h"
#include "core/analysis/ranks/collective_charts.h"
#include "core/structure/ranks/capture.h"

namespace traceloom {
namespace {

struct LayoutRow {
    int rank = 0;
    std::optional<std::string> host;
    Cell device;
    std::optional<int> replica, stage, tensor, expert;
    std::optional<std::string> source, model;
};

std::optional<std::string> unlessEmpty(const std::string& text)
{
    return text.empty() ? std::nullopt : std::optional(text);
}

std::vector<LayoutRow> layoutRows(AnalysisContext& context)
{
    std::vector<LayoutRow> rows;
    for (const JobRank* rank : ranksIn(context.scope, context.job)) {
        const Coordinates& place = rank->coordinates;
        const std::string device = deviceOf(*rank->data);
        rows.push_back({rank->number, unlessEmpty(rank->data->info.host), device.empty() ? Cell() : idCell(device),
                        place[Parallelism::Replica], place[Parallelism::Stage], place[Parallelism::Tensor],
                        place[Parallelism::Expert], unlessEmpty(rank->coordinatesSource),
                        unlessEmpty(rank->data->info.device)});
    }
    return rows;
}

} // namespace

Analysis rankLayoutAnalysis()
{
    using R = LayoutRow;
    return AnalysisOf<R>{
        .about = {"rank_layout",
                  "Rank layout",
                  "Each rank's host and GPU, and its data-, pipeline-, tensor- and expert-parallel rank.",
                  {"No rank is in this scope."}},
        .columns = {{&R::rank, rankColumn},
                    {&R::host, "host", "Host"},
                    {&R::device, "device", "Device", Unit::Id},
                    {&R::replica, "dp", "Replica", Unit::Id},
                    {&R::stage, "pp", "Stage", Unit::Id},
                    {&R::tensor, "tp", "TP rank", Unit::Id},
                    {&R::expert, "ep", "EP rank", Unit::Id},
                    {&R::source, "source", "Source"},
                    {&R::model, "device_name", "Model"}},
        .parameters = {&parallelLayout},
        .rows = ofJob(layoutRows),
        .page = {Topic::Ranks, "Layout",
                 "A cell is blank if the traces do not record it; the setting layout, such as tp2,dp4, fills it in."},
        .keys = {&R::rank},
        .slicesOf = slicesOfRankStep};
}

} // namespace traceloom
