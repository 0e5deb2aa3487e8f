#pragma once

#include "core/base/packed_column.h"
#include "core/base/string_pool.h"

#include <span>

namespace traceloom {

using ArgSetId = std::uint32_t;

struct Arg {
    StringId key = 0;
    StringId text = 0;     // unused for an id
    bool isId = false;     // an integer that differs from slice to slice, and so is kept outside the set
    bool isString = false; // the trace says so, though the text may look like a number or a list
};

// The args of one slice: a shared set, and where the values of that set's ids begin.
struct ArgsRef {
    ArgSetId set = 0; // 0 is the empty set
    std::uint32_t firstId = 0;

    static constexpr auto packedMembers() { return std::tuple(&ArgsRef::set, &ArgsRef::firstId); }
};

// Nearly every slice's args are unique, but only through a few ids. With those taken out, a few percent are.
class ArgStore {
public:
    using Ids = PackedColumn<std::int64_t>::Run;

    ArgSetId addSet(std::span<const Arg> args)
    {
        m_args.insert(m_args.end(), args.begin(), args.end());
        m_setStarts.push_back(m_args.size());
        return ArgSetId(setCount() - 1);
    }

    // `ids` holds one value for each id of the set, in its order.
    template <class Range = std::initializer_list<std::int64_t>>
    ArgsRef add(ArgSetId set, const Range& ids)
    {
        const ArgsRef ref{set, std::uint32_t(m_ids.size())};
        for (const std::int64_t id : ids)
            m_ids.push_back(id);
        return ref;
    }

    std::size_t idCount() const { return m_ids.size(); }
    std::size_t setCount() const { return m_setStarts.size() - 1; }
    std::span<const Arg> set(ArgSetId id) const
    {
        return std::span(m_args).subspan(m_setStarts[id], m_setStarts[id + 1] - m_setStarts[id]);
    }
    Ids ids(ArgsRef ref) const
    {
        return m_ids.run(ref.firstId, std::size_t(std::ranges::count(set(ref.set), true, &Arg::isId)));
    }
    std::int64_t id(ArgsRef ref, std::size_t nth) const { return m_ids[ref.firstId + nth]; }

    void seal()
    {
        m_ids.seal();
        m_args.shrink_to_fit();
    }
    std::size_t bytes() const { return bytesOf(m_args) + bytesOf(m_setStarts) + bytesOf(m_ids); }

    // For storing it.
    static auto members(auto& store) { return std::tie(store.m_args, store.m_setStarts, store.m_ids); }
    bool hasSoundSets() const
    {
        return m_setStarts.size() > 1 && m_setStarts[1] == 0 && std::ranges::is_sorted(m_setStarts) &&
               m_setStarts.back() == m_args.size();
    }

private:
    std::vector<Arg> m_args;
    std::vector<std::size_t> m_setStarts{0, 0};
    PackedColumn<std::int64_t> m_ids;
};

} // namespace traceloom
