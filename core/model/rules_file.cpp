#include "core/model/rules_file.h"

#include "core/base/text.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace traceloom {
namespace {

constexpr std::string_view rulesFormat = "traceloom-rules";
constexpr std::size_t largestRulesBytes = 16'000'000;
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

[[noreturn]] void refuseRules(const std::string& origin, const std::string& cause)
{
    throw std::runtime_error(origin + ": The rules could not be read: " + cause + ".");
}

// One text, or a list of them. Empty if it is anything else.
std::vector<std::string> textsOf(simdjson::dom::element value)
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

// Returns what is wrong with it, or nothing.
std::string readConditions(simdjson::dom::element json, WorkRule& rule)
{
    const simdjson::dom::object members = json;
    for (const simdjson::dom::key_value_pair member : members) {
        const auto list = std::ranges::find_if(listKeys, [&](const auto& entry) { return entry.first == member.key; });
        const auto flag = std::ranges::find_if(flagKeys, [&](const auto& entry) { return entry.first == member.key; });
        const std::string key = "“" + std::string(member.key) + "”";
        if (list != listKeys.end() && (rule.*list->second = textsOf(member.value)).empty())
            return "needs a text or a list of texts for " + key;
        if (flag != flagKeys.end() && member.value.get(rule.*flag->second) != simdjson::SUCCESS)
            return "needs true or false for " + key;
        if (list == listKeys.end() && flag == flagKeys.end() && member.key != "class" && member.key != "note")
            return "has the unknown key " + key;
    }
    const bool hasList =
        std::ranges::any_of(listKeys, [&](const auto& entry) { return !(rule.*entry.second).empty(); });
    return hasList || rule.needsCollectiveName ? "" : "has no condition";
}

WorkClass classNamed(std::string_view word)
{
    return WorkClass(std::ranges::find(classWords, toLower(word)) - classWords.begin());
}

std::string readRule(simdjson::dom::element json, WorkRule& rule)
{
    std::string_view word;
    if (json["class"].get(word) != simdjson::SUCCESS || classNamed(word) == WorkClass::None)
        return "needs a “class” of computation, communication, memory or other";
    rule.result = classNamed(word);
    return readConditions(json, rule);
}

} // namespace

std::vector<Producer> parseProducers(std::string_view json)
{
    simdjson::dom::parser parser;
    std::vector<Producer> producers;
    const simdjson::dom::array list = parser.parse(json.data(), json.size());
    for (const simdjson::dom::element entry : list) {
        Producer& producer = producers.emplace_back(Producer{std::string(entry["name"])});
        const auto conditionsOf = [&](simdjson::dom::element rule) {
            WorkRule read{.origin = "built-in, for " + producer.name};
            if (const std::string fault = readConditions(rule, read); !fault.empty())
                refuseRules(producer.name, "a rule " + fault);
            return read;
        };
        const simdjson::dom::array signs = entry["signs"];
        for (const simdjson::dom::element sign : signs)
            producer.signs.push_back(conditionsOf(sign));
        const simdjson::dom::array rules = entry["rules"];
        for (const simdjson::dom::element rule : rules) {
            const std::string_view word = rule["class"];
            producer.rules.emplace_back(conditionsOf(rule), word == "api_call" ? Role::ApiCall
                                                            : word == "marker" ? Role::DeviceMarker
                                                                               : Role::Work);
            producer.rules.back().first.result = classNamed(word);
        }
        if (simdjson::dom::element labels; entry["ranks_by"].get(labels) == simdjson::SUCCESS)
            producer.rankLabels = textsOf(labels);
        if (std::string_view key; entry["step_arg"].get(key) == simdjson::SUCCESS)
            producer.stepArg = key;
    }
    return producers;
}

WorkRules parseRules(std::string_view json, const std::string& origin)
{
    if (json.starts_with("\xEF\xBB\xBF"))
        json.remove_prefix(3);
    simdjson::dom::parser parser;
    simdjson::dom::element root;
    if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS)
        refuseRules(origin, "it is not valid JSON");
    std::string_view format;
    std::int64_t version = 0;
    simdjson::dom::array list;
    if (root["format"].get(format) != simdjson::SUCCESS || format != rulesFormat ||
        root["version"].get(version) != simdjson::SUCCESS || version < 1)
        refuseRules(origin, "it needs “format”: “traceloom-rules” and a “version”");
    if (version > rulesVersion)
        refuseRules(origin, "it has format version " + std::to_string(version) + ", which takes a newer Traceloom");
    if (root["rules"].get(list) != simdjson::SUCCESS)
        refuseRules(origin, "it has no list “rules”");
    WorkRules rules;
    for (const simdjson::dom::element entry : list) {
        if (const std::string fault = readRule(entry, rules.emplace_back(WorkRule{.origin = origin})); !fault.empty())
            refuseRules(origin, "rule " + std::to_string(rules.size()) + " " + fault);
    }
    return rules;
}

WorkRules readRulesFile(const std::filesystem::path& path)
{
    errno = 0;
    std::ifstream file(path, std::ios::binary);
    std::string text;
    for (std::array<char, 4096> block{}; file && text.size() <= largestRulesBytes;)
        text.append(block.data(), std::size_t(file.read(block.data(), block.size()).gcount()));
    if (text.size() > largestRulesBytes)
        refuseRules(pathText(path), "it is over the limit of 16 MB");
    if (!file.eof())
        refuseRules(pathText(path), std::generic_category().message(errno));
    return parseRules(text, pathText(path));
}

std::string encodeRules(const WorkRules& rules)
{
    // Rules that version 1 can hold stay readable for older releases.
    const bool hasPatterns = std::ranges::any_of(rules, [](const WorkRule& rule) {
        return !(rule.namePatterns.empty() && rule.processes.empty() && rule.threads.empty() && rule.args.empty());
    });
    std::string json = "{\n  \"format\": " + jsonString(rulesFormat) +
                       ",\n  \"version\": " + std::to_string(hasPatterns ? rulesVersion : 1) + ",\n  \"rules\": [";
    for (const WorkRule& rule : rules) {
        json.append(&rule == rules.data() ? "\n" : ",\n")
            .append("    {\"class\": ")
            .append(jsonString(classWords[std::size_t(rule.result)]));
        for (const auto& [key, list] : listKeys) {
            for (const std::string& text : rule.*list) {
                json.append(&text == (rule.*list).data() ? ", " + jsonString(key) + ": [" : ", ")
                    .append(jsonString(text));
                json.append(&text == &(rule.*list).back() ? "]" : "");
            }
        }
        for (const auto& [key, flag] : flagKeys)
            json += rule.*flag ? ", " + jsonString(key) + ": true" : "";
        json += '}';
    }
    return json + "\n  ]\n}\n";
}

} // namespace traceloom
