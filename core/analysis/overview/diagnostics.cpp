#include "core/analysis/registry.h"

namespace traceloom {
namespace {

std::vector<Row> diagnosticsOf(std::vector<std::any>&, AnalysisContext& context)
{
    const Job& job = context.job;
    std::vector<Diagnostic> all = job.diagnostics;
    all.insert(all.end(), context.notes.begin(), context.notes.end());
    std::vector<Row> rows;
    rows.reserve(all.size());
    for (const Diagnostic& entry : all) {
        rows.push_back({std::string(severityName(entry.severity)), entry.message, entry.code,
                        entry.rank ? Cell(*entry.rank) : Cell(), entry.file.empty() ? Cell() : Cell(entry.file),
                        entry.count, entry.first.byte ? Cell(std::int64_t(*entry.first.byte)) : Cell(),
                        entry.first.time ? Cell(entry.first.time->start - job.extent.start) : Cell(),
                        entry.first.excerpt.empty() ? Cell() : Cell(entry.first.excerpt)});
    }
    return rows;
}

} // namespace

Analysis diagnosticsAnalysis()
{
    return {.name = "diagnostics",
            .title = "Diagnostics",
            .explanation = "What was repaired, left out or doubted, whatever the scope.",
            .whenEmpty = "Every file was read whole, and nothing was left out.",
            .columns = {{"severity", "Severity", Unit::Text},
                        {"message", "Message", Unit::Text},
                        {"code", "Code", Unit::Text},
                        {"rank", "Rank", Unit::Id},
                        {"file", "File", Unit::Name},
                        {"count", "Count", Unit::Count},
                        {"first_byte", "Byte", Unit::Count},
                        {"first_at_us", "Time", Unit::Time},
                        {"excerpt", "There", Unit::Name}},
            .merge = diagnosticsOf};
}

} // namespace traceloom
