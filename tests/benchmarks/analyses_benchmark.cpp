#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "core/analysis/what_if/what_if.h"
#include "core/base/text.h"
#include "core/explorer/loading/job_loader.h"
#include "core/structure/rank_relations.h"
#include "tests/benchmarks/benchmarks.h"

namespace traceloom::bench {

QJsonObject measureAnalyses(const QString& path)
{
    JobPtr job;
    const double load = bestSeconds([&] {
        job.reset();
        job = JobLoader({pathFromText(path.toStdString())}, {}).run();
    });
    // A job keeps its graph with its matched calls, so each run starts from matching them.
    const auto matchedAgain = [&] {
        Job matched = *job;
        relateRanks(matched);
        return matched;
    };
    const double findings = bestSeconds([&] { runAnalysis("findings", matchedAgain()); });
    double whatIf = 0;
    for (const char* change : {"rank:1=peers", "kernel:a*0.5", "communication*0.5", "host:aten::*0.5", "balanced"}) {
        Parameters parameters;
        parameters.set(whatIfChange, change);
        whatIf = std::max(whatIf, bestSeconds([&] { runAnalysis("what_if", *job, {}, {}, parameters); }));
    }
    job = comparedWith(*job, job);

    QJsonObject each;
    std::vector<const Analysis*> all;
    std::vector<const Analysis*> acrossRanks;
    std::vector<const Analysis*> ofModel{findAnalysis("operator_diff")};
    for (const Analysis& analysis : analyses()) {
        each[analysis.name.c_str()] = rounded(1000 * bestSeconds([&] { runAnalysis(analysis.name, *job); }));
        if (analysis.topic != Topic::Path)
            all.push_back(&analysis);
        if (analysis.topic == Topic::Model)
            ofModel.push_back(&analysis);
        if (std::ranges::count(analysis.parameters, &alignClocks) > 0)
            acrossRanks.push_back(&analysis);
    }
    const double together = bestSeconds([&] { tablesAsJson(runAnalyses(all, *job, {})); });
    const double model = bestSeconds([&] { tablesAsJson(runAnalyses(ofModel, *job, {})); });
    const double ranks = bestSeconds([&] { tablesAsJson(runAnalyses(acrossRanks, matchedAgain(), {})); });
    return {{"slices", qint64(job->sliceCount())},
            {"calls_matched", qint64(job->collectives ? job->collectives->members.size() : 0)},
            {"load_s", rounded(load)},
            {"findings_over_load", rounded(findings / load)},
            {"slowest_what_if_ms", rounded(1000 * whatIf)},
            {"model_tables_over_load", rounded(model / load)},
            {"all_but_critical_path_over_load", rounded(together / load)},
            {"across_ranks_with_matching_ms", rounded(1000 * ranks)},
            {"each_ms", each}};
}

} // namespace traceloom::bench
