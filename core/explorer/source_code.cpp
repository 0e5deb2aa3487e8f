#include "core/explorer/source_code.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#include "core/producers/python/frames.h"
#include <algorithm>
#include <deque>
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

// A frame's line is that of the function's first decorator, of its `def`, or one within it.
bool definesFunction(const std::vector<std::string>& lines, const CodeLine& code)
{
    constexpr std::ptrdiff_t mostDecoratorLines = 20;
    const auto end = lines.begin() + std::min(code.line + mostDecoratorLines, std::ssize(lines));
    return code.function.starts_with('<') || std::any_of(lines.begin(), end, [&](const std::string& line) {
               return mentions(line, "def " + code.function) || mentions(line, "class " + code.function);
           });
}

// The files of that name, the least deep first. A home folder may be among the folders, so the search has its limits.
Paths filesNamed(const std::string& name, std::span<const std::filesystem::path> folders)
{
    constexpr int deepest = 5;
    constexpr int mostEntries = 50'000;
    Paths found;
    int seen = 0;
    std::deque<std::pair<std::filesystem::path, int>> open;
    for (const std::filesystem::path& folder : folders)
        open.emplace_back(folder, 0);
    for (; !open.empty() && seen < mostEntries; open.pop_front()) {
        const auto [folder, depth] = open.front();
        std::error_code failure;
        for (std::filesystem::directory_iterator entry(folder, failure), end;
             !failure && entry != end && ++seen < mostEntries; entry.increment(failure)) {
            const std::string own = pathText(entry->path().filename());
            std::error_code ignored;
            if (own == name)
                found.push_back(entry->path());
            else if (depth < deepest && !own.starts_with('.') && !entry->is_symlink(ignored) &&
                     entry->is_directory(ignored))
                open.emplace_back(entry->path(), depth + 1);
        }
    }
    return found;
}

std::size_t sharedEndingOf(std::filesystem::path file, const std::vector<std::string>& parts)
{
    std::size_t count = 0;
    for (; count < parts.size() && pathText(file.filename()) == parts[parts.size() - 1 - count]; ++count)
        file = file.parent_path();
    return count;
}

// Those whose paths end most like the parts come first.
Paths candidatesFor(const std::vector<std::string>& parts, std::span<const std::filesystem::path> folders)
{
    Paths found;
    for (auto first = parts.begin(); first != parts.end(); ++first) {
        for (std::filesystem::path file : folders) {
            std::for_each(first, parts.end(), [&](const std::string& part) { file /= pathFromText(part); });
            if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored))
                found.push_back(std::move(file));
        }
    }
    if (!parts.empty() && (found.empty() || sharedEndingOf(found.front(), parts) == 1))
        std::ranges::move(filesNamed(parts.back(), folders), std::back_inserter(found));
    std::ranges::stable_sort(found, std::greater(),
                             [&](const std::filesystem::path& file) { return sharedEndingOf(file, parts); });
    return found;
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
    if (!definesFunction(lines, code))
        excerpt.problem = "The file does not define “" + printable(code.function) + "” there." + otherVersion;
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
    const bool isLibrary = mentions(code.path, "-packages") || !python::isUsersFrame(code.path + "(1): f");
    std::optional<SourceExcerpt> doubtful;
    for (const std::filesystem::path& file : candidatesFor(parts, folders)) {
        // A file that shares no more than a name such as utils.py may well be another package's.
        const bool sharesOnlyName = sharedEndingOf(file, parts) == 1 && parts.size() > 1;
        const auto lines = sharesOnlyName && isLibrary ? std::nullopt : linesOfFile(file);
        if (!lines)
            continue;
        SourceExcerpt excerpt = excerptOf(file, *lines, code, linesAfter);
        if (excerpt.problem.empty())
            return excerpt;
        if (!doubtful && !sharesOnlyName)
            doubtful = std::move(excerpt);
    }
    if (doubtful)
        return *doubtful;
    return {.line = code.line, .problem = "“" + printable(code.path) + "” is in none of the source folders."};
}

} // namespace traceloom
