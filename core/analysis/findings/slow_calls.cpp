#include "core/analysis/findings/name_excess.h"
#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"

#include <cmath>
#include <numeric>
#include <set>
#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t mostSlowCallsTried = 6;
constexpr std::size_t mostPeersAsked = 7;
constexpr std::int64_t mostLaunchesOfAStart = 200;
constexpr double leastShareOfOneRank = 0.04; // a pipeline's first stage always loads the data

// One function on all ranks and in all steps in scope.
struct CallRecord {
    const SlowCall* worst = nullptr;
    RankStep worstStep;
    double worstIdle = 0;
    double idle = 0;
    double idleAtFirst = 0;
    std::set<std::string> names; // ranks may know it by different ones of its callers
    std::map<const JobRank*, std::vector<double>> idleOfSteps;

    const JobRank& rank() const { return *worstStep.rank; }
    const std::vector<double>& ownSteps() const { return idleOfSteps.at(worstStep.rank); }
    double ownIdle() const { return std::accumulate(ownSteps().begin(), ownSteps().end(), 0.0); }

    // As a collection of garbage or a checkpoint does.
    bool comesNowAndThen() const
    {
        const auto count = std::ranges::count_if(ownSteps(), [&](double own) { return own * 5 > worstIdle; });
        return count * 2 <= std::ssize(ownSteps());
    }
};

// On the rank that it holds up most, in the steps in scope. The longest first.
std::vector<double> callLengthsOf(const Inquiry& inquiry, const CallRecord& record)
{
    const std::vector<RankStep>& steps = inquiry.blame.steps[std::size_t(&record.rank() - inquiry.job.ranks.data())];
    std::vector<double> lengths;
    for (const TimeRange range : record.worst->ranges) {
        const auto step =
            std::ranges::upper_bound(steps, range.start, {}, [](const RankStep& own) { return own.step->window.end; });
        if (step != steps.end() && step->step->window.isReachedBy(range))
            lengths.push_back(double(range.length()));
    }
    std::ranges::sort(lengths, std::greater());
    return lengths;
}

// How many of those make up most of the time.
std::size_t countOfSlowOnes(const std::vector<double>& lengths)
{
    double left = 0.8 * std::accumulate(lengths.begin(), lengths.end(), 0.0);
    std::size_t count = 0;
    for (; count < lengths.size() && left > 0; ++count)
        left -= lengths[count];
    return count;
}

// Slow in the first step alone. With one step to go by, a function that is slow only in a few early calls.
bool isStartUp(const Inquiry& inquiry, const CallRecord& record)
{
    if (record.rank().digest->steps.size() > 1)
        return record.idleAtFirst > 0.8 * record.idle && record.ownSteps().size() > 1;
    // The user's own code before a step's first kernel is a part of that step.
    const bool isEarly = record.worst->isOfLibrary ? record.worst->launchesBefore < mostLaunchesOfAStart
                                                   : record.worst->launchesBefore <= 1 && inquiry.job.steps.empty();
    return isEarly && countOfSlowOnes(callLengthsOf(inquiry, record)) <= 3;
}

std::string callsAndTime(const Inquiry& inquiry, const CallRecord& record)
{
    const std::vector<double> lengths = callLengthsOf(inquiry, record);
    const auto count = std::llround(double(lengths.size()) / double(record.ownSteps().size()));
    if (count < 2)
        return {};
    return " It is called " + formatCount(count) + " times" + inquiry.perStep() + " and takes " +
           roughDuration(std::accumulate(lengths.begin(), lengths.end(), 0.0) / double(lengths.size())) +
           " on average, up to " + roughDuration(lengths.front()) + ".";
}

// Other ranks may run it as long, and only have work queued meanwhile.
bool isOfOneRank(const Inquiry& inquiry, const CallRecord& record)
{
    if (inquiry.job.ranks.size() < 2 || inquiry.scope.ranks || record.ownIdle() < 0.9 * record.idle ||
        record.ownSteps().size() < 2)
        return false;
    const std::vector<RankStep> peers = inquiry.blame.peersOf(record.worstStep, mostPeersAsked);
    NameExcesses sums;
    if (!peers.empty())
        addExcesses(sums, record.worstStep, peers, &StepDigest::host);
    return peers.empty() || sums[record.worst->inner].extra() > record.worstIdle / 2;
}

Suspect blankSuspectOf(const Inquiry& inquiry, const CallRecord& record)
{
    Suspect suspect{.finding = {.kind = record.worst->loadsData ? "data_loader" : "slow_call",
                                .shownRank = record.rank().number,
                                .shownStep = record.worstStep.step->number,
                                .mendedCalls = {record.names.begin(), record.names.end()}},
                    .estimate = record.idle};
    setPlace(suspect.finding, record.worst->name, record.worst->where);
    suspect.topic = suspect.finding.kind;
    for (const std::string& name : record.names)
        suspect.changes.push_back({.kind = ReplayChange::Kind::HostSlices,
                                   .text = name,
                                   .factor = 0,
                                   .isWholeName = isPartOfOtherNames(inquiry.replayer->graph(), name)});
    if (const std::vector<RankStep> peers = inquiry.blame.peersOf(record.worstStep, 1); !peers.empty())
        suspect.finding.peer = peers.front().rank->number;
    return suspect;
}

std::string whoWaits(const Inquiry& inquiry, const JobRank& rank)
{
    return inquiry.job.ranks.size() > 1 ? rankTitle(rank.number) : rank.data->hasDeviceWork() ? "The GPU" : "The rank";
}

Suspect suspectOf(const Inquiry& inquiry, const CallRecord& record)
{
    const SlowCall& call = *record.worst;
    const bool isPause = record.comesNowAndThen();
    const bool isOwn = isOfOneRank(inquiry, record);
    const bool isMany = record.idleOfSteps.size() > 1 && !isOwn;
    Suspect suspect = blankSuspectOf(inquiry, record);
    Finding& finding = suspect.finding;
    const std::string place = (call.loadsData ? "the data loader" : quotedName(call.name)) + atPlace(finding);
    const std::string who =
        isMany ? formatCount(std::ssize(record.idleOfSteps)) + " ranks" : whoWaits(inquiry, record.rank());
    const double idle = isMany ? record.idle / double(record.idleOfSteps.size()) : record.ownIdle();
    finding.message =
        isPause
            ? who + (isMany ? " stall" : " stalls") + " intermittently in " + place + "; the worst case is " +
                  roughDuration(record.worstIdle) + " in step " + std::to_string(finding.shownStep.value_or(0)) + "."
            : who + (isMany ? " wait " : " waits ") + roughDuration(idle / double(record.ownSteps().size())) +
                  inquiry.perStep() + " for " + place + "." + callsAndTime(inquiry, record);
    suspect.namesItsStep = isPause;
    if (isOwn) {
        finding.kind = isPause ? "pause" : "slow_host";
        finding.rank = std::exchange(finding.shownRank, std::nullopt);
        finding.step = isPause ? finding.shownStep : std::nullopt;
        finding.name = call.inner;
        suspect.leastShare = leastShareOfOneRank;
    } else if (isPause && isMany && !call.loadsData) {
        suspect.topic = finding.kind = "pause";
    }
    return suspect;
}

// One finding for all of them, since one thing mends all.
Suspect startUpOf(const Inquiry& inquiry, std::span<const CallRecord* const> records)
{
    Suspect suspect = blankSuspectOf(inquiry, *records.front());
    Finding& finding = suspect.finding;
    std::vector<std::string> parts;
    for (const CallRecord* record : records) {
        parts.push_back(roughDuration(record->worstIdle) + " for " + quotedName(record->worst->name) +
                        (parts.empty() ? atPlaceInBrackets(finding) : ""));
        if (record == records.front())
            continue;
        const Suspect other = blankSuspectOf(inquiry, *record);
        suspect.changes.insert(suspect.changes.end(), other.changes.begin(), other.changes.end());
        finding.mendedCalls.insert(finding.mendedCalls.end(), record->names.begin(), record->names.end());
        suspect.estimate += other.estimate;
    }
    const bool hasSteps = records.front()->rank().digest->steps.size() > 1;
    finding.message = whoWaits(inquiry, records.front()->rank()) + " waits " + shortList(parts, parts.size()) +
                      (hasSteps ? ", in the first step only." : ", early in the trace.");
    suspect.topic = "warm_up";
    suspect.namesItsStep = true;
    return suspect;
}

// An old index has only each step's sums.
Suspects loaderFromSums(const Inquiry& inquiry)
{
    const std::vector<RankStep> steps = inquiry.steps();
    double time = 0;
    for (const RankStep& step : steps)
        time += double(step.step->stalls[std::size_t(Stall::DataLoader)]) / double(steps.size());
    return {
        {.finding = {.kind = "data_loader",
                     .message = "The ranks wait " + roughDuration(time) + inquiry.perStep() + " for the data loader."},
         .estimate = time}};
}

// The one that holds the ranks up longest first.
std::vector<CallRecord> callRecordsOf(const Inquiry& inquiry)
{
    std::vector<CallRecord> records;
    std::map<std::string_view, std::size_t> byName;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> byCode;
    for (const RankStep& step : inquiry.steps()) {
        for (const SlowCall& call : inquiry.evidenceOf(*step.rank)->slowCalls) {
            const std::size_t alike = byCode.try_emplace({call.inner, call.where}, records.size()).first->second;
            const std::size_t place = byCode[{call.inner, call.where}] =
                byName.try_emplace(call.name, alike).first->second;
            CallRecord& record = place < records.size() ? records[place] : records.emplace_back();
            const double idle = record.idleOfSteps[step.rank].emplace_back(valueFor(call.idle, step));
            record.names.insert(call.name);
            record.idle += idle;
            record.idleAtFirst += step.step == step.rank->digest->steps.data() ? idle : 0;
            if (idle > record.worstIdle)
                std::tie(record.worst, record.worstStep, record.worstIdle) = std::tuple(&call, step, idle);
        }
    }
    std::erase_if(records, [](const CallRecord& record) { return record.worst == nullptr; });
    std::ranges::stable_sort(records, std::greater(), &CallRecord::idle);
    records.resize(std::min(records.size(), mostSlowCallsTried));
    return records;
}

} // namespace

Suspects findSlowCalls(const Inquiry& inquiry)
{
    if (inquiry.replayer == nullptr)
        return loaderFromSums(inquiry);
    const std::vector<CallRecord> records = callRecordsOf(inquiry);
    std::vector<const CallRecord*> ofStartUp;
    Suspects suspects;
    for (const CallRecord& record : records) {
        if (isStartUp(inquiry, record))
            ofStartUp.push_back(&record);
        else if (!record.worst->launches || record.comesNowAndThen()) // steady launches are the host's usual work
            suspects.push_back(suspectOf(inquiry, record));
    }
    if (!ofStartUp.empty())
        suspects.push_back(startUpOf(inquiry, ofStartUp));
    std::ranges::stable_sort(suspects, std::greater(), &Suspect::estimate);
    return suspects;
}

} // namespace traceloom
