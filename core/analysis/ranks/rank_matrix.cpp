#include "core/analysis/engine/declare.h"
#include "core/analysis/ranks/blame.h"
#include "core/base/format.h"

#include <set>

namespace traceloom {
namespace {

struct PairRow {
    int rank = 0;
    int peer = 0;
    std::int64_t messages = 0;
    std::optional<Total> bytes;
    Total waiting;
};

// Those in scope whose receive was not recorded, with the rank that each went to.
std::vector<std::pair<const Call*, const JobRank*>> loneSendsOf(const Job& job, const JobRank& rank, const Scope& scope)
{
    const RankDigest& digest = *rank.digest;
    const std::span<const Arrival> arrivals = arrivalsOf(job, rank.number);
    std::vector<std::pair<const Call*, const JobRank*>> sends;
    for (const Call& call : digest.calls.calls) {
        if (call.kind != CallKind::Send || !call.peer || digest.calls.lackGroups ||
            arrivalIn(arrivals, call.slice) != nullptr)
            continue;
        const std::int64_t peer = std::int64_t(*call.peer) + rank.worldBase;
        const bool isInSteps =
            !scope.steps || (call.step < digest.steps.size() && isInScope(rank, digest.steps[call.step], scope));
        if (peer < comparedRankBase && job.findRank(int(peer)) != nullptr && isInSteps &&
            (!scope.range || scope.range->isReachedBy(rank.toJob(call.range))))
            sends.emplace_back(&call, job.findRank(int(peer)));
    }
    return sends;
}

void addMessage(PairRow& row, std::optional<std::int64_t> bytes)
{
    ++row.messages;
    if (bytes)
        row.bytes = row.bytes.value_or(Total()) += *bytes;
}

std::vector<PairRow> pairRows(AnalysisContext& context)
{
    const Job& job = context.job;
    if (!job.collectives)
        return {};
    const Collectives& all = *job.collectives;
    std::map<std::pair<std::uint32_t, std::uint32_t>, PairRow> pairs;
    std::vector<bool> counts(all.list.size());
    for (CollectiveId id = 0; id < all.list.size(); ++id) {
        const Collective& collective = all.list[id];
        counts[id] = collective.memberCount > 1 && isInScope(job, collective, context.scope);
        if (counts[id] && collective.isMessage)
            addMessage(pairs[{all.membersOf(collective).front().rank, all.membersOf(collective).back().rank}],
                       collective.bytes);
    }
    for (std::uint32_t rank = 0; rank < job.ranks.size(); ++rank) {
        for (const auto& [call, peer] : loneSendsOf(job, job.ranks[rank], context.scope))
            addMessage(pairs[{rank, std::uint32_t(peer - job.ranks.data())}], call->bytes);
        for (const Arrival& arrival : all.arrivals[rank]) {
            const Collective& collective = all.list[arrival.collective];
            if (counts[arrival.collective] && arrival.waited > 0 && !collective.awaitsProfiler)
                pairs[{collective.last.rank, rank}].waiting += arrival.waited;
        }
    }
    if (const auto lone = std::ranges::find(job.diagnostics, "unmatched-calls", &Diagnostic::code);
        lone != job.diagnostics.end())
        context.notes.push_back(
            {Severity::Info, "calls-left-out",
             "The wait times leave out " + counted(lone->count, "call") + " with no match on another rank.",
             lone->count});
    std::vector<PairRow> rows;
    for (auto& [ranks, row] : pairs) {
        row.rank = job.ranks[ranks.first].number;
        row.peer = job.ranks[ranks.second].number;
        if (context.scope.hasRank(row.rank) || context.scope.hasRank(row.peer))
            rows.push_back(row);
    }
    return rows;
}

std::vector<Chart> matrices(const Rows<PairRow>& rows, const AnalysisContext&)
{
    const bool hasSizes = std::ranges::any_of(rows, [](const PairRow& row) { return row.bytes.has_value(); });
    std::set<std::int64_t> numbers;
    for (const PairRow& row : rows)
        numbers.insert({row.rank, row.peer});
    const std::vector<std::int64_t> ranks(numbers.begin(), numbers.end());
    const auto placeOf = [&](int number) {
        return std::size_t(std::ranges::lower_bound(ranks, number) - ranks.begin());
    };
    HeatMap sent{.title = hasSizes ? "Bytes sent" : "Messages sent",
                 .unit = hasSizes ? Unit::Bytes : Unit::Count,
                 .ranks = ranks,
                 .steps = ranks,
                 .values = std::vector<std::optional<double>>(ranks.size() * ranks.size()),
                 .swatch = Swatch::Communication,
                 .pairWords = {{"From", "To"}}};
    HeatMap waited = sent;
    waited.title = "Waiting for the rank that arrived last";
    waited.unit = Unit::Time;
    waited.swatch = Swatch::Slower;
    waited.pairWords = {{"Late", "Waits"}};
    for (const PairRow& row : rows) {
        const std::size_t cell = placeOf(row.rank) * ranks.size() + placeOf(row.peer);
        if (row.messages > 0)
            sent.values[cell] = hasSizes ? double(row.bytes.value_or(Total())) : double(row.messages);
        waited.values[cell] = double(row.waiting);
    }
    if (std::ranges::none_of(rows, [](const PairRow& row) { return row.messages > 0; }))
        return {std::move(waited)};
    return {std::move(sent), std::move(waited)};
}

Matches callsOfPair(const ScopedRank& scoped, const RowRequest& request)
{
    const Job& job = request.job;
    std::vector<SliceId> found;
    for (const Arrival& arrival : arrivalsOf(job, scoped.number())) {
        const Collective& collective = job.collectives->list[arrival.collective];
        const std::span<const CallRef> members = job.collectives->membersOf(collective);
        const auto is = [&](const char* column, CallRef member) {
            return request.filter.wants(column, job.ranks[member.rank].number);
        };
        const auto isPeer = [&](CallRef member) { return member != collective.last && is("peer", member); };
        const bool isSent = collective.isMessage && is("rank", members.front()) && is("peer", members.back());
        if (scoped.contains(arrival.slice) &&
            (isSent || (is("rank", collective.last) && std::ranges::any_of(members, isPeer))))
            found.push_back(arrival.slice);
    }
    for (const auto& [call, peer] : loneSendsOf(job, scoped.place(), {})) {
        if (scoped.contains(call->slice) && request.filter.wants("rank", scoped.number()) &&
            request.filter.wants("peer", peer->number))
            found.push_back(call->slice);
    }
    return found;
}

} // namespace

Analysis rankMatrixAnalysis()
{
    using R = PairRow;
    return AnalysisOf<R>{
        .about = {"rank_matrix",
                  "Rank by rank",
                  "What each rank sends to each peer, and how long that peer waits for it in messages and collectives.",
                  {"No call in this scope has a matching call on another rank."}},
        .columns = {{&R::rank, rankColumn},
                    {&R::peer, "peer", "Peer", Unit::Id},
                    {&R::messages, "messages", "Messages", Unit::Count},
                    {&R::bytes, "bytes", "Bytes", Unit::Bytes},
                    {&R::waiting, "waiting_us", "Peer waits", Unit::Time}},
        .rows = ofJob(pairRows),
        .page = {Topic::Ranks, "Matrix",
                 "A red row is a rank that others wait for. It may itself have waited: see its column."},
        .keys = {&R::rank, &R::peer},
        .charts = matrices,
        .slicesOf = callsOfPair};
}

} // namespace traceloom
