#pragma once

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

    std::string category() const;
    // "name:type", or empty.
    std::string frameworkName() const;
    std::optional<std::string_view> attribute(std::string_view key) const;
    double bytes() const;
};

// The compiled programs of a file, each decoded when it is first asked for.
class Programs {
public:
    Programs(const Space& space, Omissions& omissions);

    // Null if the program or the instruction is missing.
    const Instruction* find(std::uint64_t program, std::string_view name);
    // How many were asked for in vain.
    std::int64_t missingCount() const { return m_missingCount; }

private:
    struct Program {
        std::string_view encoded;
        std::unordered_map<std::string_view, Instruction> instructions;
    };

    Omissions& m_omissions;
    std::map<std::uint64_t, Program> m_programs;
    std::int64_t m_missingCount = 0;
};

// From a name such as "module(42)".
std::optional<std::uint64_t> programIdIn(std::string_view name);

// None for an op that only holds others.
WorkClass classOfOp(std::string_view category, std::string_view name);

} // namespace traceloom::xplane
