#include "core/explorer/step_agreement.h"

#include "core/layout/rank_layout.h"
#include "core/model/rank_source.h"
#include "core/model/scope.h"
#include "core/storage/summarise.h"
#include "core/structure/steps/rank_digest.h"
#include "core/structure/steps/step_alignment.h"
#include "core/structure/steps/step_finding.h"

namespace traceloom {
namespace {

std::shared_ptr<const Rank> withStepsOf(const StepChoice& choice, Rank rank)
{
    findSteps(rank, choice);
    return std::make_shared<const Rank>(std::move(rank));
}

class SourceWithOtherSteps final : public RankSource {
public:
    SourceWithOtherSteps(std::shared_ptr<const RankSource> source, StepChoice choice)
        : m_source(std::move(source)), m_choice(std::move(choice))
    {
    }

    std::shared_ptr<const Rank> read(const std::stop_token& stop) const override
    {
        return withStepsOf(m_choice, *m_source->read(stop));
    }
    std::shared_ptr<const RankLayout> layOut(const Rank& rank, const std::stop_token& stop) const override
    {
        return m_source->layOut(rank, stop);
    }
    MemoryBudget& budget() const override { return m_source->budget(); }
    std::vector<std::string> absentFiles() const override { return m_source->absentFiles(); }
    std::string damage() const override { return m_source->damage(); }
    std::string obstacle() const override { return m_source->obstacle(); }

private:
    std::shared_ptr<const RankSource> m_source;
    StepChoice m_choice;
};

JobRank withStepsFrom(StepSource first, const ScopedRank& scoped)
{
    JobRank entry = scoped.place();
    const StepChoice choice{scoped.rank().stepMarks.choice.marker, first};
    const std::shared_ptr<const Rank> rank = withStepsOf(choice, scoped.rank());
    entry.digest = digestOf(*rank, {scoped.stop()});
    entry.stepNumbers.clear();
    entry.summary = entry.summary ? summaryOfRank(rank, entry.digest, scoped.stop()) : nullptr;
    entry.source = entry.source ? std::make_shared<const SourceWithOtherSteps>(entry.source, choice) : nullptr;
    if (entry.hasDetail()) {
        entry.data = rank;
        entry.layout = entry.layout ? layOutRank(*rank, scoped.stop()) : nullptr;
    } else {
        entry.data = entry.summary->outline;
        entry.layout = entry.summary->layout;
    }
    return entry;
}

} // namespace

void agreeOnSteps(Job& job, const Execution& execution)
{
    const std::optional<StepSource> source = job.runs.empty() ? sourceToAgreeOn(job) : std::nullopt;
    std::vector<const JobRank*> others;
    for (const JobRank& rank : source ? std::span(job.ranks) : std::span<JobRank>()) {
        if (const StepSource own = rank.data->stepMarks.kind; own >= StepSource::Annotation && own < source)
            others.push_back(&rank);
    }
    if (others.empty())
        return;
    std::vector<JobRank> changed = mapRanks(others, {}, {execution.stop, std::make_shared<Coverage>()},
                                            [&](const ScopedRank& scoped) { return withStepsFrom(*source, scoped); });
    if (changed.size() < others.size() ||
        std::ranges::any_of(changed, [](const JobRank& rank) { return rank.data->steps.empty(); }))
        return;
    for (std::size_t i = 0; i < others.size(); ++i)
        job.ranks[std::size_t(others[i] - job.ranks.data())] = std::move(changed[i]);
}

} // namespace traceloom
