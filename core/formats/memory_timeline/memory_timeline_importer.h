#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// What export_memory_timeline writes to a ".raw.json.gz": rows of time, action, bytes and category.
class MemoryTimelineImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
