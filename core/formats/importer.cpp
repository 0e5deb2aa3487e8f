#include "core/formats/importer.h"

#include "core/base/format.h"

#include <cstdlib>

namespace traceloom {

bool isJsonShortcutOn()
{
    const char* const setting = std::getenv("TRACELOOM_JSON_SHORTCUT");
    return setting == nullptr || setting != std::string_view("0");
}

RankBuilder& ImportOutput::addRank()
{
    RankBuilder& builder = m_ranks.emplace_back();
    builder.info().files = {m_file};
    return builder;
}

void ImportOutput::reportCut(const std::string& cause, std::optional<std::uint64_t> byte)
{
    diagnostics.push_back({Severity::Warning,
                           "truncated-file",
                           "Incomplete: " + cause + (byte ? " at byte " + formatCount(std::int64_t(*byte)) : "") +
                               ". Kept what could be read; totals do not include the rest.",
                           1,
                           {byte}});
}

void checkRowLimit(RankBuilder& rank)
{
    if (std::max(rank.sliceCount(), rank.argStore().idCount()) > mostRowsOfARank)
        throw ReadError("it is over the limit of " + formatCount(mostRowsOfARank) + " slices, or ids among their args");
}

} // namespace traceloom
