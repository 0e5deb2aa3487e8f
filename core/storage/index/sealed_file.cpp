#include "core/storage/index/sealed_file.h"

#include "core/base/text.h"

#include <isa-l/crc.h>
#include <zstd.h>

#include <fstream>

namespace traceloom {
namespace {

constexpr std::string_view signature = "TRLOOM\x1A\n";
constexpr std::size_t headerBytes = signature.size() + 8;
constexpr std::uint64_t mostContentBytes = std::uint64_t(1) << 34;

std::string littleEndian(std::uint32_t value)
{
    return {char(value), char(value >> 8), char(value >> 16), char(value >> 24)};
}

std::string checksumOf(std::string_view bytes)
{
    return littleEndian(crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size()));
}

} // namespace

std::optional<SealedContent> readSealedFile(const std::filesystem::path& path)
{
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    if (std::error_code error; !file && !std::filesystem::exists(path, error))
        return std::nullopt;
    if (std::error_code error; !file || !std::filesystem::is_regular_file(path, error))
        throw DamagedIndex("it cannot be opened");
    std::string bytes(std::size_t(file.tellg()), '\0');
    if (!file.seekg(0).read(bytes.data(), std::ssize(bytes)) || bytes.size() < headerBytes ||
        !bytes.starts_with(signature))
        throw DamagedIndex("it does not begin like part of an index");
    const std::string_view checked = std::string_view(bytes).substr(signature.size() + 4);
    if (bytes.substr(signature.size(), 4) != checksumOf(checked))
        throw DamagedIndex("its checksum is wrong");
    std::uint32_t version = 1;
    while (!checked.starts_with(littleEndian(version))) {
        if (++version > indexVersion)
            throw NewerIndex();
    }
    const std::string_view frame = checked.substr(4);
    const std::uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
    std::string content(size <= mostContentBytes ? std::size_t(size) : 0, '\0');
    if (ZSTD_decompress(content.data(), content.size(), frame.data(), frame.size()) != size || size > mostContentBytes)
        throw DamagedIndex("it cannot be unpacked");
    return SealedContent{std::move(content), version};
}

void writeSealedFile(const std::filesystem::path& path, const SealedContent& content)
{
    std::string frame(ZSTD_compressBound(content.bytes.size()), '\0');
    const std::size_t size = ZSTD_compress(frame.data(), frame.size(), content.bytes.data(), content.bytes.size(), 3);
    if (ZSTD_isError(size) != 0)
        throw std::bad_alloc();
    const std::string checked = littleEndian(content.version).append(frame, 0, size);
    const std::string bytes = std::string(signature) + checksumOf(checked) + checked;
    writeIndexFile(path, [&](const ByteSink& sink) { sink(bytes); });
}

void writeIndexFile(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& write)
{
    for (int attemptsLeft = 8;; --attemptsLeft) {
        try {
            replaceFile(path, [&](const std::filesystem::path& unfinished) { writeDurably(unfinished, write); });
            return;
        } catch (const std::system_error& error) {
            if (error.code() != std::errc::no_such_file_or_directory || attemptsLeft == 0)
                throw IndexNotWritten(pathText(path) + ": Could not be written: " + error.code().message() + ".");
        }
    }
}

void removeUnfinishedFiles(const std::filesystem::path& folder)
{
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        if (std::error_code ignored; pathText(entry->path()).ends_with(unfinishedEnding))
            std::filesystem::remove(entry->path(), ignored);
    }
}

} // namespace traceloom
