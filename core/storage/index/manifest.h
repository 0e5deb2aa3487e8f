#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace traceloom {

// An input as the index lists it.
struct ListedInput {
    std::string name; // relative to the root, with forward slashes
    std::string inside;
    bool wasNamed = false;
    std::uint64_t bytes = 0;
    std::int64_t modified = 0;
};

// What belongs in an index. It is written first, so that what is missing can be named.
struct Manifest {
    std::string title;
    std::string root;          // the folder that held all inputs
    std::string rootFromIndex; // for when both are moved together
    std::vector<ListedInput> inputs;
};

} // namespace traceloom
