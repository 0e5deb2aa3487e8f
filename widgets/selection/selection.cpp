#include "widgets/selection/selection.h"

#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/ranks/late_arrival.h"
#include "core/analysis/registry.h"
#include "core/explorer/residency.h"
#include "core/structure/steps/iterations.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

// Derived work may be gone, and then the slice that it repeated stands for it.
SliceId sameSliceIn(const Rank& after, const Rank& before, SliceId slice)
{
    const Track& own = before.tracks[before.trackOf(slice)];
    for (const Track& track : after.tracks) {
        if (track.process != own.process || track.thread != own.thread)
            continue;
        for (SliceId other = after.firstFrom(track, before.start[slice]);
             other < track.end && after.start[other] == before.start[slice]; ++other) {
            if (after.duration[other] == before.duration[slice] && after.name(other) == before.name(slice))
                return other;
        }
    }
    return before.originOf(slice) != noSlice ? sameSliceIn(after, before, before.originOf(slice)) : noSlice;
}

} // namespace

Inputs withoutDetail(const Inputs& inputs)
{
    Inputs light = inputs;
    light.job = withDetailOnlyOf(*inputs.job, {});
    if (const HighlightPtr& own = inputs.highlight)
        light.highlight =
            std::make_shared<const Highlight>(Highlight{.label = own->label, .unsearchedRanks = own->unsearchedRanks});
    return light;
}

Selection::Selection(QObject* parent) : QObject(parent), m_inputs{std::make_shared<const Job>()}
{
    connect(&m_resolver, &LatestJob::failed, this, [this] { setHighlight(std::nullopt); });
}

void Selection::updateJob(JobPtr job)
{
    ++m_revision;
    ++m_jobRevision;
    setJob(std::move(job));
}

void Selection::reviseJob(JobPtr job)
{
    // Rules that find work among the host's slices add and move rows.
    const auto keepsRows = [&](int number) {
        const JobRank* after = job->findRank(number);
        const auto placeOf = [](const Track& track) {
            return std::tie(track.process, track.thread, track.begin, track.end);
        };
        return after != nullptr && std::ranges::equal(after->data->tracks, this->job()->findRank(number)->data->tracks,
                                                      {}, placeOf, placeOf);
    };
    std::optional<SliceRef> current = m_current;
    if (current && job->findRank(current->rank) == nullptr) {
        current.reset();
    } else if (current && !keepsRows(current->rank)) {
        current->slice = sameSliceIn(*job->findRank(current->rank)->data, *this->job()->findRank(current->rank)->data,
                                     current->slice);
    }
    TrackChoice tracks = m_rangeTracks;
    std::erase_if(tracks, [&](const auto& entry) { return !keepsRows(entry.first); });
    updateJob(std::move(job));
    if (tracks != m_rangeTracks)
        setRange(scope().range, std::move(tracks));
    if (current && current->slice != noSlice)
        setCurrent(current);
}

void Selection::updateDetail(JobPtr job)
{
    if (evictsAny(*m_inputs.job, *job))
        emit detailDropped();
    setJob(std::move(job));
}

void Selection::setJob(JobPtr job)
{
    const auto hasSameData = [&](int number) {
        const JobRank* before = m_inputs.job->findRank(number);
        const JobRank* after = job->findRank(number);
        return before != nullptr && after != nullptr && before->data == after->data;
    };
    if ((m_current && !hasSameData(m_current->rank)) || (m_gapPlace && !hasSameData(m_gapPlace->rank)))
        setCurrent(std::nullopt);
    std::erase_if(m_rangeTracks, [&](const auto& entry) { return !hasSameData(entry.first); });
    m_inputs.job = freedInBackground(std::move(job));
    emit jobChanged();
    resolve();
    if (auto then = std::exchange(m_onceDetailed, nullptr))
        whenDetailed(m_askedRanks, std::move(then));
}

void Selection::whenDetailed(std::vector<int> ranks, std::function<void()> then)
{
    m_onceDetailed = nullptr;
    m_askedRanks = std::move(ranks);
    const Availability availability = availabilityOf(*job(), m_askedRanks);
    if (!availability.obstacle.empty())
        emit detailAbsent(printableText(availability.obstacle));
    if (availability.awaitsSome) {
        m_onceDetailed = std::move(then);
        emit detailWanted();
        return;
    }
    if (!availability.absentFiles.empty())
        emit detailAbsent(tr("The index does not hold these slices. To see them, copy %1 next to it and reload.")
                              .arg(printableText(shortList(availability.absentFiles))));
    if (availability.absentFiles.empty() || availability.hasSome)
        then();
}

void Selection::setShownRanks(const std::vector<int>& ranks)
{
    if (std::exchange(m_shownRanks, ranks) != ranks)
        emit detailWanted();
}

std::vector<int> Selection::wantedRanks() const
{
    std::vector<int> wanted = m_askedRanks;
    if (m_current || m_gapPlace)
        wanted.push_back(m_current ? m_current->rank : m_gapPlace->rank);
    wanted.insert(wanted.end(), m_shownRanks.begin(), m_shownRanks.end());
    std::ranges::copy(ranksWantedFor(scope(), *job()), std::back_inserter(wanted));
    return wanted;
}

void Selection::reset()
{
    clear();
    emit detailDropped();
    updateJob(std::make_shared<const Job>());
}

void Selection::setScope(const Scope& scope)
{
    if (scope == m_inputs.scope)
        return;
    if (scope.range != m_inputs.scope.range)
        m_rangeTracks.clear();
    m_inputs.scope = scope;
    if ((m_current && !scope.hasRank(m_current->rank)) || (m_gapPlace && !scope.hasRank(m_gapPlace->rank)))
        setCurrent(std::nullopt);
    ++m_revision;
    emit scopeChanged();
    resolve();
}

void Selection::setRanks(std::optional<NumberSet> ranks)
{
    setScope({std::move(ranks), scope().steps, scope().range, scope().phase});
}

void Selection::setSteps(std::optional<NumberSet> steps)
{
    const std::optional<TimeRange> range = steps ? std::nullopt : scope().range;
    setScope({scope().ranks, std::move(steps), range});
}

void Selection::setPhase(Phase phase, std::optional<NumberSet> steps)
{
    setScope({scope().ranks, steps ? std::move(steps) : stepsOfPhase(*job(), phase), std::nullopt, phase});
}

void Selection::setRange(std::optional<TimeRange> range, TrackChoice tracks)
{
    m_rangeTracks = std::move(tracks);
    m_inputs.scope.range = range;
    if (range)
        m_inputs.scope = {.ranks = scope().ranks, .range = range};
    ++m_revision;
    emit scopeChanged();
    resolve();
}

void Selection::revealRange(TimeRange range)
{
    setCurrent(std::nullopt);
    setRange(range);
    emit rangeRevealRequested(range);
}

void Selection::setHighlight(std::optional<HighlightQuery> query)
{
    if (query ? m_query && m_query->recipe == query->recipe : !m_query)
        return;
    m_query = std::move(query);
    m_search.reset();
    m_pendingVisit.reset();
    m_pendingShowing.reset();
    emit queryChanged();
    resolve();
}

void Selection::showHighlight(HighlightQuery query, Showing showing)
{
    setHighlight(std::move(query));
    if (awaitsMatches())
        m_pendingShowing = showing;
    else
        emit matchesWanted(showing);
}

RowChoice Selection::chosenRows() const
{
    return m_query ? rowChoiceOf(m_query->recipe) : RowChoice();
}

void Selection::toggleHighlight(HighlightQuery query)
{
    setHighlight(m_query && m_query->recipe == query.recipe ? std::nullopt : std::optional(std::move(query)));
}

void Selection::resolve()
{
    if (!m_query) {
        m_resolver.cancel();
        publish(nullptr);
        return;
    }
    if (std::exchange(m_searchRevision, m_revision) != m_revision || !m_search)
        m_search = freedInBackground(std::make_shared<HighlightSearch>(*m_query, scope()));
    search(Coverage::Reach::Memory);
}

// The ranks in memory come first, so that there is something to see while the others are read.
void Selection::search(Coverage::Reach reach)
{
    m_resolver.setReach(reach);
    m_resolver.start([own = m_search, job = job()](
                         const Execution& execution) { return freedInBackground(own->resolve(*job, execution)); },
                     [this](HighlightPtr highlight) {
                         if (m_resolver.coverage()->couldReachMore() && !job()->isLoading)
                             search(Coverage::Reach::Files);
                         publish(std::move(highlight));
                     });
}

void Selection::publish(HighlightPtr highlight)
{
    const bool isChange = highlight != m_inputs.highlight;
    m_inputs.highlight = std::move(highlight);
    if (isChange)
        emit highlightChanged();
    emit inputsChanged();
    if (const auto showing = awaitsMatches() ? std::nullopt : std::exchange(m_pendingShowing, std::nullopt))
        emit matchesWanted(*showing);
    if (const auto forward = std::exchange(m_pendingVisit, std::nullopt))
        visitMatch(*forward);
}

std::shared_ptr<const Coverage> Selection::searchProgress() const
{
    const std::shared_ptr<Coverage>& coverage = m_resolver.coverage();
    return m_resolver.isRunning() && coverage->reach() == Coverage::Reach::Files ? coverage : nullptr;
}

bool Selection::awaitsMatches() const
{
    return m_resolver.isRunning() && !(searchProgress() && highlight() && highlight()->count > 0);
}

void Selection::visitMatch(bool forward)
{
    if (awaitsMatches()) {
        m_pendingVisit = forward;
    } else if (highlight()) {
        const Nanos from = forward ? m_visibleRange.start : m_visibleRange.end;
        if (const auto match = highlight()->neighbour(*job(), m_current, from, forward))
            reveal(*match);
    }
}

void Selection::setCurrent(std::optional<SliceRef> slice)
{
    if (const JobRank* rank = slice ? job()->findRank(slice->rank) : nullptr;
        rank == nullptr || slice->slice >= rank->data->size())
        slice.reset();
    if (slice == m_current && !m_gapPlace)
        return;
    m_current = slice;
    m_gapPlace.reset();
    m_gap.reset();
    emit currentChanged();
}

void Selection::reveal(SliceRef slice)
{
    whenDetailed({slice.rank}, [this, slice] {
        setCurrent(slice);
        if (m_current)
            emit revealRequested(slice);
    });
}

void Selection::setGapPlace(std::optional<GapPlace> place)
{
    m_current.reset();
    m_gapPlace = std::move(place);
    m_gap.reset();
    emit currentChanged();
}

void Selection::setGap(TimeRange gap)
{
    m_gap = gap;
    emit gapChanged();
}

void Selection::goToLateRank()
{
    const Collective* collective = m_current ? nextInChain(*job(), *m_current) : nullptr;
    if (collective == nullptr)
        return;
    const SliceRef late = sliceOf(*job(), collective->last);
    const TimeRange waited{collective->range.start, collective->range.start + collective->wait};
    whenDetailed({late.rank}, [this, late, waited] {
        if (std::optional<NumberSet> ranks = scope().ranks) {
            ranks->insert(late.rank);
            setRanks(std::move(ranks));
        }
        setHighlight(std::nullopt); // it would dim what that rank did
        setCurrent(late);
        if (m_current)
            emit latenessWanted(waited);
    });
}

bool Selection::setParameter(const Parameter& parameter, std::string_view value)
{
    Parameters changed = m_inputs.parameters;
    const bool isAccepted = changed.set(parameter, value);
    setParameters(std::move(changed));
    return isAccepted;
}

void Selection::setParameters(Parameters parameters)
{
    if (parameters == m_inputs.parameters)
        return;
    m_inputs.parameters = std::move(parameters);
    ++m_revision;
    ++m_jobRevision;
    emit parametersChanged();
    // The slices of some rows depend on the settings too.
    if (const RowChoice rows = chosenRows(); rows.analysis != nullptr) {
        Parameters own = m_inputs.parameters;
        for (const Parameter* parameter : rows.analysis->parameters) {
            if (parameter->namesRows)
                own.set(*parameter, rows.parameters.text(*parameter));
        }
        m_query = rowQuery(*rows.analysis, own, rows.filter, m_query->label);
    }
    resolve();
}

void Selection::setStepMarker(std::string_view marker)
{
    if (marker == m_inputs.parameters.text(stepMarker))
        return;
    if (const RowChoice rows = chosenRows(); rows.filter.text("step") || rows.filter.text("shown_step"))
        setHighlight(std::nullopt);
    setSteps(std::nullopt);
    setParameter(stepMarker, marker);
}

void Selection::setSourceFolders(std::vector<std::filesystem::path> folders)
{
    m_sourceFolders = std::move(folders);
    emit sourceFoldersChanged();
}

void Selection::clear()
{
    m_onceDetailed = nullptr;
    m_askedRanks.clear();
    setCurrent(std::nullopt);
    setHighlight(std::nullopt);
    setScope({});
}

} // namespace traceloom
