#pragma once

#include <optional>
#include <stdexcept>
#include <string>

namespace traceloom {

struct WrongQuery : std::runtime_error {
    explicit WrongQuery(const std::string& message, std::optional<std::size_t> place = std::nullopt)
        : std::runtime_error(message), byte(place)
    {
    }

    std::optional<std::size_t> byte; // of the query's text, where the fault begins
};

// It would need more memory than the budget leaves, or more room on the disk.
struct QueryTooLarge : std::runtime_error {
    using std::runtime_error::runtime_error;
};

} // namespace traceloom
