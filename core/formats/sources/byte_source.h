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
    // Of all that it gives; 0 if that is not known.
    virtual std::uint64_t size() const { return 0; }
};

using ByteSourcePtr = std::unique_ptr<ByteSource>;

// The bytes of a file as they are. `onRead` hears of those taken from the disk.
ByteSourcePtr openFile(
    const std::filesystem::path& path, std::function<void(std::size_t)> onRead = [](std::size_t) {});

// Undoes compression and UTF-16, each recognised by its first bytes. Anything else passes through.
ByteSourcePtr decoded(ByteSourcePtr source);

// Reads up to `count` bytes ahead. The source that it leaves in place gives them again, and owns them.
std::string_view peek(ByteSourcePtr& source, std::size_t count);

// The bytes must outlive the source.
ByteSourcePtr openBytes(std::string_view bytes);

} // namespace traceloom
