#include "core/import/byte_source.h"

#include "core/import/gzip_source.h"

#include <array>
#include <cerrno>
#include <fstream>

namespace traceloom {
namespace {

class FileSource final : public ByteSource {
public:
    FileSource(const std::filesystem::path& path, std::function<void(std::size_t)> onRead) : m_onRead(std::move(onRead))
    {
        errno = 0;
        m_file.open(path, std::ios::binary);
        if (!m_file)
            throw ReadError(lastError());
        m_unreadMagic = {m_magic.data(), readFromDisk(m_magic)};
    }

    std::string_view magic() const { return m_unreadMagic; }

    std::size_t read(std::span<char> into) override
    {
        const std::size_t copied = m_unreadMagic.copy(into.data(), into.size());
        m_unreadMagic.remove_prefix(copied);
        return copied + readFromDisk(into.subspan(copied));
    }

private:
    static std::string lastError() { return errno != 0 ? std::generic_category().message(errno) : "input error"; }

    std::size_t readFromDisk(std::span<char> into)
    {
        m_file.read(into.data(), std::streamsize(into.size()));
        if (m_file.bad())
            throw ReadError(lastError());
        m_onRead(std::size_t(m_file.gcount()));
        return std::size_t(m_file.gcount());
    }

    std::ifstream m_file;
    std::function<void(std::size_t)> m_onRead;
    std::array<char, 2> m_magic{}; // read ahead and not sought back to, so that pipes work
    std::string_view m_unreadMagic;
};

} // namespace

std::unique_ptr<ByteSource> openFile(const std::filesystem::path& path, std::function<void(std::size_t)> onRead)
{
    auto file = std::make_unique<FileSource>(path, std::move(onRead));
    if (file->magic() == gzipMagic)
        return inflateGzip(std::move(file));
    return file;
}

} // namespace traceloom
