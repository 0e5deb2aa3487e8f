#include "core/formats/xplane/hlo_programs.h"

#include <charconv>
#include <cmath>
#include <utility>

namespace traceloom::xplane {
namespace {

double bytesOfShape(std::string_view shape, int depth)
{
    constexpr std::array<int, 19> sizes{0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 0, 0, 8, 2, 0, 16}; // by element type
    constexpr std::uint64_t tuple = 13;
    const std::uint64_t type = wire::get(shape, 2).value;
    double sum = 0;
    std::vector<std::uint64_t> sides;
    wire::forEachField(shape, [&](const wire::Field& field) {
        if (field.number == 3)
            wire::appendRepeated(sides, field);
        sum += field.number == 4 && depth < 32 ? bytesOfShape(field.bytes, depth + 1) : 0;
    });
    double elements = 1;
    for (const std::uint64_t side : sides)
        elements *= double(side);
    const auto bits = double(wire::get(wire::get(shape, 5).bytes, 7).value);
    return type == tuple ? sum
           : bits > 0    ? std::ceil(elements * bits / 8)
                         : elements * (type < sizes.size() ? sizes[type] : 1);
}

// Throws here for whatever its methods would throw for.
std::pair<std::string_view, Instruction> instructionIn(std::string_view message)
{
    std::string_view name;
    Instruction own{.whole = message};
    wire::forEachField(message, [&](const wire::Field& field) {
        switch (field.number) {
        case 1: name = field.bytes; break;
        case 2: own.opcode = field.bytes; break;
        case 3: own.shape = field.bytes; break;
        case 7: own.metadata = field.bytes; break;
        case 11: own.fusionKind = field.bytes; break;
        case 26: own.channel = field.integer(); break;
        case 68: own.attributes = field.bytes; break;
        default: break;
        }
    });
    wire::find(own.metadata, 0);
    own.attribute({});
    if (own.opcode == "recv-done")
        own.bytes();
    return {name, own};
}

bool isCollectiveOpcode(std::string_view opcode)
{
    constexpr std::array collectives{"all-reduce",        "all-gather",     "all-to-all",
                                     "ragged-all-to-all", "reduce-scatter", "collective-"};
    return std::ranges::any_of(collectives, [&](const char* prefix) { return opcode.starts_with(prefix); });
}

// The first of a repeated field. Newer programs put a computation's id into the upper half of its instructions'.
std::optional<std::uint32_t> firstIdIn(std::string_view message, std::uint32_t number)
{
    std::vector<std::uint64_t> ids;
    wire::forEachField(message, [&](const wire::Field& field) {
        if (field.number == number)
            wire::appendRepeated(ids, field);
    });
    return ids.empty() ? std::nullopt : std::optional(std::uint32_t(ids.front()));
}

// The start of an all-gather or a permutation has a tuple of its input, its output and some state.
double outputBytesOf(const Instruction& collective)
{
    if (collective.opcode != "all-gather-start" && collective.opcode != "collective-permute-start")
        return collective.bytes();
    std::vector<std::string_view> parts;
    wire::forEach(collective.shape, 4, [&](std::string_view part) { parts.push_back(part); });
    return parts.size() > 1 ? bytesOfShape(parts[1], 0) : 0;
}

HloCollective collectiveIn(const Instruction& instruction)
{
    const std::string_view opcode = instruction.opcode;
    HloCollective collective{opcode, replicaGroupsIn(instruction.whole), opcode.starts_with("collective-permute"),
                             outputBytesOf(instruction)};
    // With a channel and no global ids, these three list replicas, and take all partitions of each.
    const bool listsReplicas =
        instruction.channel > 0 && wire::get(instruction.whole, 71).value == 0 &&
        (opcode.starts_with("all-reduce") || opcode.starts_with("all-gather") || opcode == "reduce-scatter");
    if (listsReplicas && collective.groups.size() == 1)
        collective.groups.clear();
    return collective;
}

} // namespace

std::string Instruction::category() const
{
    if (opcode == "fusion" && fusionKind.starts_with('k'))
        return toLower(fusionKind.substr(1)) + " fusion";
    return std::string(opcode == "copy" || opcode == "reshape" || opcode == "transpose" ? "data formatting" : opcode);
}

std::string Instruction::frameworkName() const
{
    std::string name(wire::get(metadata, 2).bytes);
    name.append(":").append(wire::get(metadata, 1).bytes);
    return name == ":" ? "" : name;
}

std::optional<std::string_view> Instruction::attribute(std::string_view key) const
{
    std::optional<std::string_view> value;
    wire::forEach(attributes, 1, [&](std::string_view entry) {
        value = wire::get(entry, 1).bytes == key ? wire::get(entry, 2).bytes : value;
    });
    return value;
}

double Instruction::bytes() const
{
    return bytesOfShape(shape, 0);
}

Programs::Programs(const Space& space, Omissions& omissions) : m_omissions(omissions)
{
    for (const Plane& plane : space.planes) {
        if (plane.name != "/host:metadata")
            continue;
        for (const auto& [key, kind] : plane.kinds) {
            const Stat* encoded = findStat(kind.stats, "Hlo Proto");
            encoded = encoded != nullptr ? encoded : findStat(kind.stats, "HLO Proto");
            const Stat* id = findStat(kind.stats, "program_id");
            if (encoded != nullptr)
                m_programs[id != nullptr ? id->bits : programIdIn(kind.name).value_or(key)].encoded = encoded->text;
        }
    }
}

// Operands come before their users, and computations before their callers.
void Programs::decode(std::string_view module, Program& program)
{
    using CollectiveById = std::unordered_map<std::uint32_t, const Instruction*>;
    const auto lookUp = [](const CollectiveById& known, std::optional<std::uint32_t> id) {
        const auto found = id ? known.find(*id) : known.end();
        return found != known.end() ? found->second : nullptr;
    };
    program.moduleName = wire::get(module, 1).bytes;
    CollectiveById ofComputation;
    wire::forEach(module, 3, [&](std::string_view computation) {
        CollectiveById ofInstruction;
        const Instruction* first = nullptr;
        wire::forEach(computation, 2, [&](std::string_view message) {
            Instruction& own = program.instructions.insert(instructionIn(message)).first->second;
            if (own.opcode.ends_with("-done") || own.opcode.ends_with("-update"))
                own.collective = lookUp(ofInstruction, firstIdIn(message, 36));
            else if (own.opcode == "async-start" || own.opcode == "fusion")
                own.collective = lookUp(ofComputation, firstIdIn(message, 38));
            else if (isCollectiveOpcode(own.opcode))
                own.collective = &own;
            if (own.collective != nullptr)
                ofInstruction[firstIdIn(message, 35).value_or(0)] = own.collective;
            first = first != nullptr ? first : own.collective;
        });
        if (first != nullptr)
            ofComputation[firstIdIn(computation, 5).value_or(0)] = first;
    });
}

const Instruction* Programs::find(std::uint64_t program, std::string_view name)
{
    const auto [entry, isNew] = m_programs.try_emplace(program);
    m_missingCount += isNew ? 1 : 0;
    auto& instructions = entry->second.instructions;
    try {
        if (const std::string_view encoded = std::exchange(entry->second.encoded, {}); !encoded.empty())
            decode(wire::get(encoded, 1).bytes, entry->second);
    } catch (const wire::Malformed&) {
        m_omissions.add(Severity::Warning, "dropped-packets", "compiled program", "from the point of damage onwards");
    }
    const auto found = instructions.find(name);
    return found != instructions.end() ? &found->second : nullptr;
}

const HloCollective* Programs::collectiveOf(std::uint64_t program, std::string_view name)
{
    // A TPU's ops describe themselves, so a program that only this asks for is not missed.
    const auto known = m_programs.find(program);
    const Instruction* instruction = known != m_programs.end() ? find(program, name) : nullptr;
    if (instruction == nullptr || instruction->collective == nullptr)
        return nullptr;
    const auto [entry, isNew] = known->second.collectives.try_emplace(instruction->collective);
    try {
        if (isNew)
            entry->second = collectiveIn(*instruction->collective);
    } catch (const wire::Malformed&) {
        m_omissions.add(Severity::Warning, "dropped-packets", "list", "of a collective's subgroups, because of damage");
    }
    return &entry->second;
}

std::string_view Programs::moduleNameOf(std::uint64_t program) const
{
    const auto found = m_programs.find(program);
    return found != m_programs.end() ? found->second.moduleName : std::string_view();
}

std::optional<std::uint64_t> programIdIn(std::string_view name)
{
    const std::string_view digits = name.substr(name.rfind('(') + 1);
    std::uint64_t id = 0;
    return name.ends_with(')') && std::from_chars(digits.data(), digits.data() + digits.size(), id).ec == std::errc()
               ? std::optional(id)
               : std::nullopt;
}

WorkClass classOfOp(std::string_view category, std::string_view name)
{
    if (category == "while" || category == "call" || category == "conditional" || category == "megacore fusion")
        return WorkClass::None;
    const bool isAsync = category.starts_with("async-");
    std::string kind(isAsync ? name : category);
    std::ranges::replace(kind, '_', '-');
    constexpr std::array messages{"send", "recv", "host send", "host recv"};
    if (isCollectiveOpcode(kind) ||
        std::ranges::any_of(messages, [&](const char* prefix) { return kind.starts_with(prefix); }))
        return WorkClass::Communication;
    return isAsync || category == "copy-start" || category == "copy-done" || category == "infeed" ||
                   category == "outfeed"
               ? WorkClass::Memory
               : WorkClass::Computation;
}

} // namespace traceloom::xplane
