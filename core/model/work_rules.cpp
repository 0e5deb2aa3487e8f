#include "core/model/work_rules.h"

#include "core/base/text.h"
#include "core/model/rules_file.h"

#include <algorithm>

namespace traceloom {
namespace {

// Made by the build from resources/built-in-rules.json.
constexpr std::string_view builtInRulesText =
#include "generated/built_in_rules.inc"
    ;

bool fitsPattern(std::string_view text, std::string_view pattern)
{
    const std::vector<std::string_view> parts = split(pattern, '*');
    if (parts.size() == 1 || !text.starts_with(parts.front()))
        return text == pattern;
    text.remove_prefix(parts.front().size());
    for (const std::string_view part : std::span(parts).subspan(1, parts.size() - 2)) {
        if (!mentions(text, part))
            return false;
        text.remove_prefix(text.find(part) + part.size());
    }
    return text.ends_with(parts.back());
}

} // namespace

std::optional<std::string> matchOf(const WorkRule& rule, const WorkTraits& work)
{
    std::string looseName = rule.isLoose ? toLower(work.name) : std::string();
    if (looseName.starts_with("void "))
        looseName.erase(0, 5);
    std::string matched;
    const auto add = [&](const std::string& phrase) { matched += (matched.empty() ? "" : " and ") + phrase; };
    const auto holds = [&](const std::vector<std::string>& texts, const char* phrase, const auto& test) {
        const auto found = std::ranges::find_if(texts, [&](const std::string& text) {
            return test(rule.isLoose && &texts != &rule.processes && &texts != &rule.threads && &texts != &rule.args
                            ? toLower(text)
                            : text);
        });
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
        holds(rule.parts, "its name contains", [&](const std::string& text) { return mentions(name, text); }) &&
        holds(rule.namePatterns, "its name is like",
              [&](const std::string& text) { return fitsPattern(name, text); }) &&
        holds(rule.processes, "its process is",
              [&](const std::string& text) { return fitsPattern(work.process, text); }) &&
        holds(rule.threads, "its thread is", [&](const std::string& text) { return fitsPattern(work.thread, text); }) &&
        holds(rule.args, "it has the arg", [&](const std::string& text) {
            return std::ranges::any_of(work.args, [&](const std::string& arg) { return fitsPattern(arg, text); });
        });
    return matches ? std::optional(matched) : std::nullopt;
}

std::optional<Classification> classifyBy(const WorkRules& rules, const WorkTraits& work)
{
    for (const WorkRule& rule : rules) {
        if (const auto matched = matchOf(rule, work))
            return Classification{rule.result, *matched + " (" + rule.origin + ")"};
    }
    return std::nullopt;
}

Classification classifyWork(const WorkTraits& work, const WorkRules& userRules)
{

    for (const WorkRules* rules : {&userRules, &builtInRules()}) {
        if (const auto found = classifyBy(*rules, work))
            return *found;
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

const WorkRules& builtInRules()
{
    static const WorkRules rules = parseBuiltInRules(builtInRulesText);
    return rules;
}

} // namespace traceloom
