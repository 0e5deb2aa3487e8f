#pragma once

#include "core/model/rules/work_rules.h"

#include <filesystem>
#include <functional>

namespace traceloom {

// The window's classification rules: the user's own, which are kept in a file, and before those the
// ones that came with the command line or a saved view.
class RuleBook {
public:
    explicit RuleBook(std::filesystem::path ownFile);

    // Why the user's file could not be read, or empty. Such a file is never overwritten.
    const std::string& problem() const { return m_problem; }
    WorkRules all() const;

    void setFromCommandLine(WorkRules rules) { m_fromCommandLine = std::move(rules); }
    void setFromView(WorkRules rules) { m_fromView = std::move(rules); }
    // The choice holds at once, whatever else matches that name. Without a class it is forgotten.
    void choose(const std::string& name, std::optional<WorkClass> workClass);
    // Work for any thread that writes the user's own as they are now. It throws std::runtime_error.
    std::function<void()> saving() const;

private:
    std::filesystem::path m_ownFile;
    std::string m_problem;
    WorkRules m_own;
    WorkRules m_chosenNow;
    WorkRules m_fromCommandLine;
    WorkRules m_fromView;
};

} // namespace traceloom
