#include "core/model/work_rules.h"

#include "core/model/rules_file.h"
#include "core/support/text.h"

#include <algorithm>

namespace traceloom {
namespace {

// Made by the build from resources/built-in-rules.json.
constexpr std::string_view builtInRulesText =
#include "core/model/built_in_rules.inc"
    ;

// What matched, if the rule does.
std::optional<std::string> matchOf(const WorkRule& rule, const WorkTraits& work, std::string_view looseName)
{
    std::string matched;
    const auto add = [&](const std::string& phrase) { matched += (matched.empty() ? "" : " and ") + phrase; };
    const auto holds = [&](const std::vector<std::string>& texts, const char* phrase, const auto& test) {
        const auto found = std::ranges::find_if(
            texts, [&](const std::string& text) { return test(rule.isLoose ? toLower(text) : text); });
        if (found != texts.end())
            add(&texts == &rule.names ? phrase : std::string(phrase) + " “" + *found + "”");
        return texts.empty() || found != texts.end();
    };
    const std::string_view name = rule.isLoose ? looseName : work.name;
    if (rule.needsCollectiveName)
        add("its args name a collective");
    const bool matches =
        (!rule.needsCollectiveName || work.namesCollective) &&
        holds(rule.categories, "its category is", [&](const std::string& text) { return work.category == text; }) &&
        holds(rule.names, "it has this name", [&](const std::string& text) { return name == text; }) &&
        holds(rule.prefixes, "its name starts with", [&](const std::string& text) { return name.starts_with(text); }) &&
        holds(rule.parts, "its name contains",
              [&](const std::string& text) { return name.find(text) != std::string_view::npos; });
    return matches ? std::optional(matched) : std::nullopt;
}

} // namespace

Classification classifyWork(const WorkTraits& work, const WorkRules& userRules)
{
    static const WorkRules builtIn = parseRules(builtInRulesText, "built-in");
    std::string looseName = toLower(work.name);
    if (looseName.starts_with("void "))
        looseName.erase(0, 5);
    for (const WorkRules* rules : {&userRules, &builtIn}) {
        for (const WorkRule& rule : *rules) {
            if (const auto matched = matchOf(rule, work, looseName))
                return {rule.result, *matched + " (" + rule.origin + ")"};
        }
    }
    return {WorkClass::Computation, "no rule matches"};
}

void assignClass(SliceType& type, StringPool& strings, const WorkRules& userRules)
{
    if (type.role != Role::Work)
        return;
    const Classification found = classifyWork(traitsOf(type, strings), userRules);
    type.workClass = found.workClass;
    type.classReason = strings.intern(found.reason);
}

} // namespace traceloom
