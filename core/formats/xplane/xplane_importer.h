#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// The profiles of XLA, JAX and TensorFlow: one host in a file, and a rank for each of its devices.
class XPlaneImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
