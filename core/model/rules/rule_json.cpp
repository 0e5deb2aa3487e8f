#include "core/model/rules/rule_json.h"

#include "core/base/text.h"

#include <simdjson.h>

#include <algorithm>
#include <array>

namespace traceloom {
namespace {

constexpr std::array<std::string_view, 4> classWords{"computation", "communication", "memory", "other"};

constexpr std::array<std::pair<std::string_view, std::vector<std::string> WorkRule::*>, 8> listKeys{
    {{"category", &WorkRule::categories},
     {"name_is", &WorkRule::names},
     {"name_starts_with", &WorkRule::prefixes},
     {"name_contains", &WorkRule::parts},
     {"name_like", &WorkRule::namePatterns},
     {"process", &WorkRule::processes},
     {"thread", &WorkRule::threads},
     {"arg", &WorkRule::args}}};
constexpr std::array<std::pair<std::string_view, bool WorkRule::*>, 2> flagKeys{
    {{"names_collective", &WorkRule::needsCollectiveName}, {"loose", &WorkRule::isLoose}}};

} // namespace

std::vector<std::string> textsOf(const simdjson::dom::element& value)
{
    std::vector<std::string> texts;
    if (value.is_string())
        texts.emplace_back(std::string_view(value));
    if (value.is_array()) {
        const simdjson::dom::array list = value;
        for (const simdjson::dom::element item : list)
            texts.emplace_back(item.is_string() ? std::string_view(item) : std::string_view());
    }
    return std::ranges::count(texts, "") > 0 ? std::vector<std::string>() : texts;
}

void readConditions(const simdjson::dom::element& json, WorkRule& rule)
{
    const simdjson::dom::object members = json;
    for (const simdjson::dom::key_value_pair member : members) {
        const auto list = std::ranges::find_if(listKeys, [&](const auto& entry) { return entry.first == member.key; });
        const auto flag = std::ranges::find_if(flagKeys, [&](const auto& entry) { return entry.first == member.key; });
        const std::string key = "“" + std::string(member.key) + "”";
        if (list != listKeys.end() && (rule.*list->second = textsOf(member.value)).empty())
            throw BadRule("needs a text or a list of texts for " + key, member.key);
        if (flag != flagKeys.end() && member.value.get(rule.*flag->second) != simdjson::SUCCESS)
            throw BadRule("needs true or false for " + key, member.key);
        if (list == listKeys.end() && flag == flagKeys.end() && member.key != "class" && member.key != "note")
            throw BadRule("has the unknown key " + key, member.key);
    }
    const bool hasList =
        std::ranges::any_of(listKeys, [&](const auto& entry) { return !(rule.*entry.second).empty(); });
    if (!hasList && !rule.needsCollectiveName)
        throw BadRule("has no condition", {});
}

WorkClass classNamed(std::string_view word)
{
    return WorkClass(std::ranges::find(classWords, toLower(word)) - classWords.begin());
}

WorkRules parseBuiltInRules(std::string_view json)
{
    simdjson::dom::parser parser;
    const simdjson::dom::array list = parser.parse(json.data(), json.size())["rules"];
    WorkRules rules;
    for (const simdjson::dom::element entry : list)
        rules.push_back(ruleFromJson(entry, "built-in"));
    return rules;
}

WorkRule ruleFromJson(const simdjson::dom::element& json, const std::string& origin)
{
    std::string_view word;
    if (json["class"].get(word) != simdjson::SUCCESS || classNamed(word) == WorkClass::None)
        throw BadRule("needs a “class” of computation, communication, memory or other", "class");
    WorkRule rule{.result = classNamed(word), .origin = origin};
    readConditions(json, rule);
    return rule;
}

std::string ruleAsJson(const WorkRule& rule)
{
    std::string json = "{\"class\": " + jsonString(classWords[std::size_t(rule.result)]);
    for (const auto& [key, list] : listKeys) {
        for (const std::string& text : rule.*list) {
            json.append(&text == (rule.*list).data() ? ", " + jsonString(key) + ": [" : ", ").append(jsonString(text));
            json.append(&text == &(rule.*list).back() ? "]" : "");
        }
    }
    for (const auto& [key, flag] : flagKeys)
        json += rule.*flag ? ", " + jsonString(key) + ": true" : "";
    return json + '}';
}

} // namespace traceloom
