#pragma once

#include "app/cli/job_options.h"
#include "core/storage/views/saved_view.h"

namespace traceloom {

// The job that a command works on, and the part of it.
struct OpenJob {
    enum class Purpose : std::uint8_t { Tables, Pictures, Other };

    // Checks the options before it reads any trace, and prints the diagnostics.
    OpenJob(const Arguments& arguments, const QStringList& paths, Purpose purpose);
    ~OpenJob();

    // Of damaged slices, and if it has taken more than the budget. Once, at the latest when this ends.
    void warnOfWhatTheWorkMet();
    // As far as they fit.
    void bringIntoMemory(std::vector<int> ranks);
    // Shows the progress of work under `execution`. Throws Failure if it lacks ranks because their host is out of
    // reach.
    void compute(const std::function<void()>& work) const;
    // Of the work that was done under `execution`.
    void warnOfRanksLeftOut() const;
    // For a result that takes no notice of a second run. `what` begins a sentence, in the singular.
    void warnOfUnusedComparison(const QString& what) const;
    // Whole or not at all, and never over one of the job's own files.
    void write(const QString& path, std::string_view content) const;

    JobPtr job; // may have no ranks
    Scope scope;
    Parameters parameters;
    std::optional<SavedView> view; // if the path was a saved view
    Execution execution{{}, std::make_shared<Coverage>()};

private:
    void applyChanges();

    std::optional<Explorer> m_explorer;
    bool m_wasAskedToCompare;
    bool m_hasWarned = false;
};

} // namespace traceloom
