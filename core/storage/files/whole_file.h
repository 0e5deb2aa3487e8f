#pragma once

#include "core/base/system.h"

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>

namespace traceloom {

constexpr std::string_view unfinishedEnding = ".traceloom-part";

// What is wrong with a file, as a phrase without its name.
struct BadFile : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// For files of our own, which are small. Throws BadFile.
std::string readWholeFile(const std::filesystem::path& path);

// `make` gets the path of an unfinished file beside it, which is then renamed. Throws std::system_error.
void replaceFile(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& make);

// Writes a user's file whole, or leaves it as it was. Throws std::runtime_error with a sentence that names it and the
// cause.
void writeWholeFile(const std::filesystem::path& path, std::string_view content);
void writeWholeFile(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& write);
// The same for a library that wants a path. `make` gets one beside the file.
void makeWholeFile(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& make);
// The same for a folder, which `fill` gets empty. One that is there is replaced, with all in it.
void makeWholeFolder(const std::filesystem::path& path, const std::function<void(const std::filesystem::path&)>& fill);

} // namespace traceloom
