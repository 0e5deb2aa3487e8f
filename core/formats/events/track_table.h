#pragma once

#include "core/model/building/rank_builder.h"

#include <map>

namespace traceloom {

// The tracks and counters of a rank by their ids, whose names may come before or after their slices.
class TrackTable {
public:
    explicit TrackTable(RankBuilder& out) : m_out(out) {}

    TrackId trackFor(std::string_view process, std::string_view thread);
    // A track that shares a row with others of its process and `key` where they do not overlap. Without a name, its
    // first slice gives both.
    TrackId addLooseTrack(std::string process, std::string key = {}, std::string name = {});
    void nameProcess(const std::string& process, std::string name) { m_processes[process].name = std::move(name); }
    void labelProcess(const std::string& process, std::string label) { m_processes[process].label = std::move(label); }
    void orderProcess(const std::string& process, std::int64_t order) { m_processes[process].order = order; }
    Counter& counterFor(std::string_view process, std::string_view name);

    // Call once all slices have their ends.
    void finish();

private:
    struct Process {
        std::string name;
        std::string label;
        std::int64_t order = 0;
    };

    void packLooseTracks();

    RankBuilder& m_out;
    std::string m_key;
    StringPool m_trackKeys;
    std::vector<TrackId> m_tracks{0}; // by key
    std::vector<TrackId> m_loose;
    StringPool m_counterKeys;
    std::map<std::string, Process> m_processes;
};

} // namespace traceloom
