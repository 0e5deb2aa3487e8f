#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// What ExecutionTraceObserver writes, in the flat layout of schema 1.0.1 and in the later one with "attrs".
class ExecutionTraceImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

} // namespace traceloom
