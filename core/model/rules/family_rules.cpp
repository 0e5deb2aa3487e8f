#include "core/model/rules/family_rules.h"

#include "core/base/text.h"
#include "core/model/rules/rule_json.h"

#include <unordered_map>

namespace traceloom {
namespace {

// Made by the build from resources/kernel-families.json.
constexpr std::string_view builtInFamiliesText =
#include "generated/kernel_families.inc"
    ;

std::optional<Family> familyBy(const WorkRules& rules, const WorkTraits& work)
{
    const auto found =
        std::ranges::find_if(rules, [&](const WorkRule& rule) { return rule.family && matches(rule, work); });
    return found != rules.end() ? found->family : std::nullopt;
}

// The types of its parameters name much that a kernel does not do.
std::string_view withoutParameters(std::string_view name)
{
    int depth = 0;
    for (std::size_t at = name.ends_with(')') ? name.size() : 0; at-- > 0;) {
        depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
        if (depth == 0)
            return name.substr(0, at);
    }
    return name;
}

// Each built-in rule looks at one of the two. The ranks of a job have the same names, so a thread asks about each once.
std::optional<Family> builtInFamilyOf(std::string_view name, bool isOperator)
{
    constexpr std::size_t mostNames = 1 << 14;
    static const WorkRules rules = parseBuiltInRules(builtInFamiliesText);
    thread_local std::array<std::unordered_map<std::string, std::optional<Family>>, 2> remembered;
    auto& known = remembered[isOperator ? 1 : 0];
    if (known.size() >= mostNames)
        known.clear();
    const auto [entry, isNew] = known.try_emplace(std::string(name));
    if (isNew)
        entry->second = familyBy(rules, isOperator ? WorkTraits{.operatorName = name} : WorkTraits{name});
    return entry->second;
}

} // namespace

std::optional<Family> familyOf(const WorkTraits& work, WorkClass workClass, const WorkRules& userRules)
{
    if (const std::optional<Family> family = familyBy(userRules, work))
        return family;
    if (workClass == WorkClass::Communication)
        return Family::Communication;
    if (const std::optional<Family> family = builtInFamilyOf(work.operatorName, true))
        return family;
    if (workClass == WorkClass::Memory)
        return Family::Copy;
    return builtInFamilyOf(withoutParameters(work.name), false);
}

} // namespace traceloom
