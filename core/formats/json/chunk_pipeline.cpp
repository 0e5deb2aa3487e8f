#include "core/formats/json/chunk_pipeline.h"

#include "core/base/parallel.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/json_text.h"

namespace traceloom::json {
namespace {

constexpr unsigned mostChunksAhead = 12; // more would only wait for the thread that takes the events
constexpr std::size_t chunksAlone = 8;   // before threads read ahead, which is wasted where damage is frequent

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

ChunkPipeline::~ChunkPipeline()
{
    for (Worker& worker : m_workers) {
        if (m_pool && !worker.isBusy) // as it stays after an exception
            m_pool->putBack(std::move(worker.parser));
    }
}

// Each parser learns the trace's shapes for itself, and they fill a core's cache. So few take part, and a thread gets
// the one that it had last if that is free.
ChunkPipeline::Worker& ChunkPipeline::claimWorker(const TraceCursor& cursor)
{
    Worker* chosen = nullptr;
    for (Worker& worker : m_workers) {
        if (!worker.isBusy && (chosen == nullptr || worker.lastThread == std::this_thread::get_id()))
            chosen = &worker;
    }
    if (chosen == nullptr) {
        const bool hasShortcut = cursor.limits().hasJsonShortcut;
        m_pool = hasShortcut ? cursor.limits().parsers.lock() : nullptr;
        chosen = &m_workers.emplace_back(m_pool ? m_pool->take(cursor.dialect())
                                                : std::make_unique<EventParser>(cursor.dialect(), hasShortcut));
    }
    Worker& worker = *chosen;
    worker.lastThread = std::this_thread::get_id();
    worker.isBusy = true;
    return worker;
}

void ChunkPipeline::run(TraceCursor& cursor, EventParser& own, const std::function<void(const EventBatch&)>& deliver)
{
    InputWindow& input = cursor.input();
    const std::uint64_t start = input.offset();
    std::vector<Chunk*> ofSlot(std::min(3 * threadLimit(), mostChunksAhead));
    std::size_t readCount = 0;
    std::atomic<bool> isAnyUnsound = false;
    bool wasRefused = false;
    std::string rest;
    const auto read = [&](std::size_t slot) {
        if (isAnyUnsound || readCount++ == chunksAlone)
            return false;
        const auto idle = std::ranges::find_if(m_chunks, [](const Chunk& other) { return !other.isBusy; });
        Chunk& chunk = idle != m_chunks.end() ? *idle : m_chunks.emplace_back();
        ofSlot[slot] = &chunk;
        // Larger once other threads help: the shortcut loses track where its parser skips a chunk.
        const bool isShared = readCount > chunksAlone && m_workers.size() > 1;
        const std::size_t chunkBytes = cursor.limits().chunkBytes * (isShared ? 4 : 1);
        chunk.buffer.resize(chunkBytes + InputWindow::margin);
        chunk.offset = input.offset();
        const std::size_t size = input.take({chunk.buffer.data(), chunkBytes});
        if (cursor.dialect().hasLinePerEvent)
            joinLines({chunk.buffer.data(), size});
        const std::string_view text(chunk.buffer.data(), size);
        chunk.first = chunk.offset == start ? 0 : skipSpace(text, 0) + 1;
        const std::size_t end = guessLastObjectEnd(text);
        const bool hasEvents =
            end != incomplete && chunk.first < end && (chunk.first == 0 || text[chunk.first - 1] == ',');
        chunk.text = text.substr(0, hasEvents ? end : 0);
        input.putBack(text.substr(chunk.text.size()));
        // Claimed here, so that a parser sees its chunks in the file's order.
        chunk.worker = hasEvents ? &claimWorker(cursor) : nullptr;
        chunk.isBusy = hasEvents;
        return hasEvents;
    };
    const auto parse = [&](std::size_t slot) {
        Chunk& chunk = *ofSlot[slot];
        chunk.isSound = chunk.worker->parser->parse(chunk.text.substr(chunk.first), chunk.offset + chunk.first);
        chunk.worker->parser->handOver(chunk.events);
        chunk.worker->isBusy = false;
        if (!chunk.isSound)
            isAnyUnsound = true;
    };
    const auto take = [&](std::size_t slot) {
        Chunk& chunk = *ofSlot[slot];
        const EventBatch& batch = own.adopt(chunk.events, chunk.worker->ownIds);
        wasRefused = wasRefused || !chunk.isSound;
        if (wasRefused)
            rest += chunk.text;
        else
            deliver(batch);
        chunk.isBusy = false;
    };
    runInStages({1, read, parse, take});
    if (readCount > chunksAlone)
        runInStages({ofSlot.size(), read, parse, take});
    input.putBack(rest);
}

} // namespace traceloom::json
