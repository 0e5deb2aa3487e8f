#pragma once

#include "core/model/work_rules.h"

#include <filesystem>

// The JSON form of classification rules; docs/stored-files.md describes it.
namespace traceloom {

constexpr int rulesVersion = 1;

// Both throw std::runtime_error with a message that names the origin or the file, the rule and the cause.
WorkRules parseRules(std::string_view json, const std::string& origin);
WorkRules readRulesFile(const std::filesystem::path& path);

std::string encodeRules(const WorkRules& rules);

} // namespace traceloom
