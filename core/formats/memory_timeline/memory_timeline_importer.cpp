#include "core/base/text.h"
#include "core/formats/importer.h"
#include "core/formats/json/array_stream.h"
#include "core/formats/json/json_text.h"
#include "core/formats/json/trace_reader.h"

namespace traceloom {
namespace {

constexpr Nanos beforeRecording = -1;
constexpr std::int64_t mostBytesHeld = std::int64_t(1) << 58; // so that the sum of all categories fits

struct MemoryRow {
    Nanos time = 0;
    std::int64_t bytes = 0;
    std::size_t category = 0;
};

std::optional<MemoryRow> memoryRowOf(std::string_view element)
{
    std::vector<std::int64_t> numbers;
    for (const std::string_view token : json::elementsOf(element)) {
        const auto number = parseInteger(token);
        if (!number)
            return std::nullopt;
        numbers.push_back(*number);
    }
    const bool isSound = numbers.size() == 4 && numbers[0] >= beforeRecording && numbers[0] <= maxTime &&
                         numbers[1] >= 1 && numbers[1] <= 4 && numbers[2] > -mostBytesHeld &&
                         numbers[2] < mostBytesHeld && numbers[3] >= 0 && numbers[3] < std::ssize(memoryCategories);
    return isSound ? std::optional(MemoryRow{numbers[0], numbers[2], std::size_t(numbers[3])}) : std::nullopt;
}

Confidence sniffMemoryTimeline(std::string_view firstBytes)
{
    // Any list of four small numbers would pass for a row, but not with a date in it.
    const std::string_view text = json::withoutPreamble(firstBytes);
    const std::string_view rows = text.starts_with('[') ? text.substr(json::skipSpace(text, 1)) : "";
    const auto first = memoryRowOf(rows.substr(0, rows.find(']') + 1));
    return first && (first->time == beforeRecording || first->time > 1'000'000'000'000) ? Confidence::Certain
                                                                                        : Confidence::No;
}

void readMemoryTimeline(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    input.consume(input.view().find('['));
    auto points = std::make_shared<MemoryTimeline>();
    Nanos earliest = maxTime;
    json::streamArray(input, limits, "row", out.diagnostics, [&](std::string_view element) {
        const std::optional<MemoryRow> row = memoryRowOf(element);
        MemoryPoint point = points->empty() ? MemoryPoint() : points->back();
        if (!row || std::abs(point.bytes[row->category] + row->bytes) > mostBytesHeld)
            return false;
        if (points->empty() || point.time != row->time)
            points->emplace_back();
        point.time = row->time;
        point.bytes[row->category] += row->bytes;
        points->back() = point;
        earliest = row->time > 0 ? std::min(earliest, row->time) : earliest;
        return true;
    });
    if (points->empty())
        throw ReadError("it holds no row of a memory timeline");
    for (MemoryPoint& point : *points)
        point.time = point.time != beforeRecording ? point.time : earliest != maxTime ? earliest : 0;
    out.side = std::move(points);
}

} // namespace

// What export_memory_timeline writes to a ".raw.json.gz": rows of time, action, bytes and category.
Importer memoryTimelineImporter()
{
    return {.sniff = sniffMemoryTimeline, .read = readMemoryTimeline};
}

} // namespace traceloom
