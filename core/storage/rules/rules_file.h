#pragma once

#include "core/model/rules/work_rules.h"

#include <filesystem>

// The files of users' classification rules; docs/stored-files.md describes them.
namespace traceloom {

class JsonValue;

// Both throw std::runtime_error with a message that names the origin or the file, the rule, the cause and the line.
WorkRules parseRules(std::string_view json, const std::string& origin);
WorkRules readRulesFile(const std::filesystem::path& path);
// For rules within another file. Throws BadFile.
WorkRules rulesFrom(const JsonValue& json, const std::string& origin);

std::string encodeRules(const WorkRules& rules);

} // namespace traceloom
