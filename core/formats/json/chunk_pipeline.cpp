#include "core/formats/json/chunk_pipeline.h"

#include "core/base/parallel.h"
#include "core/formats/json/json_scan.h"

#include <atomic>
#include <deque>
#include <thread>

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

struct Worker {
    explicit Worker(Dialect dialect) : parser(dialect) {}

    EventParser parser;
    std::vector<StringId> sharedIds; // by the id among the parser's texts; only the leading thread touches it
};

struct Chunk {
    char* text() { return buffer.data() + InputWindow::margin; }

    std::vector<char> buffer;
    std::uint64_t offset = 0;
    std::size_t first = 0; // where its events begin, after the comma
    std::size_t size = 0;
    HandedEvents events;
    bool isSound = false;
};

} // namespace

std::size_t cutChunk(std::span<char> text, Dialect dialect)
{
    if (dialect.hasLinePerEvent)
        joinLines(text);
    return guessLastObjectEnd({text.data(), text.size()});
}

void pipeChunks(InputWindow& input, std::size_t chunkBytes, EventParser& own,
                const std::function<void(const EventBatch&)>& deliver)
{
    const std::size_t slots = std::min(threadLimit(), mostParsingThreads);
    std::vector<Chunk> chunks(slots);
    std::deque<Worker> workers;
    while (workers.size() < slots)
        workers.emplace_back(own.dialect());
    std::atomic<bool> wasRefused = false;
    bool isFirst = true;
    std::string rest;
    const auto read = [&](std::size_t slot) {
        Chunk& chunk = chunks[slot];
        chunk.buffer.resize(chunkBytes + 2 * InputWindow::margin);
        chunk.offset = input.offset();
        const std::string_view text(chunk.text(), wasRefused ? 0 : input.take({chunk.text(), chunkBytes}));
        const std::size_t comma = skipSpace(text, 0);
        chunk.first = isFirst ? 0 : comma + 1;
        const std::size_t end = cutChunk({chunk.text(), text.size()}, own.dialect());
        chunk.size = end != incomplete && chunk.first < end && (isFirst || text[comma] == ',') ? end : 0;
        input.putBack(text.substr(chunk.size));
        isFirst = false;
        return chunk.size > 0;
    };
    const auto parse = [&](std::size_t slot) {
        Chunk& chunk = chunks[slot];
        EventParser& parser = workers[slot].parser;
        chunk.isSound =
            parser.parse({chunk.text() + chunk.first, chunk.size - chunk.first}, chunk.offset + chunk.first);
        parser.handOver(chunk.events);
    };
    const auto take = [&](std::size_t slot) {
        wasRefused = wasRefused || !chunks[slot].isSound;
        if (wasRefused)
            rest.append(chunks[slot].text(), chunks[slot].size);
        else
            deliver(own.adopt(chunks[slot].events, workers[slot].sharedIds));
    };
    runInStages({slots, read, parse, take});
    input.putBack(rest);
}

} // namespace traceloom::json
