#include "core/formats/json/array_stream.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/json_repair.h"

namespace traceloom::json {
namespace {

// An object whose faults leave no doubt about its meaning is still of use.
bool visitMended(std::string_view element, const std::function<bool(std::string_view)>& visit)
{
    const Repair repair = repairObject(element, RepairTarget::Header);
    return element.starts_with('{') && repair.isClosed && !repair.has(Fault::UnescapedQuote) &&
           !repair.has(Fault::BareWord) && visit(repair.json);
}

} // namespace

void streamArray(InputWindow& input, const ImportLimits& limits, std::string_view noun,
                 std::vector<Diagnostic>& diagnostics, const std::function<bool(std::string_view)>& visit)
{
    Tally unusable;
    input.consume(1);
    for (std::size_t wanted = limits.chunkBytes;;) {
        const std::string_view text = input.view();
        const std::size_t start = std::min(text.find_first_not_of(", \t\r\n"), text.size());
        if (start < text.size() && text[start] == ']')
            break;
        if (const std::size_t end = endOfValue(text, start); end != incomplete) {
            const std::string_view element = text.substr(start, std::max<std::size_t>(end - start, 1));
            if (!visit(element) && !visitMended(element, visit))
                unusable.add([&] { return Place{input.offset() + start, {}, printable(element.substr(0, 200))}; });
            input.consume(start + element.size());
        } else if (input.holdsTheRest() || text.size() > limits.valueBytes) {
            const bool isCut = input.holdsTheRest();
            const std::string cause = !isCut                  ? "A value is over the size limit"
                                      : input.fault().empty() ? "The file ends early"
                                                              : "The file ends early (" + input.fault() + ")";
            diagnostics.push_back(
                {isCut ? Severity::Warning : Severity::Error,
                 isCut ? "truncated-file" : "value-too-large",
                 cause + ", after byte " + formatCount(std::int64_t(input.offset())) + ". What came before is kept.",
                 1,
                 {input.offset()}});
            break;
        } else {
            input.fill(wanted = std::max(wanted, 2 * text.size()));
        }
    }
    if (unusable.count > 0) {
        diagnostics.push_back({Severity::Warning, "invalid-record",
                               "Left out " + counted(unusable.count, noun) + " that could not be read, from byte " +
                                   formatCount(std::int64_t(*unusable.first.byte)) + ".",
                               unusable.count, unusable.first});
    }
}

} // namespace traceloom::json
