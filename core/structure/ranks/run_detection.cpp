#include "core/structure/ranks/run_detection.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#include <algorithm>
#include <map>
#include <set>

namespace traceloom {
namespace {

struct FolderContent {
    Run run;
    std::set<int> claimedRanks;
    TimeRange unclaimedExtent = TimeRange::nothing();
};

bool areDifferentRuns(const std::vector<FolderContent>& folders)
{
    std::set<int> seen;
    TimeRange shared = TimeRange::everything();
    for (const FolderContent& folder : folders) {
        for (const int rank : folder.claimedRanks) {
            if (!seen.insert(rank).second)
                return true;
        }
        if (folder.unclaimedExtent.isValid())
            shared = shared.clipped(folder.unclaimedExtent);
    }
    // Clocks of hosts differ by far less than this.
    return seen.empty() && shared.start - 1'000'000'000 > shared.end;
}

} // namespace

std::vector<Run> findRuns(std::span<const LoadedFile> files)
{
    std::vector<const LoadedFile*> traces;
    std::vector<std::filesystem::path> paths;
    for (const LoadedFile& file : files) {
        if (!file.rank)
            continue;

        traces.push_back(&file);
        paths.push_back(absolutePath(pathFromText(file.path)));
    }
    if (traces.empty())
        return {};
    const std::filesystem::path common = commonFolder(paths);
    std::vector<FolderContent> folders;
    std::map<std::string, std::size_t> positions;
    for (std::size_t i = 0; i < traces.size(); ++i) {
        const auto below = std::mismatch(common.begin(), common.end(), paths[i].begin(), paths[i].end()).second;
        const bool liesOnTop = below == paths[i].end() || std::next(below) == paths[i].end();
        const auto [entry, isNew] = positions.try_emplace(liesOnTop ? "." : pathText(*below), folders.size());
        if (isNew)
            folders.push_back({{entry->first}});
        FolderContent& folder = folders[entry->second];
        if (isNew || liesOnTop)
            folder.run.paths.push_back(pathText(liesOnTop ? paths[i] : common / *below));
        ++folder.run.traceCount;
        const Rank& rank = *traces[i]->rank;
        if (traces[i]->claimedRank)
            folder.claimedRanks.insert(*traces[i]->claimedRank);
        else
            folder.unclaimedExtent = folder.unclaimedExtent.united(rank.extent.shifted(rank.info.baseTime));
    }
    std::vector<Run> runs;
    if (areDifferentRuns(folders))
        std::ranges::transform(folders, std::back_inserter(runs), &FolderContent::run);
    return runs;
}

} // namespace traceloom
