#pragma once

#include "core/model/work_rules.h"
#include "widgets/support/latest_job.h"

#include <QString>

namespace traceloom {

// The window's classification rules: the user's own, which are kept in a file, and before those the
// ones that came with the command line or a saved view.
class RuleBook {
public:
    explicit RuleBook(QString ownFile);

    // Why the user's file could not be read, or empty. Such a file is never overwritten.
    const QString& problem() const { return m_problem; }
    WorkRules all() const;

    void setFromCommandLine(WorkRules rules) { m_fromCommandLine = std::move(rules); }
    void setFromView(WorkRules rules) { m_fromView = std::move(rules); }
    // The choice holds at once, whatever else matches that name. Without a class it is forgotten.
    void choose(const std::string& name, std::optional<WorkClass> workClass);
    // Writes the user's own in the background.
    void save(const std::function<void(const QString&)>& onProblem);

private:
    QString m_ownFile;
    QString m_problem;
    WorkRules m_own;
    WorkRules m_chosenNow;
    WorkRules m_fromCommandLine;
    WorkRules m_fromView;
    LatestJob m_writer;
};

} // namespace traceloom
