#include "core/formats/snapshot/snapshot_records.h"

#include "core/base/text.h"

#include <array>

namespace traceloom::snapshot {
namespace {

using pickle::Value;

// These are the first texts of the document, so that each is known by its id. The keys come first.
enum class Word : std::uint8_t {
    Action = 1,
    Addr,
    Size,
    TimeUs,
    Frames,
    DeviceFree,
    Filename,
    Line,
    Name,
    Stage,
    State,
    Address,
    RequestedSize,
    History,
    RealSize,
    Alloc,
    FreeCompleted,
    SegmentAlloc,
    SegmentMap,
    SegmentFree,
    SegmentUnmap,
    Oom,
    Inactive,
    Start,
};
constexpr std::array snapshotWords{
    "action",         "addr",         "size",          "time_us", "frames",         "device_free",
    "filename",       "line",         "name",          "stage",   "state",          "address",
    "requested_size", "history",      "real_size",     "alloc",   "free_completed", "segment_alloc",
    "segment_map",    "segment_free", "segment_unmap", "oom",     "inactive",       "START"};

enum class RecordType : std::uint8_t { Frame, Stack, Entry, Block, Annotation };

Value recordValue(RecordType type, std::size_t place)
{
    return {.number = std::int64_t(place), .kind = Value::Kind::Record, .recordType = std::uint8_t(type)};
}

bool isRecord(Value value, RecordType type)
{
    return value.kind == Value::Kind::Record && value.recordType == std::uint8_t(type);
}

template <class Record>
Value addRecord(pickle::Pile<Record>& records, RecordType type, const Record& record)
{
    records.push_back(record);
    return recordValue(type, records.size() - 1);
}

Action actionOf(Word word)
{
    switch (word) {
    case Word::Alloc: return Action::Allocate;
    case Word::FreeCompleted: return Action::Free;
    case Word::SegmentAlloc:
    case Word::SegmentMap: return Action::Reserve;
    case Word::SegmentFree:
    case Word::SegmentUnmap: return Action::Release;
    case Word::Oom: return Action::Refuse;
    default: return Action::Other;
    }
}

// Frames of C++ are mixed in, and theirs may be "??" or empty.
bool isPythonFrame(std::string_view file, std::int64_t line, std::string_view function)
{
    const bool isScript = line > 0 && !mentions(file.substr(file.find_last_of("/\\") + 1), ".") && !file.empty() &&
                          file != "??" && function.find_first_of(":(") == std::string_view::npos;
    return isScript || file.ends_with(".py") || file.ends_with(".pyx") || file.ends_with(".ipynb") ||
           file.starts_with('<');
}

} // namespace

// Those of a dictionary whose keys are known.
class Records::Members {
public:
    explicit Members(std::span<const Value> items)
    {
        for (std::size_t i = 0; i < items.size(); i += 2) {
            if (const StringId key = items[i].text(); key < m_values.size())
                m_values[key] = &items[i + 1];
        }
    }

    bool has(Word key) const { return m_values[std::size_t(key)] != nullptr; }
    Value operator[](Word key) const { return has(key) ? *m_values[std::size_t(key)] : Value(); }
    Word word(Word key) const { return Word((*this)[key].text() <= snapshotWords.size() ? (*this)[key].text() : 0); }
    std::int64_t count(Word key) const { return std::max<std::int64_t>((*this)[key].integer().value_or(-1), -1); }
    Nanos time() const
    {
        return count(Word::TimeUs) <= maxTime / 1000 ? std::max<Nanos>(count(Word::TimeUs), 0) * 1000 : 0;
    }
    StackId stack() const
    {
        return isRecord((*this)[Word::Frames], RecordType::Stack) ? StackId((*this)[Word::Frames].number) : 0;
    }

private:
    std::array<const Value*, std::size_t(Word::Alloc)> m_values{};
};

Records::Records(pickle::Document& document, MemoryHistory& history) : m_document(document), m_history(history)
{
    for (const char* word : snapshotWords)
        document.texts.intern(word);
}

StringId Records::frameOf(const Members& members, const StringPool& texts)
{
    const std::int64_t line = std::max<std::int64_t>(members.count(Word::Line), 0);
    const auto [known, isNew] =
        m_frames.try_emplace({members[Word::Filename].text(), line, members[Word::Name].text()});
    if (!isNew)
        return known->second;
    const std::string file(texts[members[Word::Filename].text()]);
    const std::string name(texts[members[Word::Name].text()]);
    const bool isPython = isPythonFrame(file, line, name);
    const std::string text = isPython   ? file + "(" + std::to_string(line) + "): " + name
                             : line > 0 ? name + " at " + file + ":" + std::to_string(line)
                                        : name;
    constexpr std::size_t bytesOfAFrame = 100;
    m_frameBytes += text.size() + bytesOfAFrame;
    return known->second = m_history.addFrame(validUtf8(text), isPython ? Role::PythonFrame : Role::OtherHost);
}

Entry Records::entryOf(const Members& members)
{
    Entry entry{0, members.count(Word::Size), members.time(), members.stack(), actionOf(members.word(Word::Action))};
    const std::optional<std::int64_t> address = members[Word::Addr].integer();
    entry.address = entry.action == Action::Refuse ? members.count(Word::DeviceFree) : address.value_or(0);
    if (entry.action != Action::Other && (entry.bytes < 0 || (entry.action <= Action::Free && !address)))
        entry.action = Action::Invalid;
    return entry;
}

Block Records::blockOf(const Members& members) const
{
    Block block{members[Word::Address].integer(), members.count(Word::Size), members.count(Word::Size), members.stack(),
                members.word(Word::State) != Word::Inactive};
    // Old files describe the allocation in the first item of a list.
    if (const std::span<const Value> history = m_document.itemsOf(members[Word::History]); !history.empty()) {
        if (const Block* latest = blockOf(history.front())) {
            block.requestedBytes = latest->requestedBytes;
            block.stack = latest->stack;
        }
    }
    for (const Word key : {Word::RealSize, Word::RequestedSize})
        block.requestedBytes = members.has(key) ? members.count(key) : block.requestedBytes;
    return block;
}

std::optional<Value> Records::foldDict(std::span<const Value> items, const StringPool& texts)
{
    const Members members(items);
    if (members.has(Word::Action))
        return addRecord(m_entries, RecordType::Entry, entryOf(members));
    if (members.has(Word::Filename) && members.has(Word::Name))
        return recordValue(RecordType::Frame, frameOf(members, texts));
    if ((members.has(Word::State) && members.has(Word::Size)) || members.has(Word::RealSize))
        return addRecord(m_blocks, RecordType::Block, blockOf(members));
    if (members.has(Word::Stage) && members.has(Word::Name))
        return addRecord(m_annotations, RecordType::Annotation,
                         {members[Word::Name].text(), members.word(Word::Stage) == Word::Start, members.time()});
    return std::nullopt;
}

std::optional<Value> Records::foldList(std::span<const Value> items)
{
    if (!isRecord(items.front(), RecordType::Frame)) {
        // Such as the id of a pool, which each entry may have.
        return std::ranges::any_of(items, &Value::isContainer) ? std::nullopt
                                                               : std::optional(Value{.kind = Value::Kind::Other});
    }
    m_stack.clear();
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
        if (isRecord(*item, RecordType::Frame))
            m_stack.push_back(StringId(item->number));
    }
    return recordValue(RecordType::Stack, m_history.stacks.intern(m_stack));
}

std::size_t Records::bytesHeld() const
{
    return m_frameBytes + m_entries.size() * sizeof(Entry) + m_blocks.size() * sizeof(Block) +
           m_annotations.size() * sizeof(Annotation);
}

const Entry* Records::entryOf(Value value) const
{
    return isRecord(value, RecordType::Entry) ? &m_entries[std::size_t(value.number)] : nullptr;
}

const Block* Records::blockOf(Value value) const
{
    return isRecord(value, RecordType::Block) ? &m_blocks[std::size_t(value.number)] : nullptr;
}

const Annotation* Records::annotationOf(Value value) const
{
    return isRecord(value, RecordType::Annotation) ? &m_annotations[std::size_t(value.number)] : nullptr;
}

} // namespace traceloom::snapshot
