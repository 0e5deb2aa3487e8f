#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace traceloom {

// What is wrong with a file, as a phrase without its name.
struct BadFile : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// For files of our own, which are small. Throws BadFile.
std::string readWholeFile(const std::filesystem::path& path);

// Writes the file whole, or leaves it as it was. Throws std::runtime_error with a sentence that names it and the cause.
void writeWholeFile(const std::filesystem::path& path, std::string_view content);

} // namespace traceloom
