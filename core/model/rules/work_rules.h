#pragma once

#include "core/model/slice_type.h"

#include <span>
#include <string>

namespace traceloom {

struct WorkTraits {
    std::string_view name;
    std::string_view category;
    bool namesCollective = false; // its args say which collective it carries out
    std::string_view process;
    std::string_view thread;
    std::span<const std::string> args; // as "key=value"
    std::string_view operatorName;     // known only once it has its class
};

// Matches where all of its conditions that are set hold. A list holds if any of its texts does.
struct WorkRule {
    WorkClass result = WorkClass::Computation; // None where it gives only a family
    std::vector<std::string> categories;
    std::vector<std::string> names;
    std::vector<std::string> prefixes;
    std::vector<std::string> parts;
    // Patterns, in which * stands for any text.
    std::vector<std::string> namePatterns;
    std::vector<std::string> processes;
    std::vector<std::string> threads;
    std::vector<std::string> args;
    std::vector<std::string> operators;
    std::optional<Family> family;
    bool needsCollectiveName = false;
    bool isLoose = false; // names are compared in lower case, and without a leading "void "
    std::string origin;   // for the user: "built-in", or the file

    bool operator==(const WorkRule&) const = default;
};

struct Classification {
    WorkClass workClass = WorkClass::Computation;
    std::string reason; // which rule matched, as a phrase
};

using WorkRules = std::vector<WorkRule>;

const WorkRules& builtInRules();

bool matches(const WorkRule& rule, const WorkTraits& work);
// What matched and whose rule it is, as a phrase, if it does.
std::optional<std::string> reasonFor(const WorkRule& rule, const WorkTraits& work);
// By the first rule that matches. Each must have a class.
std::optional<Classification> classifyBy(const WorkRules& rules, const WorkTraits& work);

// By the first built-in rule that matches; else it is computation.
Classification classifyWork(const WorkTraits& work);

inline WorkTraits traitsOf(const SliceType& type, const StringPool& strings)
{
    return {strings[type.name], strings[type.category]};
}

} // namespace traceloom
