#include "core/analysis/findings/trial.h"

#include "core/base/format.h"
#include "core/producers/advice.h"

namespace traceloom {
namespace {

constexpr double smallestShare = 0.02;

// A CPU that takes no time saves more than the idle time that the finding names.
const char* fixOf(const ReplayChanges& changes)
{
    const ReplayChanges noCpuTime{{.kind = ReplayChange::Kind::Hosts, .factor = 0}};
    return changes == noCpuTime ? "Removing all CPU overhead" : "Fixing this";
}

} // namespace

Trial::Trial(const Inquiry& inquiry) : m_inquiry(inquiry), m_replayer(inquiry.replayer)
{
    const std::vector<RankStep> steps = inquiry.steps();
    for (const RankStep& step : steps)
        m_step += double(step.step->window.length()) / double(steps.size());
    if (m_replayer != nullptr) {
        m_step = timeOf(m_replayer->unchanged());
        m_isDoubtful = !m_replayer->doubts().empty();
    }
}

void Trial::tryCulprits(Suspects suspects)
{
    std::ranges::stable_sort(suspects, std::greater(), &Suspect::estimate);
    if (m_replayer == nullptr || suspects.empty())
        return tryEach(std::move(suspects));
    ReplayChanges all;
    for (const Suspect& suspect : suspects)
        all.insert(all.end(), suspect.changes.begin(), suspect.changes.end());
    const double before = timeOf(*mended());
    // One alone in a job with nothing mended yet is the usual case, and takes a single replay.
    const bool isFirstAndOnly = suspects.size() == 1 && !m_mended;
    const std::optional<Replay> joint =
        isFirstAndOnly ? std::nullopt : std::optional(m_replayer->run(m_replayer->changed(mended()->times, all)));
    const bool isOnly = suspects.size() == 1;
    suspects.resize(std::min(suspects.size(), mostCulprits));
    for (Suspect& suspect : suspects) {
        Replay alone = replayOf(suspect, m_replayer->unchanged());
        const double saving = m_step - timeOf(alone);
        const double withAll = timeOf(joint ? *joint : alone);
        const double asLast =
            (isOnly ? before : timeOf(m_replayer->run(withOnly(alone.times, joint->times)))) - withAll;
        if (std::max(saving, asLast) < barFor(suspect))
            continue;
        suspect.finding.change = changesText(suspect.changes);
        suspect.finding.saving = saving;
        const bool areOthersSlow = asLast > 2 * saving + barFor(suspect) / 2;
        suspect.finding.message += savingSentence(saving, areOthersSlow ? "Fixing this alone" : "Fixing this");
        if (areOthersSlow)
            suspect.finding.message +=
                " Other ranks are slow too; fixing all of them would save " + amountOf(m_step - withAll) + ".";
        Replay after = m_mended ? replayOf(suspect, *m_mended) : std::move(alone);
        mendAndKeep(std::move(suspect), std::move(after));
    }
}

void Trial::tryEach(Suspects suspects)
{
    for (Suspect& suspect : suspects) {
        if (m_replayer != nullptr) {
            tryOne(std::move(suspect));
        } else if (suspect.estimate >= barFor(suspect) && suspect.estimate > 0) {
            suspect.finding.saving = suspect.estimate;
            suspect.finding.change =
                suspect.changes.empty() ? std::nullopt : std::optional(changesText(suspect.changes));
            suspect.finding.message += " Fixing this would save up to " + amountOf(suspect.estimate) + ".";
            keep(std::move(suspect));
        }
    }
}

void Trial::keep(Suspect suspect)
{
    Finding& finding = m_findings.emplace_back(std::move(suspect.finding));
    const JobRank* rank = m_inquiry.job.findRank(finding.rank.value_or(finding.shownRank.value_or(-1)));
    rank = rank != nullptr ? rank : &m_inquiry.job.ranks.front();
    const RankEvidence* evidence = m_inquiry.evidenceOf(*rank);
    const std::string_view advice =
        remedyFor(suspect.topic.empty() ? finding.kind : suspect.topic, finding.name.value_or(""),
                  rank->data->info.producer, evidence != nullptr ? std::optional(evidence->traits) : std::nullopt);
    finding.message.append(advice.empty() ? "" : " ").append(advice);
}

double Trial::barFor(const Suspect& suspect) const
{
    return std::max(smallestShare, suspect.leastShare) * m_step;
}

Replay Trial::replayOf(const Suspect& suspect, const Replay& from) const
{
    if (!suspect.mend)
        return m_replayer->run(m_replayer->changed(from.times, suspect.changes));
    TaskTimes times = from.times;
    suspect.mend(times);
    return m_replayer->run(std::move(times));
}

// All are mended but the one whose mending `alone` shows.
TaskTimes Trial::withOnly(const TaskTimes& alone, TaskTimes joint) const
{
    const TaskTimes& recorded = m_replayer->unchanged().times;
    for (TaskId task = 0; task < joint.rest.size(); ++task) {
        if (alone.computation[task] != recorded.computation[task] || alone.rest[task] != recorded.rest[task])
            std::tie(joint.computation[task], joint.rest[task]) =
                std::pair(recorded.computation[task], recorded.rest[task]);
    }
    return joint;
}

void Trial::tryOne(Suspect suspect)
{
    Replay after = replayOf(suspect, *mended());
    const double further = timeOf(*mended()) - timeOf(after);
    if (further < barFor(suspect))
        return;
    const double alone = suspect.changes.empty()    ? 0
                         : m_mended || suspect.mend ? m_replayer->savingOf(suspect.changes)
                                                    : further;
    // A change that also takes in what was found before would claim that saving again. Balancing is meant to.
    const bool isFair = suspect.mend ? alone * 2 > further : alone < 1.3 * further + barFor(suspect) / 2;
    Finding& finding = suspect.finding;
    if (isFair && alone >= barFor(suspect)) {
        if (parseChanges(changesText(suspect.changes)) == suspect.changes)
            finding.change = changesText(suspect.changes);
        finding.saving = alone;
        finding.message += savingSentence(alone, fixOf(suspect.changes));
        if (!suspect.mend && std::abs(alone - further) > 0.15 * alone + barFor(suspect) / 2)
            finding.message += " With the other findings fixed first, it would save " + amountOf(further) + ".";
    } else if (suspect.changes.empty() || alone >= barFor(suspect) || further >= shareThatIsAlwaysNamed * m_step) {
        finding.saving = further;
        finding.message +=
            savingSentence(further, m_findings.empty() || suspect.mend ? "Fixing this" : "Fixing this as well");
    } else {
        return;
    }
    if (!suspect.namesItsStep)
        tellOfOneStep(finding, after);
    suspect.isPartOfNext ? keep(std::move(suspect)) : mendAndKeep(std::move(suspect), std::move(after));
}

// A first step that warms up would otherwise pass for all of them.
void Trial::tellOfOneStep(Finding& finding, const Replay& after) const
{
    std::map<std::optional<std::int64_t>, double> savings;
    double sum = 0;
    for (const std::uint32_t step : m_replayer->steps()) {
        const double saving = (mended()->steps[step].end - mended()->steps[step].start) -
                              (after.steps[step].end - after.steps[step].start);
        savings[m_replayer->graph().steps[step].number] += saving;
        sum += saving;
    }
    const auto& [number, most] = *std::ranges::max_element(savings, {}, [](const auto& entry) { return entry.second; });
    if (!number || most < (savings.size() > 2 ? 0.6 : 0.8) * sum || savings.size() < 2)
        return;
    finding.shownStep = number;
    finding.message += " " + formatFixed(std::min(100 * most / sum, 100.0), 0) + " % of that saving is in step " +
                       std::to_string(*number) + " alone.";
}

void Trial::mendAndKeep(Suspect suspect, Replay after)
{
    suspect.finding.loss = std::max(timeOf(*mended()) - timeOf(after), 0.0);
    m_mended = std::move(after);
    keep(std::move(suspect));
}

std::string Trial::amountOf(double time) const
{
    return roughDuration(time) + (m_inquiry.job.steps.empty() ? " (" : " per step (") +
           formatFixed(100 * time / m_step, 0) + " %)";
}

std::string Trial::savingSentence(double saving, const char* fix) const
{
    return std::string(" ") + fix + (m_isDoubtful ? " might save " : " would save ") +
           (saving > m_step / 1000 ? amountOf(saving) : "nothing") + ".";
}

} // namespace traceloom
