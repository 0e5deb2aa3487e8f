#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// The SQLite export of Nsight Systems, with a rank for each process that uses a GPU or MPI.
class NsightImporter final : public Importer {
public:
    Confidence sniff(std::string_view firstBytes) const override;
    void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const override;
};

// Throws for the closed format of Nsight Systems, with the command that exports it.
void refuseNsightReport(const std::string& file, std::string_view firstBytes);

} // namespace traceloom
