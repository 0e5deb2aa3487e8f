#include "core/formats/chrome/chrome_importer.h"

#include "core/formats/chrome/chrome_events.h"
#include "core/formats/json/json_text.h"
#include "core/formats/kineto/kineto_importer.h"

namespace traceloom {

Confidence ChromeImporter::sniff(std::string_view firstBytes) const
{
    const std::string_view text = json::withoutPreamble(firstBytes);
    if (text.starts_with('[')) {
        return text.substr(json::skipSpace(text, 1)).starts_with('{') && mentions(text, "\"ph\"") ? Confidence::Certain
                                                                                                  : Confidence::No;
    }
    if (!text.starts_with('{'))
        return Confidence::No;
    // Any amount of metadata may come before the events.
    return mentions(text, "\"traceEvents\"") ? Confidence::Certain : Confidence::Possible;
}

void ChromeImporter::read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const
{
    const std::size_t tellingBytes = std::min<std::size_t>(256 * 1024, limits.valueBytes);
    input.fill(tellingBytes);
    const std::string_view head = input.view().substr(0, tellingBytes);
    if (isKinetoTrace(head)) {
        readKinetoTrace(input, limits, out);
        return;
    }
    const bool hasLines = mentions(head, "}\n{") || mentions(head, "}\r\n{");
    ChromeEvents events(out.addPlainRank(), out.omissions);
    json::readTrace(input, limits, events, out.diagnostics, {.hasLinePerEvent = hasLines});
    events.finish(out.diagnostics);
}

} // namespace traceloom
