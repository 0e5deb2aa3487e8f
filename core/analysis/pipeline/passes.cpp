#include "core/analysis/pipeline/passes.h"

#include "core/base/text.h"
#include "core/model/enclosing.h"
#include "core/producers/producer.h"

#include <utility>

namespace traceloom {
namespace {

constexpr Nanos timesTheShortestPass = 12;
constexpr Nanos longestGapInAnUpdate = 200'000;

// When the rank's messages were asked for, ascending.
std::vector<Nanos> messageTimesOf(const Rank& rank)
{
    const PackedCalls& calls = rank.meaning.calls;
    const std::optional<StringId> message = calls.operations.find("sendrecv");
    std::vector<Nanos> times;
    for (const Call& call : calls.calls) {
        if (call.kind != CallKind::Collective || call.operation == message)
            times.push_back(rank.start[rank.launch[call.slice] != noSlice ? rank.launch[call.slice] : call.slice]);
    }
    std::ranges::sort(times);
    return times;
}

// Some formats record each pass as one slice.
std::vector<MicrobatchPass> recordedPasses(const Rank& rank, const PassNames& names)
{
    std::vector<MicrobatchPass> passes;
    for (const SliceId slice : computingSlicesOf(rank)) {
        MicrobatchPass& pass = passes.emplace_back(MicrobatchPass{rank.range(slice), rank.step[slice]});
        pass.kind = rank.name(slice).starts_with(names.backwardPrefix)  ? PassKind::Backward
                    : rank.name(slice).starts_with(names.forwardPrefix) ? PassKind::Forward
                                                                        : PassKind::Update;
        pass.microbatch = parseInteger(rank.arg(slice, names.microbatchArg).value_or("")).value_or(-1);
    }
    return passes;
}

// A pass ends at a message, or where the direction changes. An update also ends where it waits for a collective.
std::vector<MicrobatchPass> inferredPasses(const Rank& rank, const std::vector<Nanos>& messages)
{
    const std::vector<char> isBackward = rank.typesWhere(
        [](const SliceType& type, auto) { return type.has(Trait::BackwardOperator) || type.has(Trait::BackwardPass); });
    MarkedAncestors backward(rank, isBackward);
    std::vector<MicrobatchPass> passes;
    std::size_t messagesBefore = 0;
    const std::vector<SliceId> slices = computingSlicesOf(rank);
    const auto causeOf = [&](SliceId slice) { return rank.launch[slice] != noSlice ? rank.launch[slice] : slice; };
    std::map<StepId, Nanos> updateStarts;
    for (const SliceId slice : slices) {
        if (backward.innermostOf(causeOf(slice)) != noSlice)
            updateStarts[rank.step[slice]] = rank.end(slice);
    }
    for (const SliceId slice : slices) {
        const SliceId cause = causeOf(slice);
        const auto update = updateStarts.find(rank.step[slice]);
        const bool hasWaitedInUpdate = update != updateStarts.end() && rank.start[slice] >= update->second &&
                                       !passes.empty() &&
                                       rank.start[slice] > passes.back().range.end + longestGapInAnUpdate;
        const PassKind kind = backward.innermostOf(cause) != noSlice ? PassKind::Backward : PassKind::Forward;
        const auto sent = std::size_t(std::ranges::upper_bound(messages, rank.start[cause]) - messages.begin());
        if (std::exchange(messagesBefore, sent) != sent || passes.empty() || passes.back().kind != kind ||
            passes.back().step != rank.step[slice] || hasWaitedInUpdate)
            passes.push_back({rank.range(slice), rank.step[slice], kind, -1});
        passes.back().range = passes.back().range.united(rank.range(slice));
    }
    return passes;
}

// A few operators between two messages, as those that make a buffer, are no pass.
void tidyStep(std::span<MicrobatchPass> passes, std::vector<MicrobatchPass>& tidy, bool dropsShortOnes)
{
    const auto lastBackward =
        std::ranges::find(passes.rbegin(), passes.rend(), PassKind::Backward, &MicrobatchPass::kind);
    for (auto pass = passes.rbegin(); pass != lastBackward && lastBackward != passes.rend(); ++pass)
        pass->kind = PassKind::Update;
    std::array<Nanos, 3> longest{};
    for (const MicrobatchPass& pass : passes)
        longest[std::size_t(pass.kind)] = std::max(longest[std::size_t(pass.kind)], pass.range.length());
    std::array<std::int64_t, 3> counts{};
    for (MicrobatchPass pass : passes) {
        if (pass.range.length() <= (dropsShortOnes && pass.kind != PassKind::Update
                                        ? longest[std::size_t(pass.kind)] / timesTheShortestPass
                                        : 0))
            continue;
        const std::int64_t nth = counts[std::size_t(pass.kind)]++;
        pass.microbatch = pass.microbatch >= 0 ? pass.microbatch : nth;
        tidy.push_back(pass);
    }
}

std::vector<MicrobatchPass> passesOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const PassNames& names = producerNamed(rank.info.producer).passNames;
    const bool areRecorded = !names.forwardPrefix.empty();
    const std::vector<Nanos> messages = messageTimesOf(rank);
    if (!areRecorded && messages.empty())
        return {};
    std::vector<MicrobatchPass> passes = areRecorded ? recordedPasses(rank, names) : inferredPasses(rank, messages);
    std::vector<MicrobatchPass> tidy;
    for (auto first = passes.begin(); first != passes.end();) {
        const auto end =
            std::find_if(first, passes.end(), [&](const MicrobatchPass& pass) { return pass.step != first->step; });
        tidyStep({std::exchange(first, end), end}, tidy, !areRecorded);
    }
    return tidy;
}

bool areSound(const std::vector<MicrobatchPass>& passes)
{
    return std::ranges::all_of(passes, [](const MicrobatchPass& pass) {
        return pass.kind <= PassKind::Update && pass.range.start >= -maxTime && pass.range.isValid() &&
               pass.range.end <= maxTime + maxDuration;
    });
}

} // namespace

std::vector<SliceId> computingSlicesOf(const Rank& rank)
{
    std::vector<SliceId> slices;
    std::ranges::copy_if(rank.work, std::back_inserter(slices),
                         [&](SliceId work) { return rank.typeOf(work).workClass == WorkClass::Computation; });
    MarkedAncestors operators(rank,
                              rank.typesWhere([](const SliceType& type, auto) { return type.role == Role::Operator; }));
    for (SliceId slice = 0; rank.work.empty() && slice < rank.size(); ++slice) {
        if (operators.isOutermost(slice) && !rank.typeOf(slice).has(Trait::PeerWait))
            slices.push_back(slice);
    }
    if (rank.work.empty())
        std::ranges::stable_sort(slices, {}, [&](SliceId slice) { return rank.start[slice]; });
    return slices;
}

const Partial<std::vector<MicrobatchPass>> passesPartial{.key = "passes", .ofSlices = passesOf, .isSound = areSound};

} // namespace traceloom
