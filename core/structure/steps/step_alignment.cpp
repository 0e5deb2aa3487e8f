#include "core/structure/steps/step_alignment.h"

#include "core/base/format.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/model/rank_source.h"
#include "core/structure/steps/rank_digest.h"

#include <map>
#include <set>
#include <utility>

namespace traceloom {
namespace {

// Until all ranks are placed, each capture's numbers lie this far from the next one's.
constexpr std::int64_t roomOfACapture = std::int64_t(1) << 32;
constexpr std::int64_t mostStepsOfSkew = 16;
// The edges of a recording cut a step off some ranks.
constexpr std::size_t mostStepsCut = 2;

// The steps of one capture of a rank.
struct Stretch {
    const JobRank* rank = nullptr;
    StepId first = 0;
    std::vector<TimeRange> windows; // from the Unix epoch, on the rank's clock
    std::int64_t firstNumber = 0;
};

std::vector<Stretch> stretchesOf(const JobRank& rank)
{
    std::vector<Stretch> stretches;
    const std::vector<StepDigest>& steps = rank.digest->steps;
    for (StepId step = 0; step < steps.size(); ++step) {
        if (step == 0 || steps[step].capture != steps[step - 1].capture)
            stretches.push_back({&rank, step, {}, std::ssize(stretches) * roomOfACapture});
        stretches.back().windows.push_back(steps[step].window.shifted(rank.data->info.baseTime));
    }
    return stretches;
}

template <class Votes>
std::optional<std::int64_t> winnerOf(const Votes& votes)
{
    const auto most = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
    return most != votes.end() ? std::optional(most->first) : std::nullopt;
}

// A shift is what a step's position among the other's is more than among its own.
std::optional<std::int64_t> shiftByTime(const Stretch& own, const Stretch& other)
{
    std::map<std::int64_t, double> overlaps;
    for (std::size_t i = 0, from = 0; i < own.windows.size(); ++i) {
        while (from < other.windows.size() && other.windows[from].end <= own.windows[i].start)
            ++from;
        for (std::size_t j = from; j < other.windows.size() && other.windows[j].start < own.windows[i].end; ++j)
            overlaps[std::int64_t(j) - std::int64_t(i)] += double(own.windows[i].clipped(other.windows[j]).length());
    }
    const std::optional<std::int64_t> shift = winnerOf(overlaps);
    // The stages of a deep pipeline end their steps far apart.
    return shift && own.windows.size() == other.windows.size() && overlaps[0] * 3 > overlaps[*shift] ? 0 : shift;
}

// How much the distance between the ends of the paired steps varies, whatever the clocks.
std::optional<double> scatterOfEnds(const Stretch& own, const Stretch& other, std::int64_t shift)
{
    std::vector<Nanos> distances;
    for (std::int64_t i = std::max<std::int64_t>(-shift, 0);
         i < std::min<std::int64_t>(std::ssize(own.windows), std::ssize(other.windows) - shift); ++i)
        distances.push_back(own.windows[std::size_t(i)].end - other.windows[std::size_t(i + shift)].end);
    if (distances.size() < 3 || distances.size() + mostStepsCut < std::min(own.windows.size(), other.windows.size()))
        return std::nullopt;
    const Nanos middle = medianOf(distances);
    double sum = 0;
    for (const Nanos distance : distances)
        sum += std::abs(double(distance) - double(middle));
    return sum / double(distances.size());
}

// Clocks may differ by several steps. But collectives make ranks end their steps together, so that a long step is
// long on all.
std::int64_t shiftAcrossClocks(const Stretch& own, const Stretch& other, std::int64_t byTime)
{
    std::pair<double, std::int64_t> best{std::numeric_limits<double>::infinity(), byTime};
    for (std::int64_t shift = -mostStepsOfSkew; shift <= mostStepsOfSkew; ++shift) {
        if (const std::optional<double> scatter = scatterOfEnds(own, other, shift); scatter && *scatter < best.first)
            best = {*scatter, shift};
    }
    const double ofAStep = double(own.windows[own.windows.size() / 2].length());
    return best.first * 5 < scatterOfEnds(own, other, byTime).value_or(ofAStep / 40) ? best.second : byTime;
}

class StepAligner {
public:
    // Sets their first numbers.
    void place(std::vector<Stretch>& stretches)
    {
        const std::string& host = stretches.front().rank->data->info.host;
        const auto neighbour = host.empty() ? m_firstOfHost.end() : m_firstOfHost.find(host);
        const bool sharesClock = neighbour != m_firstOfHost.end();
        for (std::size_t i = 0; i < stretches.size(); ++i) {
            Stretch& own = stretches[i];
            if (const std::optional<std::int64_t> number = numberBySequence(own))
                own.firstNumber = *number;
            else if (m_first != nullptr)
                placeByTime(own, i, sharesClock ? *neighbour->second : *m_first, sharesClock);
            if (i > 0)
                own.firstNumber =
                    std::max(own.firstNumber, stretches[i - 1].firstNumber + std::ssize(stretches[i - 1].windows));
            forEachCountedCall(own, [&](const CallKey& key, std::int64_t position) {
                m_numberOfCall.try_emplace(key, own.firstNumber + position);
            });
        }
        m_first = m_first != nullptr ? m_first : &stretches;
        m_firstOfHost.try_emplace(host, &stretches);
    }

private:
    using CallKey = std::tuple<std::string_view, int, std::int64_t>; // a group's name and first member, and its count

    // visit(key, position of its step) for the first collective of each group in each step.
    template <class Visit>
    static void forEachCountedCall(const Stretch& own, Visit visit)
    {
        const RankCalls& calls = own.rank->digest->calls;
        std::vector<StepId> lastSteps(calls.groups.size(), noStep);
        for (const Call& call : calls.calls) {
            if (call.kind != CallKind::Collective || call.group == noGroup || !call.sequence || call.step < own.first ||
                call.step - own.first >= own.windows.size() ||
                std::exchange(lastSteps[call.group], call.step) == call.step)
                continue;
            const ProcessGroup& group = calls.groups[call.group];
            visit(
                {group.name, own.rank->worldBase + (group.members.empty() ? 0 : group.members.front()), *call.sequence},
                call.step - own.first);
        }
    }

    std::optional<std::int64_t> numberBySequence(const Stretch& own) const
    {
        std::map<std::int64_t, int> votes;
        forEachCountedCall(own, [&](const CallKey& key, std::int64_t position) {
            if (const auto known = m_numberOfCall.find(key); known != m_numberOfCall.end())
                ++votes[known->second - position];
        });
        return winnerOf(votes);
    }

    static void placeByTime(Stretch& own, std::size_t nth, const std::vector<Stretch>& others, bool sharesClock)
    {
        const Stretch* other = &others[std::min(nth, others.size() - 1)];
        std::optional<std::int64_t> shift;
        for (auto next = others.begin(); !shift && next != others.end(); ++next) {
            shift = shiftByTime(own, *next);
            other = shift ? &*next : other;
        }
        if (shift || nth < others.size())
            own.firstNumber = other->firstNumber +
                              (sharesClock ? shift.value_or(0) : shiftAcrossClocks(own, *other, shift.value_or(0)));
    }

    const std::vector<Stretch>* m_first = nullptr;
    std::map<std::string_view, const std::vector<Stretch>*> m_firstOfHost;
    std::map<CallKey, std::int64_t> m_numberOfCall;
};

void renumber(JobRank& rank, std::vector<std::int64_t> numbers)
{
    if (!std::ranges::equal(numbers, rank.digest->steps, {}, {}, &StepDigest::number)) {
        auto digest = std::make_shared<RankDigest>(*rank.digest);
        for (StepId step = 0; step < numbers.size(); ++step)
            digest->steps[step].number = numbers[step];
        rank.digest = std::move(digest);
    }
    rank.stepNumbers = std::move(numbers);
}

} // namespace

void alignSteps(Job& job)
{
    std::vector<std::vector<Stretch>> stretches(job.ranks.size());
    std::set<std::int64_t> used;
    StepAligner aligner;
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        if (!job.ranks[i].data->stepMarks.areCounted || job.ranks[i].data->steps.empty())
            continue;
        aligner.place(stretches[i] = stretchesOf(job.ranks[i]));
        for (const Stretch& own : stretches[i]) {
            for (std::int64_t step = 0; step < std::ssize(own.windows); ++step)
                used.insert(own.firstNumber + step);
        }
    }
    const std::vector<std::int64_t> ordered(used.begin(), used.end());
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        std::vector<std::int64_t> numbers;
        for (const Stretch& own : stretches[i]) {
            const std::int64_t first = std::ranges::lower_bound(ordered, own.firstNumber) - ordered.begin();
            for (std::int64_t step = 0; step < std::ssize(own.windows); ++step)
                numbers.push_back(first + step);
        }
        if (!numbers.empty())
            renumber(job.ranks[i], std::move(numbers));
    }
}

void reportSteps(Job& job)
{
    std::erase_if(job.diagnostics, [](const Diagnostic& entry) {
        return entry.code == "inferred-steps" || entry.code == "steps-differ" || entry.code == "step-marker-not-found";
    });
    const std::string source = job.stepSource();
    std::vector<int> unmarked;
    std::vector<int> others;
    StepSource kind = StepSource::None;
    for (const JobRank& rank : job.ranks) {
        const StepMarks& steps = rank.data->stepMarks;
        if (!steps.choice.marker.empty() && steps.choice.marker != "none" && steps.kind != StepSource::Setting)
            unmarked.push_back(rank.number);
        kind = steps.source == source ? steps.kind : kind;
    }
    for (const JobRank& rank : job.ranks) {
        if (rank.data->stepMarks.kind != kind)
            others.push_back(rank.number);
    }
    if (!unmarked.empty()) {
        const std::string marker = printable(job.findRank(unmarked.front())->data->stepMarks.choice.marker);
        job.diagnostics.push_back({Severity::Warning, "step-marker-not-found",
                                   "No slice of " + ranksText(unmarked) + " has “" + marker +
                                       "” in its name, so the setting step_marker does not apply there.",
                                   std::ssize(unmarked)});
    } else if (kind >= StepSource::Producer && !others.empty()) {
        job.diagnostics.push_back(
            {Severity::Warning, "steps-differ",
             "The steps of " + ranksText(others) + " could not be taken from " + source +
                 " as on the other ranks, so the same step number may mean different iterations. Set step_marker to "
                 "the name of an event that occurs once per step on every rank.",
             std::ssize(others)});
    }
    if (kind >= StepSource::Producer)
        job.diagnostics.push_back({Severity::Info, "inferred-steps",
                                   "The steps are taken from " + source + ". To use another marker, set step_marker.",
                                   std::ssize(job.steps)});
}

std::optional<StepSource> sourceToAgreeOn(const Job& job)
{
    std::set<StepSource> kinds;
    std::set<std::string_view> sources;
    std::set<std::size_t> counts;
    for (const JobRank& rank : job.ranks) {
        if (const StepMarks& steps = rank.data->stepMarks; steps.kind >= StepSource::Annotation) {
            kinds.insert(steps.kind);
            sources.insert(steps.source);
            counts.insert(rank.data->steps.size());
        }
    }
    if (kinds.size() > 1)
        return *kinds.rbegin();
    const bool differ = sources.size() > 1 || (!counts.empty() && *counts.rbegin() - *counts.begin() > mostStepsCut);
    return kinds.contains(StepSource::Annotation) && differ ? std::optional(StepSource::IterationEnds) : std::nullopt;
}

} // namespace traceloom
