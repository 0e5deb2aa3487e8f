#include "core/import/clock_check.h"

#include "core/support/format.h"
#include "core/support/number_set.h"
#include "core/support/text.h"

#include <algorithm>
#include <map>

namespace traceloom {
namespace {

constexpr Nanos smallestOffset = 50'000;
constexpr std::size_t fewestCollectives = 3;

// Calls with the same key are the same collectives on every rank that has as many of them.
using CollectiveKey = std::tuple<std::string, std::string, std::optional<std::int64_t>>; // kernel, group, step
using CallsByKey = std::map<CollectiveKey, std::vector<SliceIndex>>;

// In a broadcast, a reduce or a send, members leave when they please.
bool endsTogether(std::string_view operation)
{
    std::string letters = toLower(operation);
    std::erase(letters, '_');
    return std::ranges::any_of(std::array{"allreduce", "allgather", "reducescatter", "alltoall"},
                               [&](const char* name) { return letters.find(name) != std::string::npos; });
}

CallsByKey collectiveCalls(const Rank& rank)
{
    std::vector<std::int64_t> workInStep(rank.steps.size() + 1);
    for (const SliceIndex slice : rank.work)
        ++workInStep[std::min<std::size_t>(rank.step[slice], rank.steps.size())];
    const bool isPipelined = std::ranges::any_of(rank.types, [&](const SliceType& type) {
        return type.workClass == WorkClass::Communication &&
               rank.strings[type.name].find("SendRecv") != std::string_view::npos;
    });
    CallsByKey calls;
    for (const SliceIndex slice : rank.work) {
        if (rank.typeOf(slice).workClass != WorkClass::Communication)
            continue;
        const StepIndex step = rank.step[slice];
        const auto members = rank.arg(slice, "Process Group Ranks");
        // With no group named, ranks count as one group if they do the same work. Pipeline stages may, and are not.
        if (!endsTogether(rank.arg(slice, "Collective name").value_or(std::string(rank.name(slice)))) ||
            (step == noStep && !rank.steps.empty()) || (!members && isPipelined))
            continue;
        const std::string group = members ? *members + rank.arg(slice, "Process Group Name").value_or("")
                                          : std::to_string(workInStep[std::min<std::size_t>(step, rank.steps.size())]);
        calls[{std::string(rank.name(slice)), group,
               step == noStep ? std::nullopt : std::optional(rank.steps[step].number)}]
            .push_back(slice);
    }
    return calls;
}

Nanos medianOf(std::vector<Nanos> values)
{
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::nth_element(values.begin(), middle, values.end());
    return *middle;
}

std::optional<Nanos> steadyOffset(std::vector<Nanos> differences)
{
    if (differences.size() < fewestCollectives)
        return std::nullopt;
    const Nanos offset = medianOf(differences);
    for (Nanos& difference : differences)
        difference = std::abs(difference / 2 - offset / 2);
    return std::abs(offset) > smallestOffset && std::abs(offset) / 20 > medianOf(differences) ? std::optional(offset)
                                                                                              : std::nullopt;
}

} // namespace

std::optional<Diagnostic> checkClocks(const Job& job)
{
    struct Evidence {
        std::vector<Nanos> differences;
        SliceIndex first = noSlice;
    };
    if (job.ranks.size() < 2)
        return std::nullopt;
    // Each rank is compared with the first to have made the same calls, which keeps this linear in the ranks.
    std::map<CollectiveKey, std::pair<const JobRank*, std::vector<SliceIndex>>> references;
    Diagnostic diagnostic{Severity::Warning, "clock-skew", {}, 0};
    NumberSet skewed;
    Nanos largest = 0;
    for (const JobRank& rank : job.ranks) {
        std::map<int, Evidence> byReference;
        for (const auto& [key, calls] : collectiveCalls(*rank.data)) {
            const auto& [other, otherCalls] = references.try_emplace(key, &rank, calls).first->second;
            const std::string& host = rank.data->info.host;
            if (other == &rank || otherCalls.size() != calls.size() ||
                (!host.empty() && host == other->data->info.host))
                continue;
            Evidence& evidence = byReference[other->number];
            evidence.first = std::min(evidence.first, calls.front());
            for (std::size_t i = 0; i < calls.size(); ++i)
                evidence.differences.push_back(rank.range(calls[i]).end - other->range(otherCalls[i]).end);
        }
        for (const auto& [reference, evidence] : byReference) {
            const auto offset = steadyOffset(evidence.differences);
            if (!offset)
                continue;
            if (skewed.isEmpty()) {
                diagnostic.rank = rank.number;
                diagnostic.file = rank.data->info.files[rank.data->captureOf(evidence.first)];
                diagnostic.first = {std::nullopt, rank.range(evidence.first),
                                    printable(shortName(rank.data->name(evidence.first)))};
            }
            diagnostic.count += skewed.contains(rank.number) ? 0 : 1;
            skewed.insert(rank.number);
            largest = std::max(largest, std::abs(*offset));
        }
    }
    if (skewed.isEmpty())
        return std::nullopt;
    diagnostic.message = "The clock of " + std::string(skewed.isSingle() ? "rank " : "ranks ") + skewed.toString() +
                         " is up to " + formatDuration(double(largest)) +
                         " away from that of lower ranks, judged by when their collectives end. "
                         "Durations are right, but the ranks are out of line on the timeline and in a range.";
    return diagnostic;
}

} // namespace traceloom
