#pragma once

#include "tests/support/traces.h"

#include <map>

namespace traceloom::test {

// The opcodes that a snapshot is written with.
enum class Pickler : std::uint8_t {
    Python,   // protocol 4
    Native,   // protocol 2, and a whole list under one mark
    Unshared, // protocol 5, with no memo, and with the opcodes that the others do not use
};

// Writes a memory snapshot of one GPU. Each event takes a microsecond.
class Snapshot {
public:
    using Stack = std::size_t;
    static constexpr Nanos epoch = 1'700'000'000'000'000'000;

    // Each frame is "FILE|LINE|FUNCTION", the outermost first.
    Stack stack(const std::vector<std::string>& frames);
    // A frame of model.py, below the call of a module in train.py.
    Stack inModel(int line, const std::string& function = "forward");

    // Since the epoch.
    Snapshot& at(Nanos time);
    // Returns the address.
    std::uint64_t allocate(std::int64_t bytes, Stack stack = 0);
    Snapshot& free(std::uint64_t address);
    Snapshot& reserve(std::int64_t bytes);
    Snapshot& refuse(std::int64_t bytes, std::int64_t freeOnDevice, Stack stack = 0);
    Snapshot& annotate(const std::string& name, bool isStart);
    // As when the ring of events is full.
    Snapshot& forgetHistory();

    std::string pickle(Pickler pickler = Pickler::Python) const;

    int device = 0;
    bool hasTimes = true;
    bool isExpandable = false;

private:
    struct Event {
        const char* action;
        std::uint64_t address;
        std::int64_t bytes;
        Stack stack;
        Nanos time;
    };
    class Writer;

    Snapshot& add(const char* action, std::uint64_t address, std::int64_t bytes, Stack stack);

    std::vector<std::string> m_frames;
    std::map<std::string, std::size_t> m_frameNumbers;
    std::vector<std::vector<std::size_t>> m_stacks{1};
    std::vector<Event> m_events;
    std::vector<std::tuple<std::string, bool, Nanos>> m_annotations;
    std::map<std::uint64_t, std::pair<std::int64_t, Stack>> m_alive;
    std::vector<std::uint64_t> m_freedAddresses;
    std::int64_t m_reserved = 0;
    Nanos m_now = 0;
};

// A simulated training loop, whose layers keep their activations until the backward pass.
struct MemoryTraining {
    int steps = 6;
    int layers = 8;
    std::int64_t activation = 100'000'000;
    std::int64_t leak = 0; // kept from each step, at train.py(31)
    bool marksSteps = false;
    bool runsOut = false; // in the forward pass of one more step
    int extraFrames = 0;  // of C++, within each stack

    Snapshot snapshot() const;
};

// An event "[memory]" or "[OutOfMemory]" of a trace, on the main thread.
std::string memoryEvent(Nanos time, std::int64_t bytes, std::uint64_t address, std::int64_t allocated,
                        std::int64_t reserved, int device = 0, const char* name = "[memory]");

} // namespace traceloom::test
