#include "core/formats/events/omissions.h"

#include "core/base/format.h"

namespace traceloom {

Diagnostic& Omissions::entryFor(Severity severity, const char* code, const char* noun, std::string_view why)
{
    auto found = m_byCause.find(why);
    if (found == m_byCause.end())
        found = m_byCause.emplace(why, Diagnostic{severity, code, noun, 0}).first;
    return found->second;
}

void Omissions::report(std::vector<Diagnostic>& diagnostics) const
{
    for (const auto& [why, entry] : m_byCause) {
        if (entry.count == 0)
            continue;
        Diagnostic& diagnostic = diagnostics.emplace_back(entry);
        diagnostic.message = "Left out " + counted(entry.count, entry.message) + " " + why;
        if (entry.first.byte)
            diagnostic.message +=
                (entry.count > 1 ? ", first at byte " : ", at byte ") + formatCount(std::int64_t(*entry.first.byte));
        diagnostic.message += '.';
        if (entry.severity != Severity::Info)
            diagnostic.message += entry.count > 1 ? " Totals do not include them." : " Totals do not include it.";
    }
}

} // namespace traceloom
