#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/model/job.h"
#include "core/producers/import.h"

#include <filesystem>

namespace traceloom {

class LoadObserver;
class RemoteHosts;

// One of `count` tasks that index a job together.
struct Shard {
    std::size_t index = 0;
    std::size_t count = 1;

    bool owns(std::size_t position) const { return position % count == index; }
    bool operator==(const Shard&) const = default;
};

constexpr std::uint64_t defaultCacheBytes = 8'000'000'000;

struct LoadOptions {
    bool withLayouts = false; // for drawing; reports do without
    ImportOptions import;
    JobSettings settings;
    std::uint64_t memory = 0;     // the budget; 0 means half of the machine's
    std::uint64_t memoryHeld = 0; // of that, by a job that is open beside this one

    // Where summaries and slices are kept for the next time, if at all.
    std::filesystem::path cache;
    std::uint64_t cacheBytes = defaultCacheBytes;

    // If set, the load writes its summaries there, fails if it cannot, and keeps no slices.
    std::filesystem::path indexFolder;
    bool isIndexInCache = false; // so it may lose ranks whose traces are gone
    bool storesSlices = false;   // beside the summaries
    Shard shard;

    // Without them, no path is remote.
    std::shared_ptr<RemoteHosts> hosts;
    std::filesystem::path remoteCache; // for what has come from them, if at all; its size is `cacheBytes`
    // Of a job that lies on one host, only what its steps, clocks and diagnostics take is fetched. All tables are then
    // computed there.
    bool needsOnlyTables = false;
    LoadObserver* observer = nullptr;
};

// `options`, with what these settings and rules say of how to read the files.
LoadOptions loadOptionsFor(const Parameters& parameters, WorkRules rules, LoadOptions options = {});

} // namespace traceloom
