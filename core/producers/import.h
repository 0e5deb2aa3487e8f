#pragma once

#include "core/formats/importer.h"

namespace traceloom {

struct ImportedFile {
    std::vector<std::shared_ptr<Rank>> ranks; // most formats have one in a file
    std::vector<Diagnostic> diagnostics;
    bool isArchive = false;
    SideFile side;
};

// Decodes a source and reads it with the importer that recognises it. Faults become diagnostics; only Cancelled is
// thrown.
ImportedFile importFile(ByteSourcePtr source, const std::string& fileName, const ImportOptions& options = {},
                        const std::stop_token& stop = {});

struct ImportedTrace {
    std::shared_ptr<const Rank> rank; // null if the source gave no slices
    std::vector<Diagnostic> diagnostics;
    bool isArchive = false;
};

// The same, for a source with one rank.
ImportedTrace importTrace(ByteSourcePtr source, const std::string& fileName, const ImportOptions& options = {},
                          const std::stop_token& stop = {});

Diagnostic unreadableFile(std::string_view cause);

} // namespace traceloom
