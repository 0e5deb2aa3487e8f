#pragma once

#include "core/explorer/loading/index_findings.h"
#include "core/explorer/loading/input_reader.h"
#include "core/explorer/loading/load_plan.h"
#include "core/explorer/loading/stored_source.h"

#include <set>

namespace traceloom {

// Gets each input of a plan from its index or its trace, and decides which ranks keep their slices. Any threads may
// call it at once.
class InputLoader {
public:
    using Take = std::function<void(LoadedFile)>;

    InputLoader(const LoadPlan& plan, LoadOptions options, std::stop_token stop);

    // False, with nothing handed over, if the trace has to be read. What another shard failed to read is not tried
    // again.
    bool loadFromIndex(const PlannedInput& input, const Take& take, bool isOfOtherShard = false);
    void loadFromTrace(const PlannedInput& input, const ByteCounter& onRead, const Take& take);
    // The captures of one rank as one.
    LoadedFile join(std::span<const LoadedFile* const> captures);
    std::shared_ptr<const RankSource> sourceOfJoined(std::span<const LoadedFile* const> captures) const;

    const std::shared_ptr<MemoryBudget>& budget() const { return m_budget; }
    std::vector<Diagnostic> diagnostics() const;
    // Of the files of slices that belong to what has been loaded. Not while it loads.
    const std::set<std::string>& slicesNames() const { return m_slicesNames; }

private:
    // Where a rank came from.
    struct Origin {
        const PlannedInput* input = nullptr;
        std::size_t nth = 0; // among its ranks
        FileStamp stamp;
    };

    std::optional<IndexEntry> usableEntry(const PlannedInput& input, bool isOfOtherShard);
    void report(IndexFindings::Kind kind, const PlannedInput& input, const std::string& cause = {});
    // Whether a run of the command index has to read the trace for them.
    bool lacksSlices(const PlannedInput& input, const IndexEntry& entry);
    // For the nth rank that has its path. Moves `origin` on to the next rank.
    void attachSource(LoadedFile& file, const IndexEntry& entry, Origin& origin, std::size_t nth);
    // Empty unless one index lists them all.
    std::vector<Origin> originsOf(std::span<const LoadedFile* const> captures) const;
    void summariseIfAsked(LoadedFile& file) const;
    void prepare(LoadedFile& file, bool keepsDetail, bool storesSlices = false) const;
    bool takeRoomFor(const LoadedFile& file, std::size_t ranksOfFile);
    // A failure ends the load, unless it only fills the cache.
    void tryWriting(const std::function<void()>& write);

    const LoadPlan& m_plan;
    const std::stop_token m_stop;
    const std::shared_ptr<MemoryBudget> m_budget;
    const LoadOptions m_options;
    const std::shared_ptr<Rereading> m_rereading;
    const SummaryKey m_key;
    const std::shared_ptr<SliceCache> m_cache; // null if there is none
    const std::shared_ptr<json::ParserPool> m_parsers;
    bool m_summarisesAll = false;
    IndexFindings m_findings;

    mutable std::mutex m_mutex;
    std::uint64_t m_keptBytes = 0;
    std::map<const RankSource*, Origin> m_origins;
    std::set<std::string> m_slicesNames;
    std::optional<Diagnostic> m_cacheFailure;
};

} // namespace traceloom
