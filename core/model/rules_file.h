#pragma once

#include "core/model/work_rules.h"

#include <filesystem>

// The JSON form of classification rules; docs/stored-files.md describes it.
namespace traceloom {

constexpr int rulesVersion = 2;

// Both throw std::runtime_error with a message that names the origin or the file, the rule and the cause.
WorkRules parseRules(std::string_view json, const std::string& origin);
WorkRules readRulesFile(const std::filesystem::path& path);

std::string encodeRules(const WorkRules& rules);

// Tells whether two versions of the program have the same built-in rules, however their file is laid out.
std::uint64_t builtInRulesHash();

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
