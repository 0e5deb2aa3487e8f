#include "core/layout/call_stacks.h"

#include "core/structure/origins/work_origins.h"

#include <map>
#include <unordered_map>

namespace traceloom {
namespace {

class StackInterner {
public:
    explicit StackInterner(const Rank& rank) : m_rank(rank), m_standIn(rank.types.size())
    {
        // Steps differ in their number alone, and would each get a copy of all stacks below them.
        std::map<std::tuple<StringId, Role, WorkClass>, TypeId> byFrame;
        for (TypeId id = 0; id < m_standIn.size(); ++id) {
            const SliceType& type = rank.types[id];
            m_standIn[id] = byFrame.try_emplace({type.frame, type.role, type.shownClass()}, id).first->second;
        }
    }

    CallStacks intern(const WorkOrigins& origins) &&
    {
        const auto place = [&](SliceId slice) {
            const SliceId caller = m_rank.caller(slice);
            m_ofSlice[slice] = below(caller == noSlice ? 0 : m_ofSlice[caller], slice);
        };
        for (SliceId slice = 0; slice < m_rank.size(); ++slice) {
            if (isHostSlice(m_rank.role(slice)))
                place(slice);
        }
        for (const SliceId slice : m_rank.work)
            place(slice);
        moveBackwardWork(origins);
        return {std::move(m_stacks), PackedColumn<StackId>(m_ofSlice), PackedColumn<StackId>(m_underForward)};
    }

private:
    StackId below(StackId parent, SliceId slice)
    {
        const Stack stack{parent, m_standIn[m_rank.type[slice]]};
        const auto [entry, isNew] =
            m_known.try_emplace(std::uint64_t(stack.parent) << 32 | stack.type, StackId(m_stacks.size()));
        if (isNew)
            m_stacks.push_back(stack);
        return entry->second;
    }

    // The stack of a slice with all above `node` replaced by `root`.
    StackId moved(SliceId slice, SliceId node, StackId root)
    {
        const auto keyOf = [&](SliceId own) { return std::uint64_t(root) << 32 | m_ofSlice[own]; };
        std::vector<SliceId> missing;
        StackId stack = root;
        for (; slice != noSlice && (missing.empty() || slice >= node); slice = m_rank.caller(slice)) {
            if (const auto known = m_moved.find(keyOf(slice)); known != m_moved.end()) {
                stack = known->second;
                break;
            }
            missing.push_back(slice);
        }
        for (auto own = missing.rbegin(); own != missing.rend(); ++own)
            stack = m_moved[keyOf(*own)] = below(stack, *own);
        return stack;
    }

    void moveBackwardWork(const WorkOrigins& origins)
    {
        const std::vector<char> isFrame =
            m_rank.typesWhere([](const SliceType& type, auto) { return type.role == Role::PythonFrame; });
        if (m_rank.work.empty() || std::ranges::count(isFrame, 1) == 0)
            return;
        const Enclosing frames(m_rank, isFrame);
        for (const SliceId work : m_rank.work) {
            const SliceId frame = frames.of(origins.forwardOperatorOf(work));
            if (frame == noSlice || origins.isRecomputed(work))
                continue;
            if (m_underForward.empty())
                m_underForward.resize(std::ranges::max(m_rank.work) + 1);
            m_underForward[work] = moved(work, origins.backwardNodeOf(work), m_ofSlice[frame]);
        }
    }

    const Rank& m_rank;
    std::vector<TypeId> m_standIn;
    std::unordered_map<std::uint64_t, StackId> m_known;
    std::unordered_map<std::uint64_t, StackId> m_moved;
    std::vector<Stack> m_stacks{Stack()};
    PlainColumn<StackId> m_ofSlice = filledColumn<StackId>(m_rank.size());
    PlainColumn<StackId> m_underForward;
};

} // namespace

CallStacks internCallStacks(const Rank& rank, const WorkOrigins& origins)
{
    return StackInterner(rank).intern(origins);
}

} // namespace traceloom
