#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace traceloom {

// The ways in which a job is divided among its ranks.
enum class Parallelism : std::uint8_t { Replica, Stage, Tensor, Expert };
constexpr std::array allAxes{Parallelism::Replica, Parallelism::Stage, Parallelism::Tensor, Parallelism::Expert};
// As tables, settings and file names spell them.
constexpr std::array<std::string_view, allAxes.size()> axisWords{"dp", "pp", "tp", "ep"};

// A rank's place along each axis, where that is known.
struct Coordinates {
    std::array<std::optional<int>, allAxes.size()> places;

    std::optional<int>& operator[](Parallelism axis) { return places[std::size_t(axis)]; }
    std::optional<int> operator[](Parallelism axis) const { return places[std::size_t(axis)]; }
    bool isEmpty() const { return *this == Coordinates(); }
    bool operator==(const Coordinates&) const = default;
};

} // namespace traceloom
