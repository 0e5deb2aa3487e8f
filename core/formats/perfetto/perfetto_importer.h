#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// Perfetto's protobuf format, streamed packet by packet.
class PerfettoImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
