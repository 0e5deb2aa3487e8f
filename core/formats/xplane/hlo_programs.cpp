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
    Instruction own;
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

const Instruction* Programs::find(std::uint64_t program, std::string_view name)
{
    const auto [entry, isNew] = m_programs.try_emplace(program);
    m_missingCount += isNew ? 1 : 0;
    auto& instructions = entry->second.instructions;
    try {
        wire::forEach(wire::get(std::exchange(entry->second.encoded, {}), 1).bytes, 3,
                      [&](std::string_view computation) {
                          wire::forEach(computation, 2,
                                        [&](std::string_view message) { instructions.insert(instructionIn(message)); });
                      });
    } catch (const wire::Malformed&) {
        m_omissions.add(Severity::Warning, "dropped-packets", "compiled program", "from the place of some damage on");
    }
    const auto found = instructions.find(name);
    return found != instructions.end() ? &found->second : nullptr;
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
    constexpr std::array collectives{"all-reduce",  "all-gather", "all-to-all", "ragged-all-to-all", "reduce-scatter",
                                     "collective-", "send",       "recv",       "host send",         "host recv"};
    if (std::ranges::any_of(collectives, [&](const char* prefix) { return kind.starts_with(prefix); }))
        return WorkClass::Communication;
    return isAsync || category == "copy-start" || category == "copy-done" || category == "infeed" ||
                   category == "outfeed"
               ? WorkClass::Memory
               : WorkClass::Computation;
}

} // namespace traceloom::xplane
