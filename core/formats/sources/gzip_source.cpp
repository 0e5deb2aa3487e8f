#include "core/formats/sources/gzip_source.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <vector>

namespace traceloom {
namespace {

class GzipSource final : public ByteSource {
public:
    GzipSource(std::unique_ptr<ByteSource> compressed, std::uint32_t wrapper) : m_compressed(std::move(compressed))
    {
        isal_inflate_init(&m_state);
        m_state.crc_flag = wrapper;
    }

    std::size_t read(std::span<char> into) override
    {
        const auto capacity = std::uint32_t(std::min<std::size_t>(into.size(), 1U << 30));
        m_state.next_out = reinterpret_cast<std::uint8_t*>(into.data());
        m_state.avail_out = capacity;
        while (m_state.avail_out > 0 && !m_hasEnded)
            inflateSome();
        const std::size_t written = capacity - m_state.avail_out;
        if (written == 0 && m_fault != nullptr)
            throw ReadError(m_fault);
        return written;
    }

private:
    void inflateSome()
    {
        if (m_state.avail_in == 0) {
            m_state.next_in = reinterpret_cast<std::uint8_t*>(m_input.data());
            m_state.avail_in = std::uint32_t(m_compressed->read(m_input));
        }
        const bool hasInput = m_state.avail_in > 0;
        if (m_state.block_state == ISAL_BLOCK_FINISH && !beginNextMember()) {
            m_hasEnded = !hasInput;
            return;
        }
        const std::uint32_t room = m_state.avail_out;
        const int result = isal_inflate(&m_state);
        if (result == ISAL_INCORRECT_CHECKSUM)
            m_fault = "the gzip checksum is wrong";
        else if (result < 0)
            m_fault = "the gzip data is damaged";
        else if (!hasInput && m_state.avail_out == room && m_state.block_state != ISAL_BLOCK_FINISH)
            m_fault = "the gzip stream is cut short";
        m_hasEnded = m_fault != nullptr;
    }

    bool beginNextMember()
    {
        // Tape and block tools pad a finished stream with zeros.
        for (; m_state.avail_in > 0 && *m_state.next_in == 0; --m_state.avail_in)
            ++m_state.next_in;
        if (m_state.avail_in == 0)
            return false;
        isal_inflate_reset(&m_state); // keeps the input and output positions
        m_state.crc_flag = ISAL_GZIP;
        return true;
    }

    std::unique_ptr<ByteSource> m_compressed;
    std::vector<char> m_input = std::vector<char>(128 * 1024);
    inflate_state m_state{};
    bool m_hasEnded = false;
    const char* m_fault = nullptr;
};

} // namespace

std::unique_ptr<ByteSource> inflateGzip(std::unique_ptr<ByteSource> compressed)
{
    return std::make_unique<GzipSource>(std::move(compressed), ISAL_GZIP);
}

ByteSourcePtr inflateZlib(ByteSourcePtr compressed)
{
    return std::make_unique<GzipSource>(std::move(compressed), ISAL_ZLIB);
}

} // namespace traceloom
