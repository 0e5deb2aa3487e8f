#pragma once

#include "core/import/input_window.h"
#include "core/model/diagnostic.h"
#include "core/model/rank_builder.h"
#include "core/model/side_files.h"

#include <deque>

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

// Where an importer puts what it reads.
class ImportOutput {
public:
    ImportOutput(std::string file, const WorkRules& userRules) : m_file(std::move(file)), m_userRules(userRules) {}

    const std::string& file() const { return m_file; }
    // The reference stays valid.
    RankBuilder& addRank();
    std::deque<RankBuilder>& ranks() { return m_ranks; }

    std::vector<Diagnostic> diagnostics;
    SideFile side;

private:
    std::string m_file;
    const WorkRules& m_userRules;
    std::deque<RankBuilder> m_ranks;
};

// Turns the bytes of one format into slices, or into a file that stands beside them.
class Importer {
public:
    virtual ~Importer() = default;
    virtual Confidence sniff(std::string_view firstBytes) const = 0;
    // Keeps what it can read and reports the rest in the diagnostics. May throw NotATrace and ReadError.
    virtual void read(InputWindow& input, const ImportLimits& limits, ImportOutput& out) const = 0;
};

struct ImportOptions {
    ImportLimits limits;
    WorkRules userRules;
};

struct ImportedFile {
    std::vector<std::shared_ptr<const Rank>> ranks; // most formats have one in a file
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
