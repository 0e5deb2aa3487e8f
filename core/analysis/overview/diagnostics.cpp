#include "core/analysis/engine/declare.h"

namespace traceloom {
namespace {

struct DiagnosticRow {
    std::string severity, message, code;
    std::optional<int> rank;
    std::optional<std::string> file;
    std::int64_t count = 0;
    std::optional<std::int64_t> byte;
    std::optional<Nanos> time;
    std::optional<std::string> excerpt;
};

std::vector<DiagnosticRow> diagnosticsOf(AnalysisContext& context)
{
    const auto ifAny = [](const std::string& text) { return text.empty() ? std::nullopt : std::optional(text); };
    std::vector<Diagnostic> all = context.job.diagnostics;
    all.insert(all.end(), context.notes.begin(), context.notes.end());
    std::vector<DiagnosticRow> rows;
    rows.reserve(all.size());
    for (const Diagnostic& entry : all) {
        rows.push_back(
            {std::string(severityName(entry.severity)), entry.message, entry.code, entry.rank, ifAny(entry.file),
             entry.count, entry.first.byte,
             entry.first.time ? std::optional(entry.first.time->start - context.job.extent.start) : std::nullopt,
             ifAny(entry.first.excerpt)});
    }
    return rows;
}

} // namespace

Analysis diagnosticsAnalysis()
{
    using R = DiagnosticRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"diagnostics",
                  "Diagnostics",
                  "Warnings and notes on the input: what was repaired, skipped or looks unreliable. Ignores the scope.",
                  {"Every file was read completely, and nothing was left out."}},
        .columns = {{&R::severity, "severity", "Severity", Unit::Text},
                    {&R::message, "message", "Message", Unit::Text},
                    {&R::code, "code", "Code", Unit::Text},
                    {&R::rank, rankColumn},
                    {&R::file, "file", "File", Unit::Name},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::byte, "first_byte", "Byte", Unit::Count},
                    {&R::time, "first_at_us", "Time", Unit::Time},
                    {&R::excerpt, "excerpt", "There", Unit::Name}},
        .rows = ofJob(diagnosticsOf)};
    analysis.takesNotes = true;
    return analysis;
}

} // namespace traceloom
