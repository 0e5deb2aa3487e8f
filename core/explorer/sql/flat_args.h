#pragma once

#include "core/explorer/sql/sql_value.h"

#include <unordered_map>

namespace traceloom {

constexpr std::string_view argKeyPrefix = "args.";

// A rank's args as keys and plain values: a list or an object has a key for each of its parts, such as "args.grid[0]".
// A set of args is taken apart when it is first asked for, so one object serves one thread.
class FlatArgs {
public:
    struct Leaf {
        StringId key = 0;
        std::optional<std::uint32_t> idPlace; // among the slice's ids, if the value is one
        SqlValue value;
    };

    explicit FlatArgs(const Rank& rank) : m_rank(rank) {}

    // Each key once.
    std::span<const Leaf> leavesOf(SliceId slice);
    std::string_view keyOf(const Leaf& leaf) const { return m_texts[leaf.key]; }
    SqlValue valueOf(SliceId slice, const Leaf& leaf) const;
    // The key of a list or an object gives its JSON.
    SqlValue find(SliceId slice, std::string_view key);

private:
    void addLeaves(std::string& key, std::string_view token, std::vector<Leaf>& leaves);

    const Rank& m_rank;
    StringPool m_texts;
    std::unordered_map<ArgSetId, std::vector<Leaf>> m_sets;
};

} // namespace traceloom
