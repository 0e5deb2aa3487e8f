#include "core/explorer/sql/flat_args.h"

#include "core/base/text.h"
#include "core/formats/json/json_text.h"

#include <unordered_set>

namespace traceloom {
namespace {

// Each part of a list repeats the keys above it, so a long one would cost its square.
constexpr std::size_t longestKeyOfParts = 1024;

SqlValue plainValueOf(std::string_view text)
{
    if (text == "null")
        return {};
    if (text == "true" || text == "false")
        return std::int64_t(text == "true" ? 1 : 0);
    if (const std::optional<std::int64_t> whole = parseInteger(text))
        return *whole;
    const std::optional<double> real = parseReal(text);
    return real ? SqlValue(*real) : text;
}

bool hasParts(std::string_view text)
{
    return text.starts_with('[') || text.starts_with('{');
}

} // namespace

void FlatArgs::addLeaves(std::string& key, std::string_view token, std::vector<Leaf>& leaves)
{
    const std::size_t stem = key.size();
    if (!hasParts(token) || stem > longestKeyOfParts) {
        const std::string_view text = m_texts[m_texts.intern(json::textOf(token))];
        if (token != "null")
            leaves.push_back({m_texts.intern(key), std::nullopt, token.starts_with('"') ? text : plainValueOf(text)});
        return;
    }
    json::forEachMember(token, [&](std::string_view name, std::string_view part) {
        addLeaves(key.erase(stem).append(".").append(json::textOf(name)), part, leaves);
    });
    std::size_t index = 0;
    for (const std::string_view part : json::elementsOf(token))
        addLeaves(key.erase(stem).append("[").append(std::to_string(index++)).append("]"), part, leaves);
}

std::span<const FlatArgs::Leaf> FlatArgs::leavesOf(SliceId slice)
{
    const auto [entry, isNew] = m_sets.try_emplace(m_rank.args[slice].set);
    std::vector<Leaf>& leaves = entry->second;
    if (!isNew)
        return leaves;
    std::string key;
    std::uint32_t idPlace = 0;
    for (const Arg& arg : m_rank.argStore.set(entry->first)) {
        key.assign(argKeyPrefix).append(m_rank.strings[arg.key]);
        const std::string_view text = m_rank.strings[arg.text];
        if (arg.isId)
            leaves.push_back({m_texts.intern(key), idPlace++});
        else if (!arg.isString && json::isOtherThanString(text))
            addLeaves(key, text, leaves);
        else
            leaves.push_back({m_texts.intern(key), std::nullopt, text});
    }
    std::unordered_set<StringId> seen;
    std::erase_if(leaves, [&](const Leaf& leaf) { return !seen.insert(leaf.key).second; });
    return leaves;
}

SqlValue FlatArgs::valueOf(SliceId slice, const Leaf& leaf) const
{
    return leaf.idPlace ? m_rank.argStore.ids(m_rank.args[slice])[*leaf.idPlace] : leaf.value;
}

SqlValue FlatArgs::find(SliceId slice, std::string_view key)
{
    if (!key.starts_with(argKeyPrefix))
        return {};
    const std::string_view wanted = key.substr(argKeyPrefix.size());
    bool mayBePart = false;
    std::size_t idPlace = 0;
    for (const Arg& arg : m_rank.argStore.set(m_rank.args[slice].set)) {
        const std::string_view name = m_rank.strings[arg.key];
        if (name == wanted && arg.isId)
            return m_rank.argStore.ids(m_rank.args[slice])[idPlace];
        const std::string_view text = m_rank.strings[arg.text];
        if (name == wanted)
            return arg.isString || hasParts(text) || !json::isOtherThanString(text) ? text : plainValueOf(text);
        mayBePart = mayBePart || (wanted.starts_with(name) && hasParts(text));
        idPlace += arg.isId ? 1 : 0;
    }
    for (const Leaf& leaf : mayBePart ? leavesOf(slice) : std::span<const Leaf>()) {
        if (keyOf(leaf) == key)
            return valueOf(slice, leaf);
    }
    return {};
}

} // namespace traceloom
