#include "core/storage/rules/rule_book.h"

#include "core/storage/files/whole_file.h"
#include "core/storage/rules/rules_file.h"

#include <atomic>
#include <mutex>

namespace traceloom {
namespace {

constexpr const char* ownOrigin = "your rules";

std::mutex oneWriteAtATime;
std::atomic<unsigned> latestWrite;

} // namespace

RuleBook::RuleBook(std::filesystem::path ownFile) : m_ownFile(std::move(ownFile))
{
    try {
        if (std::error_code error; std::filesystem::exists(m_ownFile, error))
            m_own = readRulesFile(m_ownFile);
    } catch (const std::runtime_error& error) {
        m_problem = error.what();
    }
    for (WorkRule& rule : m_own)
        rule.origin = ownOrigin;
}

WorkRules RuleBook::all() const
{
    WorkRules rules;
    for (const WorkRules* part : {&m_chosenNow, &m_fromCommandLine, &m_fromView, &m_own}) {
        for (const WorkRule& rule : *part) {
            const auto isSame = [&](WorkRule earlier) {
                earlier.origin = rule.origin;
                return earlier == rule;
            };
            if (std::ranges::none_of(rules, isSame))
                rules.push_back(rule);
        }
    }
    return rules;
}

std::function<void()> RuleBook::saving() const
{
    return [path = m_ownFile, problem = m_problem, json = encodeRules(m_own), number = ++latestWrite] {
        if (!problem.empty())
            throw std::runtime_error(problem + " Your choice holds until the window closes, and is not saved.");
        // Of two quick choices, the later must be the one that stays in the file.
        const std::lock_guard lock(oneWriteAtATime);
        std::error_code ignored; // the write names the cause
        std::filesystem::create_directories(path.parent_path(), ignored);
        if (number == latestWrite)
            writeWholeFile(path, json);
    };
}

void RuleBook::choose(const std::string& name, std::optional<WorkClass> workClass)
{
    for (WorkRules* rules : {&m_chosenNow, &m_own, &m_fromView}) {
        std::erase_if(*rules, [&](const WorkRule& rule) {
            return rule == WorkRule{.result = rule.result, .names = {name}, .origin = rule.origin};
        });
        if (workClass && rules != &m_fromView)
            rules->insert(rules->begin(), {.result = *workClass, .names = {name}, .origin = ownOrigin});
    }
}

} // namespace traceloom
