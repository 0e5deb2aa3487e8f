#pragma once

#include "core/formats/xplane/replica_groups.h"
#include "core/formats/xplane/xplane_space.h"

#include <map>

namespace traceloom::xplane {

struct Instruction {
    std::string_view opcode;
    std::string_view fusionKind;
    std::string_view shape; // these three are still encoded
    std::string_view metadata;
    std::string_view attributes;
    std::int64_t channel = 0;
    std::string_view whole;
    // The collective that it is, or starts, ends or wraps. Null if there is none.
    const Instruction* collective = nullptr;

    std::string category() const;
    // "name:type", or empty.
    std::string frameworkName() const;
    std::optional<std::string_view> attribute(std::string_view key) const;
    double bytes() const;
};

struct HloCollective {
    std::string_view opcode;
    ReplicaGroups groups;
    bool isPermutation = false;
    // As nccl-tests gives a size. For a reduce-scatter it is one member's share.
    double bytes = 0;
};

// The compiled programs of a file, each decoded when it is first asked for.
class Programs {
public:
    Programs(const Space& space, Omissions& omissions);

    // Null if the program or the instruction is missing.
    const Instruction* find(std::uint64_t program, std::string_view name);
    // Null unless the instruction is part of a collective.
    const HloCollective* collectiveOf(std::uint64_t program, std::string_view name);
    // Such as "jit_step". Empty until one of its instructions was asked for.
    std::string_view moduleNameOf(std::uint64_t program) const;
    // How many were asked for in vain.
    std::int64_t missingCount() const { return m_missingCount; }

private:
    struct Program {
        std::string_view encoded;
        std::string_view moduleName;
        std::unordered_map<std::string_view, Instruction> instructions;
        std::map<const Instruction*, HloCollective> collectives;
    };

    static void decode(std::string_view module, Program& program);

    Omissions& m_omissions;
    std::map<std::uint64_t, Program> m_programs;
    std::int64_t m_missingCount = 0;
};

// From a name such as "module(42)".
std::optional<std::uint64_t> programIdIn(std::string_view name);

// None for an op that only holds others.
WorkClass classOfOp(std::string_view category, std::string_view name);

} // namespace traceloom::xplane
