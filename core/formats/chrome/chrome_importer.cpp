#include "core/formats/chrome/chrome_events.h"
#include "core/formats/importer.h"
#include "core/formats/json/json_text.h"

namespace traceloom {

namespace {

Confidence sniffChrome(std::string_view firstBytes)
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

void readChrome(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    const std::size_t tellingBytes = std::min<std::size_t>(256 * 1024, limits.valueBytes);
    input.fill(tellingBytes);
    const std::string_view head = input.view().substr(0, tellingBytes);
    json::Dialect dialect{.hasLinePerEvent = mentions(head, "}\n{") || mentions(head, "}\r\n{")};
    // The same words among the events say nothing of the producer.
    const std::size_t eventsKey = head.find("\"traceEvents\"");
    const std::string_view header =
        head.substr(0, eventsKey != std::string_view::npos ? eventsKey : head.find("\"ph\""));
    for (const ReadingHints* hints : out.hints) {
        if (std::ranges::any_of(hints->header,
                                [&](const std::string& key) { return mentions(header, '"' + key + '"'); }))
            dialect = {.idKeys = hints->idArgs};
    }
    RankBuilder& rank = out.addRank();
    out.hasOnlyCompleteEvents = true;
    ChromeEvents events(rank, out);
    json::readTrace(input, limits, events, out.diagnostics, dialect);
    events.finish();
}

} // namespace

// Chrome's JSON format, whoever wrote it.
Importer chromeImporter()
{
    return {.sniff = sniffChrome, .read = readChrome};
}

} // namespace traceloom
