#include "core/model/rules/rule_json.h"

#include "core/base/text.h"

#include <simdjson.h>

#include <algorithm>
#include <array>

namespace traceloom {
namespace {

constexpr std::array<std::string_view, 4> classWords{"computation", "communication", "memory", "other"};

constexpr std::array<std::pair<std::string_view, std::vector<std::string> WorkRule::*>, 9> listKeys{
    {{"category", &WorkRule::categories},
     {"name_is", &WorkRule::names},
     {"name_starts_with", &WorkRule::prefixes},
     {"name_contains", &WorkRule::parts},
     {"name_like", &WorkRule::namePatterns},
     {"process", &WorkRule::processes},
     {"thread", &WorkRule::threads},
     {"arg", &WorkRule::args},
     {"operator", &WorkRule::operators}}};
constexpr std::array<std::pair<std::string_view, bool WorkRule::*>, 2> flagKeys{
    {{"names_collective", &WorkRule::needsCollectiveName}, {"loose", &WorkRule::isLoose}}};

Family familyIn(const simdjson::dom::element& value)
{
    std::string word = value.is_string() ? toLower(std::string_view(value)) : std::string();
    word = word == "normalization" ? "normalisation" : word;
    const auto place = std::size_t(std::ranges::find(familyWords, word) - familyWords.begin());
    if (place < familyWords.size())
        return Family(place);
    std::string known;
    for (const std::string_view own : familyWords)
        known.append(known.empty() ? "" : own == familyWords.back() ? " or " : ", ").append(own);
    throw BadRule("needs a “family” of " + known, "family");
}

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
            throw BadRule("needs a string or a list of strings for " + key, member.key);
        if (flag != flagKeys.end() && member.value.get(rule.*flag->second) != simdjson::SUCCESS)
            throw BadRule("needs true or false for " + key, member.key);
        if (list == listKeys.end() && flag == flagKeys.end() && member.key != "class" && member.key != "family" &&
            member.key != "note")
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
    WorkRule rule{.result = WorkClass::None, .origin = origin};
    if (simdjson::dom::element value; json["family"].get(value) == simdjson::SUCCESS)
        rule.family = familyIn(value);
    if (std::string_view word; json["class"].get(word) == simdjson::SUCCESS)
        rule.result = classNamed(word);
    if (rule.result == WorkClass::None && (!rule.family || json["class"].error() == simdjson::SUCCESS))
        throw BadRule("needs a “class” of computation, communication, memory or other, or only a “family”", "class");
    readConditions(json, rule);
    if (rule.result != WorkClass::None && !rule.operators.empty())
        throw BadRule("has a “class”, which cannot depend on the “operator”", "operator");
    if (rule.family &&
        (!rule.processes.empty() || !rule.threads.empty() || !rule.args.empty() || rule.needsCollectiveName))
        throw BadRule("has a “family”, which can depend only on the name, the category and the operator", "family");
    return rule;
}

std::string ruleAsJson(const WorkRule& rule)
{
    std::string json = "{";
    if (rule.result != WorkClass::None)
        json += "\"class\": " + jsonString(classWords[std::size_t(rule.result)]) + (rule.family ? ", " : "");
    if (rule.family)
        json += "\"family\": " + jsonString(familyWords[std::size_t(*rule.family)]);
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
