#pragma once

#include "core/analysis/findings/suspect.h"

namespace traceloom {

constexpr double shareThatIsAlwaysNamed = 0.1;

// Tries suspects by replaying the job without them. Each is tried on top of those that were found before it, so that
// no loss is told twice. Where the job cannot be replayed, their estimates decide.
class Trial {
public:
    static constexpr std::size_t mostCulprits = 24;

    explicit Trial(const Inquiry& inquiry);

    // Two slow ranks hide each other, so each is also tried as the last that is left.
    void tryCulprits(Suspects suspects);
    void tryEach(Suspects suspects);
    // Makes it a finding, and adds the advice.
    void keep(Suspect suspect);

    double step() const { return m_step; }
    // With all findings so far mended; null without a replay.
    const Replay* mended() const
    {
        return m_mended ? &*m_mended : m_replayer != nullptr ? &m_replayer->unchanged() : nullptr;
    }
    const std::vector<Finding>& findings() const { return m_findings; }
    bool hasFound(std::string_view kind) const { return std::ranges::count(m_findings, kind, &Finding::kind) > 0; }

private:
    double timeOf(const Replay& replay) const { return m_replayer->stepTime(replay); }
    double barFor(const Suspect& suspect) const;
    Replay replayOf(const Suspect& suspect, const Replay& from) const;
    TaskTimes withOnly(const TaskTimes& alone, TaskTimes joint) const;
    void tryOne(Suspect suspect);
    void tellOfOneStep(Finding& finding, const Replay& after) const;
    void mendAndKeep(Suspect suspect, Replay after);
    std::string amountOf(double time) const;
    std::string savingSentence(double saving, const char* fix) const;

    const Inquiry& m_inquiry;
    const Replayer* m_replayer;
    double m_step = 0;
    bool m_isDoubtful = false;
    std::optional<Replay> m_mended; // once anything is
    std::vector<Finding> m_findings;
};

} // namespace traceloom
