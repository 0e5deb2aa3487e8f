#include "core/explorer/loading/load_options.h"

namespace traceloom {

LoadOptions loadOptionsFor(const Parameters& parameters, WorkRules rules)
{
    const std::string_view order = parameters.text(stackOrder);
    return {.import = {.userRules = std::move(rules),
                       .hasRankPerProcess = parameters.text(ranksBy) == "process",
                       .isLeafFirst = order == "auto" ? std::nullopt : std::optional(order == "leaf_first")},
            .alignsClocks = parameters.flag(alignClocks)};
}

} // namespace traceloom
