#include "core/analysis/findings/finding.h"

#include "core/analysis/ranks/collective_charts.h"
#include "core/analysis/ranks/exposed_stretches.h"
#include "core/analysis/replay/code_place.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/producers/python/frames.h"
#include "core/structure/steps/rank_digest.h"
#include "core/structure/steps/stalls.h"

namespace traceloom {
namespace {

std::vector<SliceId> callsWhere(const ScopedRank& scoped, const std::function<bool(const Call&)>& isWanted)
{
    std::vector<SliceId> found;
    for (const Call& call : scoped.entry().digest->calls.calls) {
        if (scoped.contains(call.slice) && isWanted(call))
            found.push_back(call.slice);
    }
    return found;
}

// The calls that blocked, or else the work that came late.
std::vector<SliceId> slicesBehindStalls(const ScopedRank& scoped, bool wantsBlockingCalls)
{
    std::vector<SliceId> found;
    for (const StallStretch& stall : stallsOf(scoped.rank())) {
        if (stall.length > 0 && scoped.contains(stall.next) && stall.cause != Stall::DataLoader &&
            (!wantsBlockingCalls || stall.cause == Stall::Synchronisation))
            found.push_back(wantsBlockingCalls ? stall.culprit : stall.next);
    }
    return found;
}

std::vector<SliceId> doubtfulSlices(const ScopedRank& scoped)
{
    std::vector<SliceId> found;
    for (const Doubt& doubt : scoped.rank().meaning.doubts) {
        if (doubt.kind != Doubt::Kind::WrongEnd && scoped.contains(doubt.slice))
            found.push_back(doubt.slice);
    }
    return found;
}

} // namespace

std::string roughDuration(double nanos)
{
    const TimeUnit unit = unitFor(nanos);
    const double value = nanos / double(unit.size);
    return formatFixed(value, unit.size == 1 || std::abs(value) >= 99.95 ? 0 : 1).append(" ").append(unit.symbol);
}

std::string quotedName(std::string_view name)
{
    return "“" + printable(anyNameLabel(name)) + "”";
}

Matches slicesOfFinding(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    if (!request.filter.text("kind"))
        return slicesOfRankStep(scoped, request);
    const std::string_view kind = *request.filter.text("kind");
    const std::optional<std::string_view> name = request.filter.text("name");
    if (!rank.work.empty() && (kind == "blocking_calls" || kind == "tiny_kernels" || kind == "host_bound")) {
        if (std::vector<SliceId> found = slicesBehindStalls(scoped, kind == "blocking_calls"); !found.empty())
            return found;
    }
    if (kind == "unrecorded_work")
        return doubtfulSlices(scoped);
    if (kind == "data_loader")
        return slicesOfTypes(scoped, [](const SliceType& type, auto) { return type.has(Trait::DataLoading); });
    if (kind == "slow_group" && !NumberSet::parse(name.value_or("")).value_or(NumberSet()).contains(scoped.number()))
        return {};
    if (kind == "exposed_communication")
        return exposedCalls(scoped);
    if (kind == "low_bandwidth" || kind == "slow_link" || kind == "slow_group" || kind == "undecided") {
        return callsWhere(scoped, [&](const Call& call) {
            return kind == "low_bandwidth" ? call.bytes == parseInteger(name.value_or(""))
                                           : !kind.starts_with("slow_") || call.bytes.value_or(1 << 20) >= 1 << 20;
        });
    }
    std::vector<SliceId> found = slicesOfTypes(scoped, [&](const SliceType& type, std::string_view own) {
        if (name)
            return own == name || rank.strings[type.frame] == name;
        return rank.work.empty() ? type.role == Role::Operator : type.workClass == WorkClass::Computation;
    });
    // A function such as sleep() is called from many places, and the finding is about one of them.
    const std::optional<std::string_view> where = request.filter.text("where");
    if (!where || !python::isFrame(*where))
        return found;
    const CodePlaces places(rank);
    std::vector<SliceId> there = found;
    std::erase_if(there, [&](SliceId slice) { return isHostSlice(rank.role(slice)) && places.of(slice) != where; });
    return there.empty() && request.filter.number("peer") != scoped.number() ? found : there;
}

RowFilter filterOf(const Finding& finding)
{
    return {{"kind", finding.kind},
            {"rank", cellOf(finding.rank)},
            {"name", cellOf(finding.name)},
            {"peer", cellOf(finding.peer)},
            {"shown_step", cellOf(finding.shownStep)},
            {"shown_rank", cellOf(finding.shownRank)},
            {"where", cellOf(finding.where)},
            {"change", cellOf(finding.change)}};
}

std::optional<std::int64_t> rankToShow(const RowFilter& filter)
{
    return filter.number(filter.text("rank") ? "rank" : "shown_rank");
}

Statements statementsOf(std::span<const Finding> findings)
{
    Statements chart;
    for (const Finding& own : findings)
        chart.lines.push_back({own.saving ? roughDuration(std::max(*own.saving, 0.0)) : "?", own.message,
                               own.rank.has_value(), filterOf(own)});
    return chart;
}

} // namespace traceloom
