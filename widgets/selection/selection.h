#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/analysis/highlight/highlight.h"
#include "widgets/support/latest_job.h"

#include <filesystem>
#include <set>

namespace traceloom {

class HighlightSearch;
struct RowChoice;

// All that a view's numbers depend on. Cheap to copy into background work.
struct Inputs {
    JobPtr job;
    Scope scope;
    HighlightPtr highlight; // may be null
    Parameters parameters;

    bool operator==(const Inputs&) const = default;
};

// The same to describe, but with none of the slices that can be read again.
Inputs withoutDetail(const Inputs& inputs);

// How the timeline brings a highlight into view.
enum class Showing : std::uint8_t {
    Matches,    // it expands a rank and zooms, as far as they could not be seen otherwise
    SideBySide, // it expands the ranks in scope
};

enum class SourceViewer : std::uint8_t { Details, Editor };

// The tracks that a drag went over, by rank. Empty means all.
using TrackChoice = std::map<int, std::set<TrackId>>;

// A place on some streams where nothing runs. No tracks means all streams of the rank.
struct GapPlace {
    int rank = 0;
    std::vector<TrackId> tracks;
    TimeRange within; // in job time; the longest gap that reaches into it is meant
};

// The state that all views share. Views change it and listen to it; none knows another.
class Selection : public QObject {
    Q_OBJECT

public:
    explicit Selection(QObject* parent = nullptr);

    // Never null; a job without ranks stands for nothing open.
    const JobPtr& job() const { return m_inputs.job; }
    const Scope& scope() const { return m_inputs.scope; }
    const HighlightPtr& highlight() const { return m_inputs.highlight; }
    const Inputs& inputs() const { return m_inputs; }
    const std::optional<HighlightQuery>& query() const { return m_query; }
    // While the ranks that are not in memory are searched, how far that is; else null.
    std::shared_ptr<const Coverage> searchProgress() const;
    // The rows of an analysis that the query stands for, if it does.
    RowChoice chosenRows() const;
    const TrackChoice& rangeTracks() const { return m_rangeTracks; }
    std::optional<SliceRef> current() const { return m_current; }
    const std::optional<GapPlace>& gapPlace() const { return m_gapPlace; }
    // The gap that was found at that place, in job time.
    std::optional<TimeRange> gap() const { return m_gap; }

    // Keeps the selection, as while more ranks of the same job arrive.
    void updateJob(JobPtr job);
    // For the same slices with other classes, steps or clocks.
    void reviseJob(JobPtr job);
    // For the same job with other ranks in memory.
    void updateDetail(JobPtr job);
    void reset();

    void setScope(const Scope& scope);
    void setRanks(std::optional<NumberSet> ranks);
    // Steps and a range exclude each other.
    void setSteps(std::optional<NumberSet> steps);
    // Without `steps`, all that have it.
    void setPhase(Phase phase, std::optional<NumberSet> steps = std::nullopt);
    void setRange(std::optional<TimeRange> range, TrackChoice tracks = {});
    // Makes it the scope's range, and shows it.
    void revealRange(TimeRange range);

    void setHighlight(std::optional<HighlightQuery> query);
    void showHighlight(HighlightQuery query, Showing showing);
    void toggleHighlight(HighlightQuery query);
    // Makes the next or previous match current, and shows it. Without a current slice it starts from the view.
    void visitMatch(bool forward);
    void setVisibleRange(TimeRange range) { m_visibleRange = range; }

    void setCurrent(std::optional<SliceRef> slice);
    void reveal(SliceRef slice);
    void setGapPlace(std::optional<GapPlace> place);
    void setGap(TimeRange gap);

    // Makes the call of the rank that came last the current slice, and from there that of the one which it waited for.
    void goToLateRank();
    // Calls `then` once these ranks have their slices, unless something else is asked for first.
    void whenDetailed(std::vector<int> ranks, std::function<void()> then);
    // Those whose slices the timeline would draw.
    void setShownRanks(const std::vector<int>& ranks);
    // The ranks whose slices should be in memory, the most important first.
    std::vector<int> wantedRanks() const;
    // Grows with each change of the inputs, other than of the highlight and of which ranks have their slices.
    std::uint64_t revision() const { return m_revision; }
    // The same, but not with the scope.
    std::uint64_t jobRevision() const { return m_jobRevision; }

    // False if the parameter does not accept the value.
    bool setParameter(const Parameter& parameter, std::string_view value);
    void setParameters(Parameters parameters);
    // Steps that are in scope, or highlighted, lose their meaning with that.
    void setStepMarker(std::string_view marker);

    // Where the user keeps the job's code.
    const std::vector<std::filesystem::path>& sourceFolders() const { return m_sourceFolders; }
    void setSourceFolders(std::vector<std::filesystem::path> folders);

    // Clears the current slice, the highlight and the scope.
    void clear();

signals:
    void jobChanged();
    void detailWanted();
    void detailDropped();
    void detailAbsent(const QString& advice);
    void scopeChanged();
    void queryChanged();
    void highlightChanged();
    // Once the highlight fits the job and the scope again: the moment to recompute.
    void inputsChanged();
    void currentChanged();
    void gapChanged();
    void parametersChanged();
    void matchesWanted(traceloom::Showing showing);
    // The current slice came last at a collective, whose members waited for it in this range.
    void latenessWanted(traceloom::TimeRange range);
    void peerComparisonRequested(int rank);
    // The setting `change` has a new question, whose answer should be seen.
    void whatIfRequested();
    // Likewise for the GPU and the moment of the Memory panel.
    void memoryRequested();
    // All work of this name is to count as that class; or, with none, as the other rules say.
    void classRequested(const std::string& name, std::optional<traceloom::WorkClass> workClass);
    // The code that a Python frame names should be shown; without one, that of the current slice.
    void sourceRequested(const std::string& frame, traceloom::SourceViewer viewer);
    void sourceFoldersWanted();
    void sourceFoldersChanged();
    void rangeRevealRequested(traceloom::TimeRange range);
    void revealRequested(traceloom::SliceRef slice);

private:
    void setJob(JobPtr job);
    void resolve();
    void search(Coverage::Reach reach);
    void publish(HighlightPtr highlight);
    bool awaitsMatches() const;

    Inputs m_inputs;
    std::optional<HighlightQuery> m_query;
    TrackChoice m_rangeTracks;
    std::optional<SliceRef> m_current;
    std::optional<GapPlace> m_gapPlace;
    std::optional<TimeRange> m_gap;
    std::vector<std::filesystem::path> m_sourceFolders;
    TimeRange m_visibleRange;
    std::optional<bool> m_pendingVisit; // asked for while the matches were still being found
    std::optional<Showing> m_pendingShowing;
    std::vector<int> m_shownRanks;
    std::vector<int> m_askedRanks;
    std::function<void()> m_onceDetailed;
    std::uint64_t m_revision = 0;
    std::uint64_t m_jobRevision = 0;
    std::shared_ptr<HighlightSearch> m_search; // of the query
    std::uint64_t m_searchRevision = 0;
    LatestJob m_resolver;
};

} // namespace traceloom
