#include "core/storage/rules/rules_file.h"

#include "core/base/text.h"
#include "core/model/rules/rule_json.h"
#include "core/storage/files/json_file.h"

namespace traceloom {
namespace {

constexpr std::string_view rulesFormat = "traceloom-rules";
constexpr int rulesVersion = 3;

template <class GetText>
WorkRules rulesIn(const std::string& origin, GetText getText)
{
    try {
        return rulesFrom(JsonFile(getText()).root(), origin);
    } catch (const BadFile& bad) {
        throw std::runtime_error(origin + ": The rules could not be read: " + bad.what() + ".");
    }
}

} // namespace

WorkRules rulesFrom(const JsonValue& json, const std::string& origin)
{
    const std::int64_t version = json["version"].integer();
    if (const bool isOurs = json["format"].text() == rulesFormat; !isOurs || version < 1)
        json[isOurs ? "version" : "format"].refuse("it needs “format”: “traceloom-rules” and a “version”");
    if (version > rulesVersion)
        json["version"].refuse("it has format version " + std::to_string(version) + ", which needs a newer Traceloom");
    const JsonValue list = json["rules"];
    if (!list || !list.element()->is_array())
        list.refuse("it has no list “rules”");
    WorkRules rules;
    for (const JsonValue& entry : list.items()) {
        try {
            rules.push_back(ruleFromJson(*entry.element(), origin));
        } catch (const BadRule& bad) {
            entry[bad.key].refuse("rule " + std::to_string(rules.size() + 1) + " " + bad.what());
        }
        for (const std::string& key : entry.keys())
            entry[key]; // all were made use of
    }
    return rules;
}

WorkRules parseRules(std::string_view json, const std::string& origin)
{
    return rulesIn(origin, [&] { return json; });
}

WorkRules readRulesFile(const std::filesystem::path& path)
{
    return rulesIn(pathText(path), [&] { return readWholeFile(path); });
}

std::string encodeRules(const WorkRules& rules)
{
    // Rules that an earlier version can hold stay readable for older releases.
    const bool hasPatterns = std::ranges::any_of(rules, [](const WorkRule& rule) {
        return !(rule.namePatterns.empty() && rule.processes.empty() && rule.threads.empty() && rule.args.empty());
    });
    const bool hasFamilies = std::ranges::any_of(rules, [](const WorkRule& rule) { return rule.family.has_value(); });
    std::string json = "{\n  \"format\": " + jsonString(rulesFormat) + ",\n  \"version\": " +
                       std::to_string(hasFamilies   ? rulesVersion
                                      : hasPatterns ? 2
                                                    : 1) +
                       ",\n  \"rules\": [";
    for (const WorkRule& rule : rules)
        json.append(&rule == rules.data() ? "\n    " : ",\n    ").append(ruleAsJson(rule));
    return json + "\n  ]\n}\n";
}

} // namespace traceloom
