#pragma once

#include "core/formats/events/omissions.h"
#include "core/formats/sources/input_window.h"
#include "core/model/building/rank_builder.h"
#include "core/model/diagnostic.h"
#include "core/model/rules/work_rules.h"
#include "core/model/side_files.h"

#include <deque>

namespace traceloom {

namespace json {
class ParserPool;
}

// The file is sound, but of no format that we read. The text says what it is instead.
struct NotATrace : std::runtime_error {
    using std::runtime_error::runtime_error;
};

enum class Confidence : std::uint8_t { No, Possible, Certain };

// Unless TRACELOOM_JSON_SHORTCUT is 0.
bool isJsonShortcutOn();

struct ImportLimits {
    std::size_t chunkBytes = 128 * 1024; // stays in the second-level cache along with its events
    std::size_t valueBytes = 64'000'000; // one event, or all that precedes the events
    std::size_t sniffBytes = 16 * 1024;
    bool hasJsonShortcut = isJsonShortcutOn();
    std::weak_ptr<json::ParserPool> parsers; // for files that are read together
};

struct ImportOptions {
    ImportLimits limits;
    WorkRules userRules;
    bool hasRankPerProcess = false;
    bool keepsFilesWhole = false; // though they hold several processes or GPUs
    std::string stepMarker;
    std::optional<bool> isLeafFirst; // for folded stacks; unset leaves it to their content
};

// What a reader can spare itself in the files of one producer. It never changes a result.
struct ReadingHints {
    std::vector<std::string> header;      // any of these members of a JSON trace shows the producer
    std::vector<std::string> idArgs;      // the only args whose integers are nearly unique to an event
    std::vector<std::string> launchFlows; // categories of flows that repeat what correlations say
};

// In an extract, the metadata events of this name hold what Chrome's format has no place for.
constexpr std::string_view annexEventName = "traceloom_extract";

// Where an importer puts what it reads.
class ImportOutput {
public:
    ImportOutput(std::string file, const ImportOptions& options, std::stop_token stop)
        : m_file(std::move(file)), m_options(options), m_stop(std::move(stop))
    {
    }

    const std::string& file() const { return m_file; }
    const ImportOptions& options() const { return m_options; }
    const std::stop_token& stop() const { return m_stop; }
    // The reference stays valid.
    RankBuilder& addRank();
    std::deque<RankBuilder>& ranks() { return m_ranks; }
    // Says that the file could be read only up to a place.
    void reportCut(const std::string& cause, std::optional<std::uint64_t> byte = {});

    std::vector<Diagnostic> diagnostics;
    Omissions omissions;
    SideFile side;
    std::shared_ptr<MemoryHistory> snapshot;                // of the only rank; the producer has yet to name its sites
    std::map<std::string, std::string, std::less<>> header; // of a JSON trace: its members beside the events, as JSON
    bool hasOnlyCompleteEvents = false;                     // it is JSON, and no slice is a begin and an end
    std::string annex;                                      // the data of those events, joined
    std::vector<const ReadingHints*> hints;

private:
    std::string m_file;
    const ImportOptions& m_options;
    std::stop_token m_stop;
    std::deque<RankBuilder> m_ranks;
};

// Throws ReadError before the rank outgrows its 32-bit indexes.
void checkRowLimit(RankBuilder& rank);

// Turns the bytes of one format into slices, or into a file that stands beside them.
struct Importer {
    Confidence (*sniff)(std::string_view firstBytes) = nullptr;
    // Keeps what it can read and reports the rest in the diagnostics. May throw NotATrace and ReadError.
    void (*read)(InputWindow& input, const ImportLimits& limits, ImportOutput& out) = nullptr;
    // A file with one of these endings that no importer recognises is a loss, and not a bystander.
    std::string_view noun;
    std::vector<std::string_view> endings;
    // Throws for the files of a related format that cannot be read.
    void (*refuse)(const std::string& file, std::string_view firstBytes) = nullptr;
};

} // namespace traceloom
