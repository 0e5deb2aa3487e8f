#include "core/base/text.h"
#include "core/formats/json/json_text.h"
#include "core/producers/pytorch/pytorch.h"

namespace traceloom::pytorch {
namespace {

std::optional<int> countIn(std::string_view object, std::string_view key)
{
    const auto value = parseDecimal(json::withoutQuotes(json::member(object, key)), 0);
    return value && *value >= 0 && *value < 1'000'000'000 ? std::optional(int(*value)) : std::nullopt;
}

ProcessGroup processGroupIn(std::string_view object)
{
    ProcessGroup group{json::textOf(json::member(object, "pg_name")), json::textOf(json::member(object, "pg_desc")),
                       countIn(object, "pg_size").value_or(0)};
    for (const std::int64_t member : integersIn(json::member(object, "ranks")))
        group.members.push_back(int(member));
    if (group.size > 0 && group.size != std::ssize(group.members))
        group.members.clear();
    group.size = std::max(group.size, int(group.members.size()));
    return group;
}

DeviceModel deviceModelIn(std::string_view object)
{
    const auto textAt = [&](std::string_view key) { return validUtf8(json::textOf(json::member(object, key))); };
    return {textAt("id"), textAt("name"), textAt("computeMajor") + "." + textAt("computeMinor"),
            countIn(object, "numSms").value_or(0), parseReal(textAt("totalGlobalMem")).value_or(0)};
}

Nanos latestTime(const Rank& rank)
{
    Nanos latest = 0;
    scanColumns(
        SliceId(0), rank.size(), [&](SliceId, Nanos start) { latest = std::max(latest, start); }, rank.start);
    for (const Counter& counter : rank.counters)
        latest = std::max(latest, std::ranges::max(counter.times));
    return latest;
}

} // namespace

void readHeader(RankBuilder& draft, ImportOutput& file)
{
    RankInfo& info = draft.info();
    for (const auto& [key, value] : file.header) {
        if (key == "distributedInfo") {
            info.declaredRank = countIn(value, "rank");
            info.worldSize = countIn(value, "world_size");
            for (const std::string_view group : json::elementsOf(json::member(value, "pg_config")))
                info.groups.push_back(processGroupIn(group));
        } else if (key == "host_name") {
            info.host = validUtf8(json::textOf(value));
        } else if (key == "deviceProperties") {
            for (const std::string_view device : json::elementsOf(value))
                info.deviceModels.push_back(deviceModelIn(device));
            if (!info.deviceModels.empty())
                info.device = info.deviceModels.front().name;
        } else if (key == "baseTimeNanoseconds") {
            const Nanos base = parseDecimal(json::withoutQuotes(value), 0).value_or(-1);
            if (base >= 0 && base <= maxTime - latestTime(draft.draft()))
                info.baseTime = base;
            else
                file.diagnostics.push_back({Severity::Warning, "invalid-base-time",
                                            "Ignored “baseTimeNanoseconds”, which is not a plausible date. This rank "
                                            "may be misaligned with the others."});
        }
    }
}

} // namespace traceloom::pytorch
