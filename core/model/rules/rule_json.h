#pragma once

#include "core/model/rules/work_rules.h"

#include <stdexcept>

namespace simdjson::dom {
class element;
}

// The JSON form of a classification rule; docs/stored-files.md describes it.
namespace traceloom {

// The text goes on from "a rule".
struct BadRule : std::runtime_error {
    BadRule(const std::string& cause, std::string_view faultyKey) : std::runtime_error(cause), key(faultyKey) {}

    std::string key; // empty if the fault is in the whole
};

// Throws BadRule.
WorkRule ruleFromJson(const simdjson::dom::element& json, const std::string& origin);
std::string ruleAsJson(const WorkRule& rule);
// Takes a file of the resources.
WorkRules parseBuiltInRules(std::string_view json);

// The parts of a rule, for producers' data. The first throws BadRule.
void readConditions(const simdjson::dom::element& json, WorkRule& rule);
// One text, or a list of them. Empty if it is anything else.
std::vector<std::string> textsOf(const simdjson::dom::element& value);
// None for any other word.
WorkClass classNamed(std::string_view word);

} // namespace traceloom
