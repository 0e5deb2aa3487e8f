#pragma once

#include "core/base/mapping.h"
#include "core/storage/index/sealed_file.h"

#include <array>

namespace traceloom {

struct Rank;
struct RankLayout;

// The file with all of one rank: its columns, args and zoom trees lie there as they do in memory. The identity ties it
// to one summary; see slicesKeyOf().

// The bytes of such a file, which refer to the rank's memory.
class SliceFileContent {
public:
    SliceFileContent(std::uint64_t identity, const Rank& rank, const RankLayout& layout);

    std::uint64_t bytes() const;
    void writeTo(const ByteSink& sink) const;

private:
    std::vector<SharedArray<char>> m_pieces;
};

// All of this throws DamagedIndex. Each part is checked whole before it is handed out, and keeps the file mapped.
class SliceFile {
public:
    SliceFile(const std::filesystem::path& path, std::uint64_t identity);

    Rank rank() const;
    RankLayout layout(const Rank& rank) const;

    struct Section {
        std::uint64_t fieldBytes = 0;
        std::uint64_t rawBytes = 0;
        std::uint64_t checksum = 0;
    };

private:
    template <class Decode>
    auto decodeSection(std::size_t index, Decode decode) const;

    SharedArray<char> m_content;
    std::array<Section, 2> m_sections;
};

} // namespace traceloom
