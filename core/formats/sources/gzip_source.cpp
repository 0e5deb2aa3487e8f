#include "core/formats/sources/decoders.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <vector>

namespace traceloom {
namespace {

class GzipSource final : public ByteSource {
public:
    GzipSource(ByteSourcePtr compressed, bool isZlib) : m_compressed(std::move(compressed))
    {
        isal_inflate_init(&m_state);
        if (isZlib)
            m_state.crc_flag = ISAL_ZLIB;
        else
            expectHeader();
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
        const int result = m_isInHeader ? isal_read_gzip_header(&m_state, &m_header) : isal_inflate(&m_state);
        if (m_isInHeader && result == ISAL_DECOMP_OK) {
            m_isInHeader = false;
            return;
        }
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
        expectHeader();
        return true;
    }

    // isal_inflate would read a header too, but forgets its flags between two calls.
    void expectHeader()
    {
        m_header = {};
        m_isInHeader = true;
        m_state.crc_flag = ISAL_GZIP_NO_HDR_VER;
    }

    ByteSourcePtr m_compressed;
    std::vector<char> m_input = std::vector<char>(128 * 1024);
    inflate_state m_state{};
    isal_gzip_header m_header{}; // with no buffers, so that its texts are skipped
    bool m_isInHeader = false;
    bool m_hasEnded = false;
    const char* m_fault = nullptr;
};

} // namespace

ByteSourcePtr inflateGzip(ByteSourcePtr compressed)
{
    return std::make_unique<GzipSource>(std::move(compressed), false);
}

ByteSourcePtr inflateZlib(ByteSourcePtr compressed)
{
    return std::make_unique<GzipSource>(std::move(compressed), true);
}

} // namespace traceloom
