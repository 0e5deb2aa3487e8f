#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

// The bytes between the two programs; docs/remote.md describes them.
namespace traceloom {

// It changes with anything that travels: the requests and replies, and what the tasks encode.
constexpr std::int64_t remoteProtocolVersion = 2;

// The host's first line goes on with the protocol's version and the program's.
constexpr std::string_view greetingStart = "\x02traceloom-remote ";
std::string greetingOf(std::string_view programVersion);

enum class PacketKind : std::uint8_t {
    Piece, // of a message
    LastPiece,
    Progress,
    Done,
    Failed, // with a sentence
    Cancel, // to the host
};

struct Packet {
    std::uint32_t request = 0;
    PacketKind kind = PacketKind::Piece;
    std::string content;
};

// So that one request's long message does not hold up the others.
constexpr std::size_t mostPacketBytes = 256 << 10;

// sshd may take hours to notice that a laptop has gone, so the host ends by itself if it hears nothing for a whole such
// period.
constexpr std::chrono::minutes longestSilence(10);
// A packet that asks for nothing.
std::string signOfLife();

std::string packetBytes(std::uint32_t request, PacketKind kind, std::string_view content = {});
// A whole message, as packets.
template <class Send>
void sendInPieces(std::uint32_t request, std::string_view packed, const Send& send)
{
    for (; packed.size() > mostPacketBytes; packed.remove_prefix(mostPacketBytes))
        send(packetBytes(request, PacketKind::Piece, packed.substr(0, mostPacketBytes)));
    send(packetBytes(request, PacketKind::LastPiece, packed));
}

class PacketReader {
public:
    void add(std::string_view bytes);
    // Throws BadEncoding.
    std::optional<Packet> next();

private:
    std::string m_bytes;
    std::size_t m_used = 0;
};

// Messages travel, and lie in the cache, compressed and with a checksum.
std::string packMessage(std::string_view message);
// Unset if it is larger than that. Throws BadEncoding.
std::optional<std::string> unpackMessage(std::string_view packed, std::uint64_t mostBytes);

} // namespace traceloom
