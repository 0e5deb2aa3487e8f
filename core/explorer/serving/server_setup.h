#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/analysis/highlight/highlight.h"
#include "core/base/system.h"

namespace traceloom {

// What the program lends to its server.
struct ServerSetup {
    std::string version;
    ByteSink send; // one thread at a time
    std::filesystem::path cache;
    std::uint64_t cacheBytes = 0;
    std::function<std::optional<HighlightQuery>(const QueryRecipe&, const Parameters&)> queryOf;
    // Runs this program with those arguments under the launcher. Throws Cancelled, and std::runtime_error with a
    // sentence.
    std::function<void(const std::string& launcher, const std::vector<std::string>& arguments, const std::stop_token&)>
        launch;
};

} // namespace traceloom
