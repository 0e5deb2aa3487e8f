#pragma once

#include <boost/container/flat_map.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace traceloom {

// Rank or step numbers, kept as runs: "0,4-7".
class NumberSet {
public:
    NumberSet() = default;
    NumberSet(std::initializer_list<std::int64_t> numbers);
    static std::optional<NumberSet> parse(std::string_view text);

    void insert(std::int64_t number) { insert(number, number); }
    void insert(std::int64_t first, std::int64_t last);
    bool contains(std::int64_t number) const;
    bool isEmpty() const { return m_runs.empty(); }
    bool isSingle() const { return m_runs.size() == 1 && m_runs.begin()->first == m_runs.begin()->second; }
    std::string toString() const;
    bool operator==(const NumberSet&) const = default;
    // For the codec.
    static auto members(auto& set) { return std::tie(set.m_runs); }

private:
    boost::container::flat_map<std::int64_t, std::int64_t> m_runs; // first -> last; they never touch
};

} // namespace traceloom
