#pragma once

#include "core/model/scope.h"

namespace traceloom {

// An API call with the work in scope that it caused.
struct Launch {
    SliceId call = noSlice;
    std::span<const SliceId> work; // by start
};

class Launches {
public:
    explicit Launches(const ScopedRank& scoped);
    Launches(const Launches&) = delete;

    // By track, then by start.
    auto begin() const { return m_launches.begin(); }
    auto end() const { return m_launches.end(); }
    std::size_t size() const { return m_launches.size(); }

private:
    std::vector<SliceId> m_work;
    std::vector<Launch> m_launches;
};

} // namespace traceloom
