#include "core/analysis/engine/declare.h"

#include <cmath>
#include <map>

namespace traceloom {
namespace {

struct TransferSum {
    NetworkTransfer last;
    std::int64_t count = 0;
    std::array<double, 3> micros{}; // slack, observed and stall

    // Rounded down, for each host and again for all, as XProf does.
    double mean(std::size_t which) const { return std::floor(micros[which] / double(count)); }
};
using TransferSums = std::map<std::string, TransferSum>;

TransferSums transfersOfHost(const ScopedRank& scoped)
{
    TransferSums sums;
    for (const NetworkTransfer& own : scoped.rank().programs.transfers) {
        if (own.slice == noSlice || !scoped.contains(own.slice))
            continue;
        TransferSum& sum = sums[own.name];
        sum = {own,
               sum.count + 1,
               {sum.micros[0] + double(own.slack), sum.micros[1] + double(own.observed),
                sum.micros[2] + double(own.stall)}};
    }
    return sums;
}

struct TransferRow {
    std::string name, receiveOp, sendOp;
    double slack = 0, observed = 0, stall = 0;
    std::int64_t count = 0;
    double totalStall = 0;
    std::int64_t bytes = 0;
    std::optional<double> neededGigabits;
};

std::vector<TransferRow> transferRows(const Parts<TransferSums>& parts, AnalysisContext&)
{
    TransferSums all;
    for (const auto& [rank, sums] : parts) {
        for (const auto& [name, own] : sums) {
            TransferSum& sum = all[name];
            sum.last = own.last;
            sum.count += own.count;
            for (std::size_t which = 0; which < sum.micros.size(); ++which)
                sum.micros[which] += own.mean(which) * double(own.count);
        }
    }
    std::vector<TransferRow> rows;
    rows.reserve(all.size());
    for (const auto& [name, sum] : all) {
        rows.push_back({name, sum.last.receiveOp, sum.last.sendOp, 1000 * sum.mean(0), 1000 * sum.mean(1),
                        1000 * sum.mean(2), sum.count, 1000 * sum.mean(2) * double(sum.count), sum.last.bytes,
                        sum.mean(0) > 0 ? std::optional(double(sum.last.bytes) / sum.mean(0) * 0.008) : std::nullopt});
    }
    return largestFirst(std::move(rows), [](const TransferRow& row) { return Total::nearest(row.totalStall); });
}

Matches slicesOfTransfers(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    for (const NetworkTransfer& own : scoped.rank().programs.transfers) {
        if (own.slice != noSlice && scoped.contains(own.slice) && request.filter.wants("dcn_collective_name", own.name))
            found.slices.push_back(own.slice);
    }
    return found;
}

} // namespace

Analysis dcnCollectiveStatsAnalysis()
{
    using R = TransferRow;
    return AnalysisOf<R>{
        .about =
            {"dcn_collective_stats",
             "DCN collectives",
             "For each collective between TPU slices, the time available to it and the time that it stalled the core.",
             {"There are no collectives between TPU slices in this scope. They come from the XPlane profiles of a "
              "job on several slices."}},
        .columns = {{&R::name, "dcn_collective_name", "Collective", Unit::Name},
                    {&R::receiveOp, "recv_op_name", "Receive op"},
                    {&R::sendOp, "send_op_name", "Send op"},
                    {&R::slack, "slack_time_ms", "Slack", Unit::TimeInMillis},
                    {&R::observed, "observed_duration_ms", "Observed", Unit::TimeInMillis},
                    {&R::stall, "stall_duration_ms", "Stall", Unit::TimeInMillis},
                    {&R::count, "occurrences", "Count", Unit::Count},
                    {&R::totalStall, "total_stall_ms", "Total stall", Unit::TimeInMillis},
                    {&R::bytes, "data_transmitted_bytes", "Sent", Unit::Bytes},
                    {&R::neededGigabits, "required_bandwidth_gbit_per_s", "Required Gbit/s", Unit::Quantity}},
        .rows = merged(transfersOfHost, transferRows),
        .page = {Topic::Programs, "DCN collectives",
                 "A collective stalls if the network gives less than the bandwidth that it needs to finish within its "
                 "slack."},
        .keys = {&R::name},
        .bars = {{"Total stall", {&R::name}, &R::totalStall, {Swatch::Communication}}},
        .slicesOf = slicesOfTransfers};
}

} // namespace traceloom
