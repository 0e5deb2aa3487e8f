#include "core/formats/sources/byte_source.h"

#include "core/formats/sources/archive_reader.h"
#include "core/formats/sources/decoders.h"

#include <cerrno>
#include <fstream>
#include <vector>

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
        std::error_code isNoFile;
        m_size = std::filesystem::file_size(path, isNoFile);
        m_size = isNoFile ? 0 : m_size;
    }

    std::uint64_t size() const override { return m_size; }

    std::size_t read(std::span<char> into) override
    {
        m_file.read(into.data(), std::streamsize(into.size()));
        if (m_file.bad())
            throw ReadError(lastError());
        m_onRead(std::size_t(m_file.gcount()));
        return std::size_t(m_file.gcount());
    }

private:
    static std::string lastError() { return errno != 0 ? std::generic_category().message(errno) : "input error"; }

    std::ifstream m_file;
    std::uint64_t m_size = 0;
    std::function<void(std::size_t)> m_onRead;
};

// Reads the first bytes ahead and does not seek back, so that pipes and archive members work.
class PeekedSource final : public ByteSource {
public:
    PeekedSource(ByteSourcePtr source, std::size_t wanted) : m_source(std::move(source)), m_first(wanted)
    {
        std::size_t held = 0;
        for (std::size_t count = 1; count > 0 && held < m_first.size(); held += count)
            count = m_source->read(std::span(m_first).subspan(held));
        m_unread = {m_first.data(), held};
    }

    std::string_view firstBytes() const { return m_unread; }
    std::uint64_t size() const override { return m_source->size(); }

    std::size_t read(std::span<char> into) override
    {
        if (m_unread.empty())
            return m_source->read(into);
        const std::size_t copied = m_unread.copy(into.data(), into.size());
        m_unread.remove_prefix(copied);
        return copied;
    }

private:
    ByteSourcePtr m_source;
    std::vector<char> m_first;
    std::string_view m_unread;
};

} // namespace

ByteSourcePtr openFile(const std::filesystem::path& path, std::function<void(std::size_t)> onRead)
{
    return std::make_unique<FileSource>(path, std::move(onRead));
}

ByteSourcePtr decoded(ByteSourcePtr source)
{
    // Files do get compressed twice. The bound stops one that unpacks to itself.
    for (int layers = 0;; ++layers) {
        auto peeked = std::make_unique<PeekedSource>(std::move(source), 16);
        const std::string_view magic = peeked->firstBytes().substr(0, 4);
        if (layers < 3 && magic.starts_with(gzipMagic))
            source = inflateGzip(std::move(peeked));
        else if (layers < 3 && isZstdMagic(magic))
            source = inflateZstd(std::move(peeked));
        else if (layers < 3 && isOtherCompression(peeked->firstBytes()))
            source = inflateOther(std::move(peeked));
        else if (const auto order = utf16OrderOf(magic))
            return utf8FromUtf16(std::move(peeked), *order);
        else
            return peeked;
    }
}

std::string_view peek(ByteSourcePtr& source, std::size_t count)
{
    auto peeked = std::make_unique<PeekedSource>(std::move(source), count);
    const std::string_view bytes = peeked->firstBytes();
    source = std::move(peeked);
    return bytes;
}

ByteSourcePtr openBytes(std::string_view bytes)
{
    class ViewSource final : public ByteSource {
    public:
        explicit ViewSource(std::string_view rest) : m_rest(rest) {}
        std::size_t read(std::span<char> into) override
        {
            const std::size_t count = m_rest.copy(into.data(), into.size());
            m_rest.remove_prefix(count);
            return count;
        }

    private:
        std::string_view m_rest;
    };
    return std::make_unique<ViewSource>(bytes);
}

} // namespace traceloom
