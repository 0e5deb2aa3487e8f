#pragma once

#include <filesystem>
#include <vector>

namespace traceloom {

using Paths = std::vector<std::filesystem::path>;

// Normalised, and with no separator at its end.
std::filesystem::path absolutePath(const std::filesystem::path& path);
// Takes absolute paths, at least one.
std::filesystem::path commonFolder(const std::vector<std::filesystem::path>& files);

} // namespace traceloom
