#pragma once

#include "core/base/columns.h"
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
};

// Nearly every slice's args are unique, but only through a few ids. With those taken out, a few
// percent are, so a slice costs 8 bytes and 8 more for each id.
class ArgStore {
public:
    ArgSetId addSet(std::span<const Arg> args)
    {
        m_args.insert(m_args.end(), args.begin(), args.end());
        m_setStarts.push_back(m_args.size());
        return ArgSetId(setCount() - 1);
    }

    // `ids` holds one value for each id of the set, in its order.
    ArgsRef add(ArgSetId set, std::span<const std::int64_t> ids)
    {
        const ArgsRef ref{set, std::uint32_t(m_ids.size())};
        for (const std::int64_t id : ids)
            append(m_ids, id);
        return ref;
    }

    void reserveIds(std::size_t count) { m_ids.reserve(count); }
    std::size_t idCount() const { return m_ids.size(); }
    std::size_t setCount() const { return m_setStarts.size() - 1; }
    std::span<const Arg> set(ArgSetId id) const
    {
        return std::span(m_args).subspan(m_setStarts[id], m_setStarts[id + 1] - m_setStarts[id]);
    }
    std::span<const std::int64_t> ids(ArgsRef ref) const
    {
        std::size_t count = 0;
        for (const Arg& arg : set(ref.set))
            count += arg.isId ? 1 : 0;
        return std::span(m_ids).subspan(ref.firstId, count);
    }
    // A long column has pages of its own, and those beyond its end were never touched.
    void shrink()
    {
        if (bytesOf(m_ids) < (4 << 20))
            reserveColumn(m_ids, 0);
    }

    std::size_t bytes() const { return bytesOf(m_args) + bytesOf(m_setStarts) + bytesOf(m_ids); }

private:
    std::vector<Arg> m_args;
    std::vector<std::size_t> m_setStarts{0, 0};
    std::vector<std::int64_t> m_ids;
};

} // namespace traceloom
