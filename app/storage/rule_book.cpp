#include "app/storage/rule_book.h"

#include "core/storage/rules/rules_file.h"
#include "widgets/controls/output_file.h"
#include "widgets/support/qt_text.h"

#include <QDir>

#include <atomic>
#include <mutex>

namespace traceloom {
namespace {

constexpr const char* ownOrigin = "your rules";

std::mutex oneWriteAtATime;
std::atomic<unsigned> latestWrite;

} // namespace

RuleBook::RuleBook(QString ownFile) : m_ownFile(std::move(ownFile))
{
    try {
        if (QFileInfo::exists(m_ownFile))
            m_own = readRulesFile(toPaths({m_ownFile}).front());
    } catch (const std::runtime_error& error) {
        m_problem = printableText(error.what());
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

void RuleBook::save(const std::function<void(const QString&)>& onProblem)
{
    if (!m_problem.isEmpty()) {
        onProblem(m_problem + QObject::tr(" Your choice holds until the window closes, and is not saved."));
        return;
    }
    m_writer.start(
        [path = m_ownFile, json = encodeRules(m_own), number = ++latestWrite](const Execution&) {
            // Of two quick choices, the later must be the one that stays in the file.
            const std::lock_guard lock(oneWriteAtATime);
            QDir().mkpath(QFileInfo(path).path());
            return number == latestWrite ? writeWholeFile(path, QByteArray::fromStdString(json)) : QString();
        },
        [onProblem](const QString& problem) {
            if (!problem.isEmpty())
                onProblem(problem);
        });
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
