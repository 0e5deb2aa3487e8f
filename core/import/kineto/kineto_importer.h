#pragma once

#include "core/import/importer.h"

namespace traceloom {

// The JSON that PyTorch's profiler writes, from 2020 on, for NVIDIA, AMD and MTIA devices.
class KinetoImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
