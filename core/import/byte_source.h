#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

namespace traceloom {

// Why a file, or the rest of it, cannot be read, as a phrase without the file's name.
struct ReadError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class ByteSource {
public:
    virtual ~ByteSource() = default;
    // Returns how many bytes it wrote, and 0 only at the end. All good bytes come before a ReadError.
    virtual std::size_t read(std::span<char> into) = 0;
};

// The content of a file, inflated if it is gzip. `onRead` hears of the bytes taken from the disk.
std::unique_ptr<ByteSource> openFile(const std::filesystem::path& path, std::function<void(std::size_t)> onRead);

} // namespace traceloom
