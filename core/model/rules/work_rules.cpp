#include "core/model/rules/work_rules.h"

#include "core/base/text.h"
#include "core/model/rules/rule_json.h"

#include <algorithm>

namespace traceloom {
namespace {

// Made by the build from resources/built-in-rules.json.
constexpr std::string_view builtInRulesText =
#include "generated/built_in_rules.inc"
    ;

constexpr auto isUpper = [](char c) { return c >= 'A' && c <= 'Z'; };

bool fitsPattern(std::string_view text, std::string_view pattern)
{
    const std::size_t first = pattern.find('*');
    if (first == std::string_view::npos || !text.starts_with(pattern.substr(0, first)))
        return text == pattern;
    text.remove_prefix(first);
    pattern.remove_prefix(first + 1);
    for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(star + 1)) {
        const std::size_t found = text.find(pattern.substr(0, star));
        if (found == std::string_view::npos)
            return false;
        text.remove_prefix(found + star);
    }
    return text.ends_with(pattern);
}

// note(phrase, text) for each condition that holds, until one does not.
template <class Note>
bool match(const WorkRule& rule, const WorkTraits& work, Note note)
{
    if (rule.needsCollectiveName && !work.namesCollective)
        return false;
    std::string looseName = rule.isLoose ? toLower(work.name) : std::string();
    if (looseName.starts_with("void "))
        looseName.erase(0, 5);
    const std::string_view name = rule.isLoose ? looseName : work.name;
    const std::string operatorName = rule.isLoose ? toLower(work.operatorName) : std::string(work.operatorName);
    const auto holds = [&](const std::vector<std::string>& texts, bool isLoose, const char* phrase, const auto& test) {
        const auto found = std::ranges::find_if(texts, [&](const std::string& text) {
            return isLoose && std::ranges::any_of(text, isUpper) ? test(toLower(text)) : test(text);
        });
        if (found != texts.end())
            note(phrase, &texts == &rule.names ? std::string_view() : std::string_view(*found));
        return texts.empty() || found != texts.end();
    };
    using Text = std::string_view;
    if (rule.needsCollectiveName)
        note("its args name a collective", Text());
    return holds(rule.categories, rule.isLoose, "its category is", [&](Text text) { return work.category == text; }) &&
           holds(rule.names, rule.isLoose, "it has this name", [&](Text text) { return name == text; }) &&
           holds(rule.prefixes, rule.isLoose, "its name starts with",
                 [&](Text text) { return name.starts_with(text); }) &&
           holds(rule.parts, rule.isLoose, "its name contains", [&](Text text) { return mentions(name, text); }) &&
           holds(rule.namePatterns, rule.isLoose, "its name is like",
                 [&](Text text) { return fitsPattern(name, text); }) &&
           holds(rule.operators, rule.isLoose, "its operator is",
                 [&](Text text) { return !operatorName.empty() && fitsPattern(operatorName, text); }) &&
           holds(rule.processes, false, "its process is", [&](Text text) { return fitsPattern(work.process, text); }) &&
           holds(rule.threads, false, "its thread is", [&](Text text) { return fitsPattern(work.thread, text); }) &&
           holds(rule.args, false, "it has the arg", [&](Text text) {
               return std::ranges::any_of(work.args, [&](Text arg) { return fitsPattern(arg, text); });
           });
}

} // namespace

bool matches(const WorkRule& rule, const WorkTraits& work)
{
    return match(rule, work, [](const char*, std::string_view) {});
}

std::optional<std::string> reasonFor(const WorkRule& rule, const WorkTraits& work)
{
    std::string reason;
    const auto note = [&](const char* phrase, std::string_view text) {
        reason.append(reason.empty() ? "" : " and ").append(phrase);
        if (!text.empty())
            reason.append(" “").append(text).append("”");
    };
    return match(rule, work, note) ? std::optional(reason + " (" + rule.origin + ")") : std::nullopt;
}

std::optional<Classification> classifyBy(const WorkRules& rules, const WorkTraits& work)
{
    for (const WorkRule& rule : rules) {
        if (const auto reason = reasonFor(rule, work))
            return Classification{rule.result, *reason};
    }
    return std::nullopt;
}

Classification classifyWork(const WorkTraits& work)
{
    return classifyBy(builtInRules(), work).value_or(Classification{WorkClass::Computation, "the default"});
}

const WorkRules& builtInRules()
{
    static const WorkRules rules = parseBuiltInRules(builtInRulesText);
    return rules;
}

} // namespace traceloom
