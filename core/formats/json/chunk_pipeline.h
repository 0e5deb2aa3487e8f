#pragma once

#include "core/formats/json/trace_cursor.h"

#include <atomic>
#include <deque>
#include <functional>
#include <thread>

namespace traceloom::json {

// Reads, inflates and parses a trace's chunks on several threads. A guess at a border that a parser accepts was right.
class ChunkPipeline {
public:
    ~ChunkPipeline();

    // Hands the chunks at the front of the window to `deliver` in order, with their texts among those of `own`. Returns
    // at the first that is refused, with the window just after the last event delivered. One must be at its front.
    void run(TraceCursor& cursor, EventParser& own, const std::function<void(const EventBatch&)>& deliver);

private:
    struct Worker {
        explicit Worker(std::unique_ptr<EventParser> own) : parser(std::move(own)) {}

        std::unique_ptr<EventParser> parser;
        std::vector<StringId> ownIds; // for adopt()
        std::thread::id lastThread;
        std::atomic<bool> isBusy = false;
    };
    struct Chunk {
        std::vector<char> buffer;
        std::string_view text;
        std::size_t first = 0; // where its events begin, after the comma
        std::uint64_t offset = 0;
        Worker* worker = nullptr;
        HandedEvents events;
        bool isSound = false;
        std::atomic<bool> isBusy = false;
    };

    Worker& claimWorker(const TraceCursor& cursor);

    std::shared_ptr<ParserPool> m_pool; // may be null
    std::deque<Worker> m_workers;
    std::deque<Chunk> m_chunks;
};

} // namespace traceloom::json
