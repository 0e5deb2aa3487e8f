#include "core/analysis/registry.h"

namespace traceloom {
namespace {

std::vector<Row> diagnosticsOf(std::vector<std::any>&, const Job& job)
{
    std::vector<Row> rows;
    for (const Diagnostic& entry : job.diagnostics) {
        rows.push_back({std::string(severityName(entry.severity)), entry.message, entry.code,
                        entry.rank ? Cell(*entry.rank) : Cell(), entry.file.empty() ? Cell() : Cell(entry.file),
                        entry.count});
    }
    return rows;
}

} // namespace

Analysis diagnosticsAnalysis()
{
    return {.name = "diagnostics",
            .title = "Diagnostics",
            .explanation = "What could not be read or was left out, whatever the scope.",
            .whenEmpty = "Every file was read whole, and nothing was left out.",
            .columns = {{"severity", "Severity", Unit::Text},
                        {"message", "Message", Unit::Text},
                        {"code", "Code", Unit::Text},
                        {"rank", "Rank", Unit::Id},
                        {"file", "File", Unit::Name},
                        {"count", "Count", Unit::Count}},
            .merge = diagnosticsOf};
}

} // namespace traceloom
