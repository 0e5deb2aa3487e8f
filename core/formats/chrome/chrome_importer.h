#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// Chrome's JSON format. A trace that PyTorch wrote goes to the reader that knows its categories.
class ChromeImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
