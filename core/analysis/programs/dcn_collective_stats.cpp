#include "core/analysis/registry.h"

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

TransferSums transfersOfHost(const ScopedRank& scoped, const Parameters&)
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

std::vector<Row> transferRows(std::vector<std::any>& parts, AnalysisContext&)
{
    TransferSums all;
    for (std::any& part : parts) {
        for (const auto& [name, own] : std::any_cast<TransferSums&>(part)) {
            TransferSum& sum = all[name];
            sum.last = own.last;
            sum.count += own.count;
            for (std::size_t which = 0; which < sum.micros.size(); ++which)
                sum.micros[which] += own.mean(which) * double(own.count);
        }
    }
    std::vector<Row> rows;
    for (const auto& [name, sum] : all) {
        rows.push_back({name, sum.last.receiveOp, sum.last.sendOp, 1000 * sum.mean(0), 1000 * sum.mean(1),
                        1000 * sum.mean(2), sum.count, 1000 * sum.mean(2) * double(sum.count), sum.last.bytes,
                        sum.mean(0) > 0 ? Cell(double(sum.last.bytes) / sum.mean(0) * 0.008) : Cell()});
    }
    sortByColumn(rows, 7);
    return rows;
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
    return {.name = "dcn_collective_stats",
            .title = "DCN collectives",
            .explanation =
                "For each collective between TPU slices, the time that it had and the time that it stalled the core.",
            .whenEmpty = "There are no collectives between TPU slices in this scope. They come from the XPlane "
                         "profiles of a job on several slices.",
            .columns = {{"dcn_collective_name", "Collective", Unit::Name},
                        {"recv_op_name", "Receive op"},
                        {"send_op_name", "Send op"},
                        {"slack_time_ms", "Slack", Unit::TimeInMillis},
                        {"observed_duration_ms", "Observed", Unit::TimeInMillis},
                        {"stall_duration_ms", "Stall", Unit::TimeInMillis},
                        {"occurrences", "Count", Unit::Count},
                        {"total_stall_ms", "Total stall", Unit::TimeInMillis},
                        {"data_transmitted_bytes", "Sent", Unit::Bytes},
                        {"required_bandwidth_gbit_per_s", "Needs Gbit/s", Unit::Quantity}},
            .ofRank = transfersOfHost,
            .merge = transferRows,
            .view = {.topic = Topic::Programs,
                     .tab = "DCN collectives",
                     .howToRead = "A collective stalls if the network gives less than the bandwidth that it needs to "
                                  "finish within its slack.",
                     .keys = {"dcn_collective_name"},
                     .charts = barCharts({{.title = "Total stall",
                                           .by = {"dcn_collective_name"},
                                           .values = {"total_stall_ms"},
                                           .swatches = {Swatch::Communication}}}),
                     .slicesOf = slicesOfTransfers}};
}

} // namespace traceloom
