#include "core/import/json/chunk_pipeline.h"

#include "core/import/json/json_scan.h"
#include "core/support/parallel.h"

#include <condition_variable>
#include <deque>
#include <mutex>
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
    std::size_t size = 0; // with the comma in front, unless it is the first
    HandedEvents events;
    Worker* worker = nullptr; // null if it was refused
    bool isParsed = false;
};

class Pipeline {
public:
    Pipeline(InputWindow& input, std::size_t chunkBytes, unsigned threads, EventParser& own)
        : m_input(input), m_chunkBytes(chunkBytes), m_own(own), m_chunks(4 * std::size_t(threads))
    {
    }

    void help()
    {
        std::unique_lock lock(m_mutex);
        Worker& worker = m_workers.emplace_back(m_own.dialect());
        while (!m_hasEnded) {
            if (canRead())
                readAndParse(worker, lock);
            else
                m_changed.wait(lock);
        }
    }

    void lead(const std::function<void(const EventBatch&)>& deliver)
    {
        std::unique_lock lock(m_mutex);
        Worker& worker = m_workers.emplace_back(m_own.dialect());
        while (!m_failure && (m_delivered < m_read || !m_hasEnded)) {
            Chunk& next = chunkAt(m_delivered);
            if (m_delivered == m_read || !next.isParsed) {
                canRead() ? readAndParse(worker, lock) : m_changed.wait(lock);
                continue;
            }
            if (next.worker == nullptr)
                return;
            lock.unlock();
            deliver(m_own.adopt(next.events, next.worker->sharedIds));
            lock.lock();
            ++m_delivered;
            m_changed.notify_one();
        }
    }

    void end()
    {
        const std::lock_guard lock(m_mutex);
        m_hasEnded = true;
        m_changed.notify_all();
    }

    // Once the helpers have left.
    void giveBackTheRest()
    {
        if (m_failure)
            std::rethrow_exception(m_failure);
        std::string rest;
        for (std::size_t i = m_delivered; i < m_read; ++i)
            rest.append(chunkAt(i).text(), chunkAt(i).size);
        m_input.putBack(rest);
    }

private:
    Chunk& chunkAt(std::size_t number) { return m_chunks[number % m_chunks.size()]; }
    bool canRead() const { return !m_hasEnded && !m_isReading && m_read - m_delivered < m_chunks.size(); }

    // Leaves the size 0 if the window does not go on with whole events. Returns where the first begins.
    std::size_t read(Chunk& chunk, bool isFirst)
    {
        chunk.buffer.resize(m_chunkBytes + 2 * InputWindow::margin);
        const std::string_view text(chunk.text(), m_input.take({chunk.text(), m_chunkBytes}));
        const std::size_t comma = skipSpace(text, 0);
        const std::size_t first = isFirst ? 0 : comma + 1;
        const std::size_t end = cutChunk({chunk.text(), text.size()}, m_own.dialect());
        chunk.size = end != incomplete && first < end && (isFirst || text[comma] == ',') ? end : 0;
        m_input.putBack(text.substr(chunk.size));
        return first;
    }

    void readAndParse(Worker& worker, std::unique_lock<std::mutex>& lock)
    {
        Chunk& chunk = chunkAt(m_read);
        const bool isFirst = m_read == 0;
        chunk.isParsed = false;
        m_isReading = true;
        try {
            lock.unlock();
            const std::uint64_t offset = m_input.offset();
            const std::size_t first = read(chunk, isFirst);
            lock.lock();
            m_isReading = false;
            m_hasEnded |= chunk.size == 0;
            ++m_read;
            lock.unlock();
            m_changed.notify_all();
            const bool isSound = chunk.size > 0 && worker.parser.parse({chunk.text() + first, chunk.size - first},
                                                                       offset + first) != nullptr;
            chunk.worker = isSound ? &worker : nullptr;
            worker.parser.handOver(chunk.events);
            lock.lock();
            chunk.isParsed = true;
        } catch (...) {
            lock.lock();
            m_failure = std::current_exception();
            m_hasEnded = true;
        }
        m_changed.notify_all();
    }

    InputWindow& m_input;
    std::size_t m_chunkBytes;
    EventParser& m_own;
    std::vector<Chunk> m_chunks;
    std::deque<Worker> m_workers;
    std::mutex m_mutex;
    std::condition_variable m_changed;
    std::size_t m_read = 0;
    std::size_t m_delivered = 0;
    bool m_isReading = false;
    bool m_hasEnded = false;
    std::exception_ptr m_failure;
};

} // namespace

std::size_t cutChunk(std::span<char> text, Dialect dialect)
{
    if (dialect == Dialect::LinePerEvent)
        joinLines(text);
    return guessLastObjectEnd({text.data(), text.size()});
}

void pipeChunks(InputWindow& input, std::size_t chunkBytes, unsigned threads, EventParser& own,
                const std::function<void(const EventBatch&)>& deliver)
{
    threads = std::min(threads, mostParsingThreads);
    // Larger chunks, since each may cost the waking of a thread.
    Pipeline pipeline(input, 4 * chunkBytes, threads, own);
    {
        const std::vector<std::jthread> helpers = startHelpers(threads - 1, [&] { pipeline.help(); });
        const std::unique_ptr<Pipeline, void (*)(Pipeline*)> ender(&pipeline, [](Pipeline* ended) { ended->end(); });
        pipeline.lead(deliver);
    }
    pipeline.giveBackTheRest();
}

} // namespace traceloom::json
