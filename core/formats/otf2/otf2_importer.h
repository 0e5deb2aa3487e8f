#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// An OTF2 archive, by its anchor file. The build may lack libotf2; then it says so.
class Otf2Importer final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
