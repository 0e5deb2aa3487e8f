#include "core/explorer/loading/load_options.h"

namespace traceloom {

LoadOptions loadOptionsFor(const Parameters& parameters, WorkRules rules, LoadOptions options)
{
    const std::string_view order = parameters.text(stackOrder);
    options.import.userRules = std::move(rules);
    options.import.hasRankPerProcess = parameters.text(ranksBy) == "process";
    options.import.keepsFilesWhole = parameters.text(ranksBy) == "file";
    options.import.isLeafFirst = order == "auto" ? std::nullopt : std::optional(order == "leaf_first");
    options.import.stepMarker = parameters.text(stepMarker);
    options.settings = {parameters.flag(alignClocks), parameters.flag(oneRun),
                        std::string(parameters.text(parallelLayout))};
    return options;
}

} // namespace traceloom
