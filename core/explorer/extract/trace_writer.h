#pragma once

#include "core/base/system.h"
#include "core/model/rank.h"

#include <stop_token>

namespace traceloom {

// Writes ranks that were cut from a job as Chrome JSON, one event on each line.
class TraceWriter {
public:
    enum class Dialect : std::uint8_t {
        ManyRanks, // each rank's processes and threads get numbers of their own
        PyTorch,   // one rank, in PyTorch's terms
    };

    TraceWriter(Dialect dialect, ByteSink sink, std::stop_token stop);

    void add(const Rank& rank);
    void finish();

private:
    class RankWriter;

    void addHeader(const Rank& first);
    // Begins the next event, and gives the text to go on with.
    std::string& event();

    Dialect m_dialect;
    ByteSink m_sink;
    std::stop_token m_stop;
    std::string m_text;
    bool m_hasEvents = false;
    std::int64_t m_lastId = 0; // of processes, threads and flows
};

} // namespace traceloom
