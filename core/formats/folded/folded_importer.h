#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// One stack and its weight on each line. The stacks are merged and laid side by side, as in a flame graph.
class FoldedImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
