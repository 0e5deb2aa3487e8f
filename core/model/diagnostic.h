#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traceloom {

enum class Severity : std::uint8_t { Info, Warning, Error };

constexpr std::string_view severityName(Severity severity)
{
    return severity == Severity::Info ? "INFO" : severity == Severity::Warning ? "WARNING" : "ERROR";
}

// Something the user should know about the input. Codes are listed in docs/formats.md and never change.
struct Diagnostic {
    Severity severity = Severity::Info;
    std::string code;
    std::string message; // whole sentences; the loader puts the file's name in front
    std::int64_t count = 1;
    std::string file;
    std::optional<int> rank;
};

} // namespace traceloom
