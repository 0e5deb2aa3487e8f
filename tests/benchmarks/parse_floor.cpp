#include "tests/benchmarks/benchmarks.h"

#include <simdjson.h>

#include <ctime>

namespace traceloom::bench {
namespace {

std::size_t visitEvents(simdjson::ondemand::parser& parser, const simdjson::padded_string& json)
{
    using simdjson::ondemand::field;
    std::size_t checksum = 0;
    simdjson::ondemand::document document = parser.iterate(json);
    for (simdjson::ondemand::object event : document["traceEvents"].get_array()) {
        for (field member : event) {
            if (member.key() != "args") {
                checksum += std::hash<std::string_view>{}(member.value().raw_json_token());
                continue;
            }
            for (field arg : member.value().get_object())
                checksum += arg.key() == "correlation" ? std::size_t(arg.value().get_int64().value()) : 0;
        }
    }
    return checksum;
}

} // namespace

double parseFloorSeconds(const std::string& json)
{
    const simdjson::padded_string padded(json);
    simdjson::ondemand::parser parser;
    double best = std::numeric_limits<double>::max();
    for (int run = 0; run < 3; ++run) {
        const std::clock_t start = std::clock();
        if (visitEvents(parser, padded) == 0)
            throw std::runtime_error("the trace has no events");
        best = std::min(best, double(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return best;
}

} // namespace traceloom::bench
