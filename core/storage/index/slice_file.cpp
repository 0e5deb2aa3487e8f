#include "core/storage/index/slice_file.h"

#include "core/storage/index/stored_rank.h"

#include <isa-l/crc.h>

namespace traceloom {
namespace {

struct SliceFileHeader {
    std::array<char, 8> signature{'T', 'R', 'S', 'L', 'I', 'C', '\x1A', '\n'};
    std::uint64_t version = indexVersion;
    std::uint64_t identity = 0;
    std::array<SliceFile::Section, 2> sections; // the rank, and its layout, which reports do without
    std::array<std::uint64_t, 3> zeros{};
};
static_assert(sizeof(SliceFileHeader) == 96 && sizeof(SliceFileHeader) % RawArrays::alignment == 0);

constexpr std::uint64_t firstVersionWithSlices = 3;

SharedArray<char> sharedText(std::string text)
{
    const auto owner = std::make_shared<const std::string>(std::move(text));
    return {*owner, owner};
}

std::span<const char> paddingAfter(std::size_t size)
{
    static constexpr std::array<char, RawArrays::alignment> zeros{};
    return std::span(zeros).first(RawArrays::aligned(size) - size);
}

std::uint32_t crcAfter(std::uint64_t before, std::span<const char> bytes)
{
    return crc32_gzip_refl(std::uint32_t(before), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

} // namespace

SliceFileContent::SliceFileContent(std::uint64_t identity, const Rank& rank, const RankLayout& layout) : m_pieces(1)
{
    SliceFileHeader header{.identity = identity};
    for (SliceFile::Section& section : header.sections) {
        RawArrays raw;
        std::string fields = &section == header.sections.data() ? encodeRank(rank, raw) : encodeLayout(layout, raw);
        section = {fields.size(), raw.bytes, fields.size()}; // so that the checksum covers that too
        raw.arrays.insert(raw.arrays.begin(), sharedText(std::move(fields)));
        for (SharedArray<char>& array : raw.arrays) {
            section.checksum = crcAfter(crcAfter(section.checksum, array.values), paddingAfter(array.values.size()));
            m_pieces.push_back(std::move(array));
        }
    }
    m_pieces.front() = sharedText({reinterpret_cast<const char*>(&header), sizeof header});
}

std::uint64_t SliceFileContent::bytes() const
{
    std::uint64_t sum = 0;
    for (const SharedArray<char>& piece : m_pieces)
        sum += RawArrays::aligned(piece.values.size());
    return sum;
}

void SliceFileContent::writeTo(const ByteSink& sink) const
{
    for (const SharedArray<char>& piece : m_pieces) {
        for (const std::span<const char> bytes : {piece.values, paddingAfter(piece.values.size())}) {
            if (!bytes.empty())
                sink({bytes.data(), bytes.size()});
        }
    }
}

SliceFile::SliceFile(const std::filesystem::path& path, std::uint64_t identity)
{
    try {
        m_content = mapFile(path);
    } catch (const std::system_error& error) {
        throw DamagedIndex("it cannot be opened: " + error.code().message());
    }
    SliceFileHeader header{.signature = {}};
    if (m_content.values.size() >= sizeof header)
        std::memcpy(&header, m_content.values.data(), sizeof header);
    if (header.signature != SliceFileHeader().signature || header.version < firstVersionWithSlices)
        throw DamagedIndex("it does not begin like a file of slices");
    if (header.version > indexVersion)
        throw NewerIndex();
    if (header.identity != identity)
        throw DamagedIndex("it holds the slices of another trace");
    const std::uint64_t size = m_content.values.size();
    std::uint64_t statedSize = sizeof header;
    for (const Section& section : header.sections)
        statedSize += RawArrays::aligned(std::min(section.fieldBytes, size)) + std::min(section.rawBytes, size);
    if (statedSize != size || header.sections.front().rawBytes % RawArrays::alignment != 0)
        throw DamagedIndex("its size is wrong");
    m_sections = header.sections;
}

template <class Decode>
auto SliceFile::decodeSection(std::size_t index, Decode decode) const
{
    const auto bytesIn = [](const Section& own) { return RawArrays::aligned(own.fieldBytes) + own.rawBytes; };
    const Section& section = m_sections[index];
    const std::span<const char> bytes = m_content.values.subspan(
        sizeof(SliceFileHeader) + (index > 0 ? bytesIn(m_sections.front()) : 0), bytesIn(section));
    touchMappedPages(bytes);
    if (crcAfter(section.fieldBytes, bytes) != section.checksum)
        throw DamagedIndex("its checksum is wrong");
    try {
        return decode(std::string_view(bytes.data(), section.fieldBytes),
                      SharedArray<char>{bytes.last(section.rawBytes), m_content.owner});
    } catch (const BadEncoding& error) {
        throw DamagedIndex(error.what());
    }
}

Rank SliceFile::rank() const
{
    return decodeSection(0, decodeRank);
}

RankLayout SliceFile::layout(const Rank& rank) const
{
    return decodeSection(1, [&](auto fields, const auto& raw) { return decodeLayout(fields, raw, rank); });
}

} // namespace traceloom
