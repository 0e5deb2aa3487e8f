#include "core/explorer/remote/wire.h"

#include "core/base/codec.h"

#include <zstd.h>

#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t packetHeaderBytes = 9;

std::string bytesOfWord(std::uint32_t word)
{
    return {char(word), char(word >> 8), char(word >> 16), char(word >> 24)};
}

std::uint32_t wordAtFrontOf(std::string_view bytes)
{
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < sizeof word; ++i)
        word |= std::uint32_t(std::uint8_t(bytes[i])) << 8 * i;
    return word;
}

} // namespace

std::string greetingOf(std::string_view programVersion)
{
    return std::string(greetingStart).append(std::to_string(remoteProtocolVersion)).append(" ").append(programVersion) +
           '\n';
}

std::string packetBytes(std::uint32_t request, PacketKind kind, std::string_view content)
{
    content = content.substr(0, mostPacketBytes);
    return (bytesOfWord(request) + bytesOfWord(std::uint32_t(content.size())) + char(kind)).append(content);
}

std::string signOfLife()
{
    return packetBytes(0, PacketKind::Cancel);
}

void PacketReader::add(std::string_view bytes)
{
    m_bytes.erase(0, std::exchange(m_used, 0)).append(bytes);
}

std::optional<Packet> PacketReader::next()
{
    const std::string_view rest = std::string_view(m_bytes).substr(m_used);
    if (rest.size() < packetHeaderBytes)
        return std::nullopt;
    const std::size_t size = wordAtFrontOf(rest.substr(4));
    const auto kind = PacketKind(rest[8]);
    if (size > mostPacketBytes || kind > PacketKind::Cancel)
        throw BadEncoding();
    if (rest.size() < packetHeaderBytes + size)
        return std::nullopt;
    m_used += packetHeaderBytes + size;
    return Packet{wordAtFrontOf(rest), kind, std::string(rest.substr(packetHeaderBytes, size))};
}

std::string packMessage(std::string_view message)
{
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context)
        throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    if (constexpr std::size_t smallMessageBytes = 512 << 10; message.size() <= smallMessageBytes)
        ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 12); // which takes less than a round trip
    std::string packed(ZSTD_compressBound(message.size()), '\0');
    const std::size_t size =
        ZSTD_compress2(context.get(), packed.data(), packed.size(), message.data(), message.size());
    if (ZSTD_isError(size) != 0)
        throw std::bad_alloc();
    packed.resize(size);
    return packed;
}

std::optional<std::string> unpackMessage(std::string_view packed, std::uint64_t mostBytes)
{
    // No block of zstd has less than 3 bytes, so a greater claim is false.
    const std::uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size / ZSTD_BLOCKSIZE_MAX > packed.size() / 3)
        throw BadEncoding();
    if (size > mostBytes)
        return std::nullopt;
    std::string message(std::size_t(size), '\0');
    if (ZSTD_decompress(message.data(), message.size(), packed.data(), packed.size()) != size)
        throw BadEncoding();
    return message;
}

} // namespace traceloom
