#include "core/explorer/source_code.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#include <algorithm>
#include <fstream>

namespace traceloom {
namespace {

constexpr std::uintmax_t largestSourceFile = 8 << 20;
constexpr std::size_t mostPathParts = 40;
constexpr std::size_t longestShownLine = 240;
constexpr int linesBefore = 2;

// Those after the last that could lead out of a folder, such as ".." or a drive.
std::vector<std::string> safePartsOf(std::string path)
{
    std::ranges::replace(path, '\\', '/');
    std::vector<std::string> parts;
    for (const std::string_view part : split(path, '/')) {
        if (part == ".." || mentions(part, ":") || printable(part) != part)
            parts.clear();
        else if (!part.empty() && part != ".")
            parts.emplace_back(part);
    }
    parts.erase(parts.begin(), parts.end() - std::ptrdiff_t(std::min(parts.size(), mostPathParts)));
    return parts;
}

std::optional<std::vector<std::string>> linesOfFile(const std::filesystem::path& file)
{
    std::error_code failure;
    if (!std::filesystem::is_regular_file(file, failure) ||
        std::filesystem::file_size(file, failure) > largestSourceFile)
        return std::nullopt;
    std::ifstream stream(file, std::ios::binary);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);)
        lines.emplace_back(
            withoutByteOrderMark(line).substr(0, withoutByteOrderMark(line).find_last_not_of("\r \t") + 1));
    return stream.is_open() ? std::optional(std::move(lines)) : std::nullopt;
}

bool namesFunction(const std::vector<std::string>& lines, const std::string& function)
{
    return function.starts_with('<') ||
           std::ranges::any_of(lines, [&](const std::string& line) { return mentions(line, function); });
}

std::vector<std::string> asShown(std::span<const std::string> lines)
{
    std::vector<std::string> shown;
    std::size_t indent = std::string::npos;
    for (const std::string& line : lines) {
        std::string spaced;
        for (const char c : line.substr(0, longestShownLine))
            spaced += c == '\t' ? std::string(4, ' ') : std::string(1, c);
        indent = std::min(indent, spaced.find_first_not_of(' '));
        shown.push_back(printable(spaced) + (line.size() > longestShownLine ? "…" : ""));
    }
    for (std::string& line : shown)
        line.erase(0, indent);
    return shown;
}

SourceExcerpt excerptOf(const std::filesystem::path& file, const std::vector<std::string>& lines, const CodeLine& code,
                        int linesAfter)
{
    const std::string otherVersion = " It may be another version than the one that the job ran.";
    SourceExcerpt excerpt{absolutePath(file), code.line, std::max(code.line - linesBefore, 1)};
    if (code.line > std::ssize(lines)) {
        excerpt.problem = "The file ends before line " + std::to_string(code.line) + "." + otherVersion;
        return excerpt;
    }
    excerpt.lines = asShown({lines.begin() + excerpt.firstLine - 1,
                             lines.begin() + std::min<std::ptrdiff_t>(code.line + linesAfter, std::ssize(lines))});
    if (!namesFunction(lines, code.function))
        excerpt.problem = "The file has no “" + printable(code.function) + "”." + otherVersion;
    return excerpt;
}

} // namespace

std::optional<CodeLine> codeLineOf(std::string_view frame)
{
    constexpr std::int64_t lastLine = 100'000'000;
    const std::size_t close = frame.rfind("):");
    const std::size_t open = close != std::string_view::npos ? frame.rfind('(', close) : close;
    if (open == std::string_view::npos || open == 0 || frame.starts_with('<'))
        return std::nullopt;
    const std::optional<std::int64_t> line = parseInteger(frame.substr(open + 1, close - open - 1));
    // Folded stacks have an underscore for the space.
    const std::string_view function = frame.substr(std::min(close + 3, frame.size()));
    return line && *line > 0 && *line < lastLine
               ? std::optional(CodeLine{std::string(frame.substr(0, open)), int(*line), std::string(function)})
               : std::nullopt;
}

SourceExcerpt findSource(const CodeLine& code, std::span<const std::filesystem::path> folders, int linesAfter)
{
    const std::vector<std::string> parts = safePartsOf(code.path);
    for (auto first = parts.begin(); first != parts.end(); ++first) {
        for (std::filesystem::path file : folders) {
            std::for_each(first, parts.end(), [&](const std::string& part) { file /= pathFromText(part); });
            // A bare name such as utils.py may well be another package's.
            const bool isBareName = first != parts.begin() && first + 1 == parts.end();
            if (const auto lines = linesOfFile(file); lines && (!isBareName || namesFunction(*lines, code.function)))
                return excerptOf(file, *lines, code, linesAfter);
        }
    }
    return {.line = code.line, .problem = "“" + printable(code.path) + "” is in none of the source folders."};
}

} // namespace traceloom
