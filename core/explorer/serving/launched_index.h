#pragma once

#include "core/explorer/loading/load_plan.h"
#include "core/explorer/serving/server_setup.h"

namespace traceloom {

// Whether there is one that neither the cache nor an index stands in for.
bool readsTraces(const LoadPlan& plan, const SummaryKey& key);
// Has the launcher's tasks write the cache's index of these paths. Throws as ServerSetup::launch does.
void indexUnderLauncher(const ServerSetup& setup, const std::string& launcher,
                        std::span<const std::filesystem::path> paths, const ReadingSettings& reading,
                        const std::stop_token& stop);

} // namespace traceloom
