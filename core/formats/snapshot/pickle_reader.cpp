#include "core/formats/snapshot/pickle_reader.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/snapshot/pickle_stack.h"

#include <array>

namespace traceloom::pickle {
namespace {

enum class Opcode : std::uint8_t {
    Mark = 0x28,
    EmptyTuple = 0x29,
    Stop = 0x2E,
    BinFloat = 0x47,
    BinInt = 0x4A,
    BinInt1 = 0x4B,
    BinInt2 = 0x4D,
    None = 0x4E,
    BinUnicode = 0x58,
    EmptyList = 0x5D,
    Append = 0x61,
    Global = 0x63,
    Dict = 0x64,
    Appends = 0x65,
    BinGet = 0x68,
    Inst = 0x69,
    LongBinGet = 0x6A,
    List = 0x6C,
    BinPut = 0x71,
    LongBinPut = 0x72,
    SetItem = 0x73,
    Tuple = 0x74,
    SetItems = 0x75,
    EmptyDict = 0x7D,
    Proto = 0x80,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    NewTrue = 0x88,
    NewFalse = 0x89,
    Long1 = 0x8A,
    ShortBinUnicode = 0x8C,
    StackGlobal = 0x93,
    Memoize = 0x94,
    Frame = 0x95,
};

// The bytes that follow each opcode. Where it has a body, they give its length.
constexpr std::array<std::uint8_t, 256> operandSizes = [] {
    using enum Opcode;
    std::array<std::uint8_t, 256> sizes{};
    for (const Opcode opcode : {BinInt1, BinGet, BinPut, Proto, Long1, ShortBinUnicode})
        sizes[std::size_t(opcode)] = 1;
    sizes[std::size_t(BinInt2)] = 2;
    for (const Opcode opcode : {BinInt, BinUnicode, LongBinGet, LongBinPut})
        sizes[std::size_t(opcode)] = 4;
    sizes[std::size_t(BinFloat)] = sizes[std::size_t(Frame)] = 8;
    return sizes;
}();

constexpr bool isKnownProtocol(std::uint64_t protocol)
{
    return protocol >= 2 && protocol <= 5;
}

// The window has a margin, so 8 bytes can always be read.
std::uint64_t littleEndianAt(const char* at, std::size_t size)
{
    const auto byte = [at](int i) { return std::uint64_t(std::uint8_t(at[i])) << 8 * i; };
    const std::uint64_t all = byte(0) | byte(1) | byte(2) | byte(3) | byte(4) | byte(5) | byte(6) | byte(7);
    return size >= 8 ? all : all & ((std::uint64_t(1) << 8 * size) - 1);
}

Value integerValue(std::int64_t number)
{
    return {.number = number, .kind = Value::Kind::Integer};
}

// An address may use all 64 bits, and then has a ninth byte for its sign.
Value longValue(std::string_view bytes)
{
    if (bytes.size() > 9 || (bytes.size() == 9 && bytes.back() != 0))
        return {.kind = Value::Kind::Other};
    const std::uint64_t bits = littleEndianAt(bytes.data(), bytes.size());
    const bool isNegative = !bytes.empty() && bytes.size() < 8 && std::uint8_t(bytes.back()) >= 0x80;
    return integerValue(std::int64_t(isNegative ? bits | ~std::uint64_t(0) << 8 * bytes.size() : bits));
}

[[noreturn]] void refuseCode(std::string_view module, std::string_view name)
{
    constexpr std::size_t longestName = 100;
    throw ReadError("the pickle names a class or a function, “" + printable(module.substr(0, longestName)) + "." +
                    printable(name.substr(0, longestName)) + "”. Only plain data is read, and nothing was run");
}

[[noreturn]] void refuseOpcode(char opcode, std::uint64_t byte)
{
    static const std::map<std::uint8_t, const char*> names{{0x30, "POP"},
                                                           {0x31, "POP_MARK"},
                                                           {0x32, "DUP"},
                                                           {0x42, "BINBYTES"},
                                                           {0x43, "SHORT_BINBYTES"},
                                                           {0x46, "FLOAT"},
                                                           {0x49, "INT"},
                                                           {0x4C, "LONG"},
                                                           {0x50, "PERSID"},
                                                           {0x51, "BINPERSID"},
                                                           {0x52, "REDUCE"},
                                                           {0x53, "STRING"},
                                                           {0x54, "BINSTRING"},
                                                           {0x55, "SHORT_BINSTRING"},
                                                           {0x56, "UNICODE"},
                                                           {0x62, "BUILD"},
                                                           {0x67, "GET"},
                                                           {0x6F, "OBJ"},
                                                           {0x70, "PUT"},
                                                           {0x81, "NEWOBJ"},
                                                           {0x82, "EXT1"},
                                                           {0x83, "EXT2"},
                                                           {0x84, "EXT4"},
                                                           {0x8B, "LONG4"},
                                                           {0x8D, "BINUNICODE8"},
                                                           {0x8E, "BINBYTES8"},
                                                           {0x8F, "EMPTY_SET"},
                                                           {0x90, "ADDITEMS"},
                                                           {0x91, "FROZENSET"},
                                                           {0x92, "NEWOBJ_EX"},
                                                           {0x96, "BYTEARRAY8"},
                                                           {0x97, "NEXT_BUFFER"},
                                                           {0x98, "READONLY_BUFFER"}};
    const auto known = names.find(std::uint8_t(opcode));
    throw ReadError("the pickle has the opcode " + (known != names.end() ? std::string(known->second) + " " : "") +
                    "0x" + hexOf({&opcode, 1}) + " at byte " + formatCount(std::int64_t(byte)) +
                    ", which no memory snapshot has. Only plain data is read, and nothing was run");
}

class Reader {
public:
    Reader(InputWindow& input, const ImportLimits& limits, Stack& stack)
        : m_input(input), m_limits(limits), m_stack(stack)
    {
    }

    // False if the file ends before the pickle does.
    bool run()
    {
        for (std::size_t needed = 0; !m_hasStopped;) {
            m_input.fill(std::max(m_limits.chunkBytes, needed));
            m_stack.checkLimits(m_input.offset() + m_input.view().size());
            needed = runWholeOpcodes();
            if (!m_hasStopped && m_input.holdsTheRest())
                return false;
        }
        return true;
    }

private:
    // Consumes them, and returns the bytes that the next one takes.
    std::size_t runWholeOpcodes()
    {
        using enum Opcode;
        const std::string_view bytes = m_input.view();
        std::size_t at = 0;
        std::size_t size = 1;
        for (; at < bytes.size() && !m_hasStopped; at += size) {
            const auto opcode = Opcode(bytes[at]);
            const std::size_t head = 1 + operandSizes[std::size_t(opcode)];
            const std::uint64_t operand = littleEndianAt(bytes.data() + at + 1, head - 1);
            const bool hasBody = opcode == Long1 || opcode == ShortBinUnicode || opcode == BinUnicode;
            size = head + (hasBody && head <= bytes.size() - at ? operand : 0);
            if (size > m_limits.valueBytes)
                throw ReadError("a text in the pickle claims to be " + formatBytes(double(operand)) +
                                " long, which is over the limit of " + formatBytes(double(m_limits.valueBytes)));
            if (size > bytes.size() - at)
                break;
            // Most of a snapshot is references to frames.
            if (opcode == BinGet || opcode == LongBinGet)
                m_stack.fetch(operand);
            else if (!run(opcode, operand, {bytes.data() + at + head, size - head}))
                refuse(at);
        }
        m_input.consume(at);
        return size;
    }

    // False for an opcode that is not ours.
    bool run(Opcode opcode, std::uint64_t operand, std::string_view body)
    {
        using enum Opcode;
        constexpr Value::Kind list = Value::Kind::List;
        constexpr Value::Kind dict = Value::Kind::Dict;
        switch (opcode) {
        case Proto: return isKnownProtocol(operand);
        case Frame: break;
        case Stop: m_hasStopped = true; break;
        case Mark: m_stack.pushMark(); break;
        case None:
        case BinFloat: m_stack.push({.kind = Value::Kind::Other}); break;
        case NewTrue: m_stack.push(integerValue(1)); break;
        case NewFalse:
        case BinInt1:
        case BinInt2: m_stack.push(integerValue(std::int64_t(operand))); break;
        case BinInt: m_stack.push(integerValue(std::int32_t(operand))); break;
        case Long1: m_stack.push(longValue(body)); break;
        case BinUnicode:
        case ShortBinUnicode: m_stack.pushText(body); break;
        case EmptyDict: m_stack.pushEmpty(dict); break;
        case EmptyList:
        case EmptyTuple: m_stack.pushEmpty(list); break;
        case Tuple1:
        case Tuple2:
        case Tuple3: m_stack.makeContainer(list, std::size_t(opcode) - std::size_t(Tuple1) + 1); break;
        case Tuple:
        case List: m_stack.makeContainer(list, std::nullopt); break;
        case Dict: m_stack.makeContainer(dict, std::nullopt); break;
        case Append: m_stack.fillContainer(list, 1); break;
        case Appends: m_stack.fillContainer(list, std::nullopt); break;
        case SetItem: m_stack.fillContainer(dict, 2); break;
        case SetItems: m_stack.fillContainer(dict, std::nullopt); break;
        case Memoize: m_stack.memoize(std::nullopt); break;
        case BinPut:
        case LongBinPut: m_stack.memoize(operand); break;
        default: return false;
        }
        return true;
    }

    [[noreturn]] void refuse(std::size_t at)
    {
        constexpr std::size_t bytesOfNames = 512;
        m_input.consume(at);
        m_input.fill(bytesOfNames);
        const auto opcode = Opcode(m_input.view().front());
        const std::vector<std::string_view> lines = split(m_input.view().substr(1, bytesOfNames - 1), '\n');
        if (opcode == Opcode::StackGlobal)
            refuseCode(m_stack.textAt(1), m_stack.textAt(0));
        if ((opcode == Opcode::Global || opcode == Opcode::Inst) && lines.size() > 2)
            refuseCode(lines[0], lines[1]);
        refuseOpcode(m_input.view().front(), m_input.offset());
    }

    InputWindow& m_input;
    const ImportLimits& m_limits;
    Stack& m_stack;
    bool m_hasStopped = false;
};

} // namespace

bool isPickle(std::string_view firstBytes)
{
    return firstBytes.size() >= 2 && Opcode(firstBytes[0]) == Opcode::Proto &&
           isKnownProtocol(std::uint8_t(firstBytes[1]));
}

void read(InputWindow& input, const ImportLimits& limits, Folder& folder, Document& document)
{
    Stack stack(document, folder);
    document.isCut = !Reader(input, limits, stack).run();
    document.root = document.isCut ? stack.takeCutResult() : stack.takeResult();
}

} // namespace traceloom::pickle
