#include "core/formats/json/chunk_pipeline.h"

#include "core/base/parallel.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/json_text.h"

namespace traceloom::json {
namespace {

constexpr unsigned mostParsingThreads = 8; // more would only wait for the one that takes the events

// No sound string holds a line break, so one between two braces is where a comma belongs.
void joinLines(std::span<char> text)
{
    const std::string_view view(text.data(), text.size());
    for (std::size_t at = view.find('\n', 2); at < view.size() - 1; at = view.find('\n', at + 1)) {
        if (view[at + 1] == '{' && view[view[at - 1] == '\r' ? at - 2 : at - 1] == '}')
            text[at] = ',';
    }
}

} // namespace

void ChunkPipeline::run(TraceCursor& cursor, EventParser& own, const std::function<void(const EventBatch&)>& deliver)
{
    InputWindow& input = cursor.input();
    const ImportLimits& limits = cursor.limits();
    const std::uint64_t start = input.offset();
    std::vector<Worker*> ofSlot(std::min(threadLimit(), mostParsingThreads));
    std::atomic<bool> wasRefused = false;
    std::string rest;
    const auto read = [&](std::size_t slot) {
        // Each parser has to learn the trace's shapes for itself, so the fewer take part the better.
        const auto idle = std::ranges::find_if(m_workers, [](const Worker& other) { return !other.isBusy; });
        Worker& worker =
            idle != m_workers.end() ? *idle : m_workers.emplace_back(cursor.dialect(), limits.hasJsonShortcut);
        ofSlot[slot] = &worker;
        worker.buffer.resize(limits.chunkBytes + InputWindow::margin);
        worker.offset = input.offset();
        const std::size_t size = wasRefused ? 0 : input.take({worker.buffer.data(), limits.chunkBytes});
        if (cursor.dialect().hasLinePerEvent)
            joinLines({worker.buffer.data(), size});
        const std::string_view text(worker.buffer.data(), size);
        worker.first = worker.offset == start ? 0 : skipSpace(text, 0) + 1;
        const std::size_t end = guessLastObjectEnd(text);
        const bool isChunk =
            end != incomplete && worker.first < end && (worker.first == 0 || text[worker.first - 1] == ',');
        worker.chunk = text.substr(0, isChunk ? end : 0);
        input.putBack(text.substr(worker.chunk.size()));
        worker.isBusy = isChunk;
        return isChunk;
    };
    const auto parse = [&](std::size_t slot) {
        Worker& worker = *ofSlot[slot];
        worker.isSound = worker.parser.parse(worker.chunk.substr(worker.first), worker.offset + worker.first);
    };
    const auto take = [&](std::size_t slot) {
        Worker& worker = *ofSlot[slot];
        wasRefused = wasRefused || !worker.isSound;
        if (wasRefused)
            rest += worker.chunk;
        else
            deliver(worker.parser.handTo(own));
        worker.isBusy = false;
    };
    runInStages({ofSlot.size(), read, parse, take});
    input.putBack(rest);
}

} // namespace traceloom::json
