#include "core/formats/sources/decoders.h"

#include <zstd.h>

#include <vector>

namespace traceloom {
namespace {

class ZstdSource final : public ByteSource {
public:
    explicit ZstdSource(ByteSourcePtr compressed) : m_compressed(std::move(compressed))
    {
        if (!m_context)
            throw std::bad_alloc();
    }

    std::size_t read(std::span<char> into) override
    {
        ZSTD_outBuffer out{into.data(), into.size(), 0};
        while (out.pos == 0) {
            if (m_in.pos == m_in.size)
                m_in = {m_input.data(), m_compressed->read(m_input), 0};
            const bool hasInput = m_in.size > 0;
            if (!hasInput && m_isBetweenFrames)
                return 0;
            const std::size_t result = ZSTD_decompressStream(m_context.get(), &out, &m_in);
            if (ZSTD_isError(result) != 0)
                throw ReadError("the zstd data cannot be unpacked (" + std::string(ZSTD_getErrorName(result)) + ")");
            m_isBetweenFrames = result == 0;
            if (!hasInput && out.pos == 0 && !m_isBetweenFrames)
                throw ReadError("the zstd stream is cut short");
        }
        return out.pos;
    }

private:
    ByteSourcePtr m_compressed;
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> m_context{ZSTD_createDCtx(), ZSTD_freeDCtx};
    std::vector<char> m_input = std::vector<char>(32 * 1024); // small, since a fault loses what its call unpacked
    ZSTD_inBuffer m_in{};
    bool m_isBetweenFrames = false;
};

} // namespace

bool isZstdMagic(std::string_view magic)
{
    // Parallel compressors begin with a skippable frame.
    return magic == "\x28\xB5\x2F\xFD" || (magic.ends_with("\x2A\x4D\x18") && (magic.front() & 0xF0) == 0x50);
}

ByteSourcePtr inflateZstd(ByteSourcePtr compressed)
{
    return std::make_unique<ZstdSource>(std::move(compressed));
}

} // namespace traceloom
