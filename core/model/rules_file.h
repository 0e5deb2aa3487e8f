#pragma once

#include "core/model/work_rules.h"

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
// Takes resources/built-in-rules.json.
WorkRules parseBuiltInRules(std::string_view json);

// What is known of a program that writes plain slices.
struct Producer {
    std::string name;
    WorkRules signs; // each matches some slice of its files
    // Work without a class gets one by its name, as a kernel does.
    std::vector<std::pair<WorkRule, Role>> rules;
    // The numbers after these, in the names of a track's process and thread, tell its rank and the ranks' order.
    std::vector<std::string> rankLabels;
    std::string stepArg;
};

// Takes resources/producers.json.
std::vector<Producer> parseProducers(std::string_view json);

} // namespace traceloom
