#include "core/analysis/engine/job_words.h"

#include <cctype>

namespace traceloom {
namespace {

using Wording = std::pair<std::string_view, std::string_view>;

// The longer of two that begin alike comes first.
constexpr Wording forTpus[]{{"GPUs", "TPUs"},   {"GPU", "TPU"},     {"a kernel", "an op"}, {"A kernel", "An op"},
                            {"kernels", "ops"}, {"Kernels", "Ops"}, {"kernel", "op"},      {"Kernel", "Op"}};
constexpr Wording forCpus[]{{"GPUs", "CPUs"},     {"GPU", "CPU"},     {"kernels", "calls"},
                            {"Kernels", "Calls"}, {"kernel", "call"}, {"Kernel", "Call"}};
// Other sentences say rightly that such a job has no GPU work.
constexpr Wording forJobsWithoutWork[]{{"Why is the GPU idle", "Why is a rank idle"}};
constexpr Wording forSamples[]{{"CPU time", "samples"},
                               {"self time", "self samples"},
                               {"Where does the time go", "Where do the samples fall"},
                               {"Self time is a slice's duration minus that of the slices nested in it",
                                "Self counts the samples in which a frame is the innermost"},
                               {"The count, total time and self time of every event name, on the CPU and on the GPU",
                                "The samples of every frame"},
                               {"All slices", "All frames"},
                               {"Slice statistics", "Frame statistics"},
                               {"Count", "Stacks"}};

std::span<const Wording> wordingsOf(const Job& job)
{
    if (countsSamples(job))
        return forSamples;
    if (runsOnTpus(job))
        return forTpus;
    if (job.worksOnHosts())
        return forCpus;
    const bool hasWork = std::ranges::any_of(job.ranks, [](const JobRank& rank) { return rank.data->hasWork(); });
    return hasWork || job.ranks.empty() ? std::span<const Wording>() : forJobsWithoutWork;
}

bool isInWord(std::string_view text, std::size_t at)
{
    return at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
}

std::string reworded(std::string_view prose, std::span<const Wording> wordings)
{
    std::string text;
    for (std::size_t at = 0; at < prose.size();) {
        const auto found = std::ranges::find_if(wordings, [&](const Wording& own) {
            return (at == 0 || !isInWord(prose, at - 1)) && prose.substr(at).starts_with(own.first) &&
                   !isInWord(prose, at + own.first.size());
        });
        text += found != wordings.end() ? found->second : prose.substr(at, 1);
        at += found != wordings.end() ? found->first.size() : 1;
    }
    return text;
}

} // namespace

bool countsSamples(const Job& job)
{
    return !job.ranks.empty() &&
           std::ranges::all_of(job.ranks, [](const JobRank& rank) { return rank.data->info.countsSamples; });
}

bool runsOnTpus(const Job& job)
{
    return !job.ranks.empty() && job.ranks.back().data->info.device.starts_with("TPU");
}

std::string wordedFor(const Job& job, std::string_view prose)
{
    return reworded(prose, wordingsOf(job));
}

void wordFor(const Job& job, Answer& answer)
{
    const std::span<const Wording> wordings = wordingsOf(job);
    if (wordings.empty())
        return;
    const auto fit = [isOfSamples = countsSamples(job)](Unit& unit) {
        if (isOfSamples && (unit == Unit::Time || unit == Unit::TimeChange))
            unit = unit == Unit::Time ? Unit::Samples : Unit::SamplesChange;
    };
    for (Column& column : answer.table.columns) {
        column.title = reworded(column.title, wordings);
        column.isForScripts |= column.name == "side" && countsSamples(job);
        fit(column.unit);
    }
    for (LinkedChart& linked : answer.charts) {
        std::visit([&](auto& chart) { chart.title = reworded(chart.title, wordings); }, linked.chart);
        if (auto* bars = std::get_if<Bars>(&linked.chart))
            fit(bars->unit);
    }
}

} // namespace traceloom
