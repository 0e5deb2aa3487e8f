#include "core/analysis/replay/code_place.h"

#include "core/producers/python/frames.h"

#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t longestChain = 4;

// The outermost say most about the user's code, and the innermost what is done there.
std::string chainOf(std::vector<std::string_view> names)
{
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (names.size() > longestChain) {
        names.erase(names.begin() + 1, names.end() - (longestChain - 1));
        names.insert(names.begin() + 1, "…");
    }
    std::string chain;
    for (auto name = names.rbegin(); name != names.rend(); ++name)
        chain.append(chain.empty() ? "" : " > ").append(*name);
    return chain;
}

} // namespace

CodePlaces::CodePlaces(const Rank& rank)
    : m_rank(rank), m_marksSteps(rank.stepMarkerTypes()), m_isUsers(rank.types.size())
{
}

bool CodePlaces::isOperatorOrAnnotation(SliceId slice) const
{
    const Role role = m_rank.role(slice);
    return isHostSlice(role) && role != Role::PythonFrame && role != Role::ApiCall &&
           m_marksSteps[m_rank.type[slice]] == 0;
}

std::string CodePlaces::of(SliceId slice) const
{
    const auto frameOf = [&](SliceId own) { return m_rank.strings[m_rank.typeOf(own).frame]; };
    std::vector<std::string_view> chain;
    bool isInBackward = false;
    bool hasLeftThread = false;
    SliceId at = slice;
    for (int seen = 0; at != noSlice && seen < mostCallersSeen; ++seen) {
        std::optional<bool>& isUsers = m_isUsers[m_rank.type[at]];
        if (!isUsers)
            isUsers = m_rank.role(at) == Role::PythonFrame && python::isUsersFrame(frameOf(at));
        if (*isUsers)
            return std::string(frameOf(at));
        if (isOperatorOrAnnotation(at) || m_rank.typeOf(at).has(Trait::Module))
            chain.push_back(frameOf(at));
        isInBackward |= m_rank.typeOf(at).has(Trait::BackwardOperator);
        if (m_rank.caller(at) != noSlice || !isInBackward || std::exchange(hasLeftThread, true)) {
            at = m_rank.caller(at);
            continue;
        }
        if (!m_backward)
            m_backward.emplace(m_rank);
        at = m_backward->waiterOf(at);
    }
    return chainOf(std::move(chain));
}

std::string placeAmong(std::span<const std::string_view> stack)
{
    if (const auto frame = std::ranges::find_if(stack, python::isUsersFrame); frame != stack.end())
        return std::string(*frame);
    std::vector<std::string_view> chain;
    std::ranges::copy_if(stack, std::back_inserter(chain),
                         [](std::string_view name) { return !name.empty() && !python::isFrame(name); });
    return chainOf(std::move(chain));
}

} // namespace traceloom
