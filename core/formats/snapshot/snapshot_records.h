#pragma once

#include "core/formats/snapshot/pickle_values.h"
#include "core/model/memory_history.h"

#include <boost/container_hash/hash.hpp>

#include <unordered_map>

namespace traceloom::snapshot {

enum class Action : std::uint8_t { Allocate, Free, Reserve, Release, Refuse, Other, Invalid };

// What the allocator did.
struct Entry {
    std::int64_t address = 0; // of a refusal, the free bytes of the device, or -1
    std::int64_t bytes = 0;
    Nanos time = 0; // 0 if there is none
    StackId stack = 0;
    Action action = Action::Other;
};

// A part of a segment, at the end. A size is negative if the file gives none that can be true.
struct Block {
    std::optional<std::int64_t> address;
    std::int64_t bytes = 0;
    std::int64_t requestedBytes = 0;
    StackId stack = 0;
    bool isLive = false;
};

struct Annotation {
    StringId name = 0; // among the document's texts
    bool isStart = false;
    Nanos time = 0;
};

// Folds the many small dictionaries of a snapshot while it is read. Frames and stacks go into the history.
class Records final : public pickle::Folder {
public:
    // The document must be new.
    Records(pickle::Document& document, MemoryHistory& history);

    std::optional<pickle::Value> foldDict(std::span<const pickle::Value> items, const StringPool& texts) override;
    std::optional<pickle::Value> foldList(std::span<const pickle::Value> items) override;
    std::size_t bytesHeld() const override;

    // Null if the value is something else.
    const Entry* entryOf(pickle::Value value) const;
    const Block* blockOf(pickle::Value value) const;
    const Annotation* annotationOf(pickle::Value value) const;

private:
    class Members;
    using FrameKey = std::tuple<StringId, std::int64_t, StringId>; // the file, the line and the function

    StringId frameOf(const Members& members, const StringPool& texts);
    static Entry entryOf(const Members& members);
    Block blockOf(const Members& members) const;

    const pickle::Document& m_document;
    MemoryHistory& m_history;
    std::unordered_map<FrameKey, StringId, boost::hash<FrameKey>> m_frames;
    std::size_t m_frameBytes = 0;
    std::vector<StringId> m_stack;
    pickle::Pile<Entry> m_entries;
    pickle::Pile<Block> m_blocks;
    pickle::Pile<Annotation> m_annotations;
};

} // namespace traceloom::snapshot
