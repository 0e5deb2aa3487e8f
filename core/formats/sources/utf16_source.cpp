#include "core/formats/sources/decoders.h"

#include "core/base/text.h"

#include <utility>
#include <vector>

namespace traceloom {
namespace {

class Utf16Source final : public ByteSource {
public:
    Utf16Source(ByteSourcePtr source, std::endian order) : m_source(std::move(source)), m_order(order) {}

    std::size_t read(std::span<char> into) override
    {
        while (m_delivered == m_text.size()) {
            m_text.clear();
            m_delivered = 0;
            const std::size_t count = m_source->read(m_input);
            if (count == 0)
                return 0;
            for (const char byte : std::span(m_input).first(count))
                addByte(static_cast<unsigned char>(byte));
        }
        const std::size_t copied = m_text.copy(into.data(), into.size(), m_delivered);
        m_delivered += copied;
        return copied;
    }

private:
    void addByte(char32_t byte)
    {
        m_hasFirstByte = !m_hasFirstByte;
        if (m_hasFirstByte)
            m_firstByte = byte;
        else
            addUnit(m_order == std::endian::little ? byte << 8 | m_firstByte : m_firstByte << 8 | byte);
    }

    void addUnit(char32_t unit)
    {
        const char32_t high = std::exchange(m_highSurrogate, unit >> 10 == 0xD800 >> 10 ? unit : 0);
        const bool isLow = unit >> 10 == 0xDC00 >> 10;
        if (isLow != (high != 0))
            m_text += '\xFF';
        if (isLow && high != 0)
            appendUtf8(m_text, 0x10000 + ((high - 0xD800) << 10) + (unit - 0xDC00));
        else if (!isLow && m_highSurrogate == 0)
            appendUtf8(m_text, unit);
    }

    ByteSourcePtr m_source;
    std::endian m_order;
    std::vector<char> m_input = std::vector<char>(64 * 1024);
    std::string m_text;
    std::size_t m_delivered = 0;
    bool m_hasFirstByte = false;
    char32_t m_firstByte = 0;
    char32_t m_highSurrogate = 0;
};

} // namespace

std::optional<std::endian> utf16OrderOf(std::string_view magic)
{
    const auto isAsciiAt = [&](std::size_t i) {
        return magic.size() == 4 && magic[i] != 0 && magic[i + 2] != 0 && magic[1 - i] == 0 && magic[3 - i] == 0;
    };
    if (magic.starts_with("\xFF\xFE") || isAsciiAt(0))
        return std::endian::little;
    if (magic.starts_with("\xFE\xFF") || isAsciiAt(1))
        return std::endian::big;
    return std::nullopt;
}

ByteSourcePtr utf8FromUtf16(ByteSourcePtr source, std::endian order)
{
    return std::make_unique<Utf16Source>(std::move(source), order);
}

} // namespace traceloom
