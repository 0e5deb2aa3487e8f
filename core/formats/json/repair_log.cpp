#include "core/formats/json/repair_log.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/json/json_text.h"

namespace traceloom::json {
namespace {

struct FaultText {
    const char* code;
    const char* done;
    const char* meaning;
};

constexpr const char* harmless = "Times and counts are not affected.";

constexpr std::array<FaultText, faultKinds> faultTexts{{
    {"unescaped-quote", "Read unescaped quotes as text", harmless},
    {"invalid-escape", "Read backslashes that start no escape as text", harmless},
    {"control-character", "Read raw control characters as text", harmless},
    {"invalid-utf8", "Replaced bytes that are not UTF-8", "Names that differ only in them count as one."},
    {"missing-value", "Read a missing value as unknown", "Times are not affected, unless another warning says so."},
    {"bare-word", "Read unquoted words as text", "Times are not affected, unless another warning says so."},
    {"not-a-number", "Read “inf” or “nan” as unknown", "Times are not affected, unless another warning says so."},
    {"stray-comma", "Ignored stray commas", harmless},
    {"damaged-json", "Repaired a missing or stray bracket, quote or comma",
     "Those events may lack args, or have a wrong name or time."},
    {"stray-bytes", "Ignored bytes that belong to no event", "Totals do not include any events that they overwrote."},
    {"nesting-too-deep", "Left out JSON nested deeper than the limit of 256 levels",
     "Totals do not include those events."},
}};

static_assert(deepestNesting == 256);

} // namespace

std::string excerptAround(std::string_view text, std::size_t at)
{
    constexpr std::size_t reach = 60;
    const std::size_t from = std::min(at - std::min(at, reach), text.size());
    std::string excerpt;
    for (const char c : trimmed(text.substr(from, at - from + reach))) {
        if (!isSpace(c) || !excerpt.ends_with(' '))
            excerpt += isSpace(c) ? ' ' : c;
    }
    return printable(excerpt);
}

void RepairLog::add(const Repair& repair, std::string_view text, std::uint64_t offset, std::optional<TimeRange> time)
{
    for (std::size_t fault = 0; fault < faultKinds; ++fault) {
        const std::optional<std::size_t> at = repair.firstFault[fault];
        if (at && (!repair.has(Fault::TooDeep) || Fault(fault) == Fault::TooDeep))
            m_tallies[fault].add([&] { return Place{offset + *at, time, excerptAround(text, *at)}; });
    }
}

void RepairLog::report(std::vector<Diagnostic>& diagnostics) const
{
    for (std::size_t fault = 0; fault < faultKinds; ++fault) {
        const auto& [count, first] = m_tallies[fault];
        const FaultText& text = faultTexts[fault];
        if (count == 0)
            continue;
        diagnostics.push_back({Fault(fault) == Fault::TooDeep ? Severity::Error : Severity::Warning, text.code,
                               std::string(text.done) + " in " + counted(count, "place") +
                                   (count > 1 ? ", first" : ",") + " at byte " +
                                   formatCount(std::int64_t(*first.byte)) + ". " + text.meaning,
                               count, first});
    }
}

} // namespace traceloom::json
