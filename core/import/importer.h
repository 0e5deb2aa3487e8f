#pragma once

#include "core/import/input_window.h"
#include "core/model/diagnostic.h"
#include "core/model/rank_builder.h"

namespace traceloom {

// The file is sound, but of no format that we read. The text says what it is instead.
struct NotATrace : std::runtime_error {
    using std::runtime_error::runtime_error;
};

enum class Confidence : std::uint8_t { No, Possible, Certain };

struct ImportLimits {
    std::size_t chunkBytes = 256 * 1024; // stays in the second-level cache along with its index
    std::size_t valueBytes = 64'000'000; // one event, or all that precedes the events
    std::size_t sniffBytes = 16 * 1024;
};

// Turns the bytes of one format into slices.
class Importer {
public:
    virtual ~Importer() = default;
    virtual Confidence sniff(std::string_view firstBytes) const = 0;
    // Keeps what it can read and reports the rest in `diagnostics`. May throw NotATrace and ReadError.
    virtual void read(InputWindow& input, const ImportLimits& limits, RankBuilder& out,
                      std::vector<Diagnostic>& diagnostics) const = 0;
};

struct ImportOptions {
    ImportLimits limits;
    WorkRules userRules;
};

struct ImportedTrace {
    std::shared_ptr<const Rank> rank; // null if the source gave no slices
    std::vector<Diagnostic> diagnostics;
    bool isArchive = false;
};

// Decodes a source and reads it with the importer that recognises it. Faults become diagnostics; only Cancelled is
// thrown.
ImportedTrace importTrace(ByteSourcePtr source, const std::string& fileName, const ImportOptions& options = {},
                          const std::stop_token& stop = {});

Diagnostic unreadableFile(std::string_view cause);

} // namespace traceloom
