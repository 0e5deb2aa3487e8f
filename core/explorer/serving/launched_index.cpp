#include "core/explorer/serving/launched_index.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/storage/index/cache.h"

namespace traceloom {

bool readsTraces(const LoadPlan& plan, const SummaryKey& key)
{
    const auto needsReading = [&](const PlannedInput& input) {
        if (!input.isPresent || !input.index)
            return input.isPresent;
        try {
            const std::optional<IndexEntry> entry = readEntry(input.index->entryPath(*input.listed), input.name);
            // A log beside the traces may grow, and is soon passed over.
            return !entry || (entry->rankCount() > 0 && (entry->key != key || entry->stamp != stampOf(input.file)));
        } catch (const DamagedIndex&) {
            return true;
        }
    };
    return std::ranges::any_of(plan.inputs, needsReading);
}

void indexUnderLauncher(const ServerSetup& setup, const std::string& launcher,
                        std::span<const std::filesystem::path> paths, const ReadingSettings& reading,
                        const std::stop_token& stop)
{
    std::vector<std::string> arguments{"index", "--quiet"};
    const auto set = [&](const Parameter& parameter, const std::string& value) {
        arguments.push_back("--set=" + std::string(parameter.key) + "=" + value);
    };
    if (reading.hasRankPerProcess || reading.keepsFilesWhole)
        set(ranksBy, reading.hasRankPerProcess ? "process" : "file");
    if (reading.isLeafFirst)
        set(stackOrder, *reading.isLeafFirst ? "leaf_first" : "root_first");
    if (!reading.stepMarker.empty())
        set(stepMarker, reading.stepMarker);
    if (!reading.rules.empty()) {
        // The tasks may run on other nodes, which share the cache but no temporary folder.
        const std::filesystem::path file = cacheFolderFor(setup.cache, paths) / "rules.json";
        writeWholeFile(file, reading.rules);
        arguments.push_back("--rules=" + pathText(file));
    }
    for (const std::filesystem::path& path : paths)
        arguments.push_back(pathText(absolutePath(path)));
    setup.launch(launcher, arguments, stop);
}

} // namespace traceloom
