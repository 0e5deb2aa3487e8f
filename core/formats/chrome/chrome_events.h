#pragma once

#include "core/formats/events/phase_events.h"
#include "core/formats/json/trace_reader.h"

namespace traceloom {

// Turns the events of any producer into a builder's rows. Each text is decoded the first time it is seen.
class ChromeEvents final : public json::TraceListener {
public:
    ChromeEvents(RankBuilder& rank, ImportOutput& file)
        : m_out(rank), m_file(file), m_tracks(rank), m_events(rank, m_tracks, file.omissions)
    {
    }

    void onMember(std::string_view key, std::string_view valueToken) override;
    void onEvents(const json::EventBatch& batch) override;
    void finish();

private:
    struct KnownText {
        std::optional<StringId> text;
        std::optional<ArgSetId> args;
    };

    bool addAsBefore(const json::RawEvent& raw, const json::EventMemo& memo);
    void add(const json::RawEvent& raw);
    void addSliceEvent(const json::RawEvent& raw, PhaseEvent event);
    bool placeOnTrack(const json::RawEvent& raw, PhaseEvent& event);
    void addMetadata(const json::RawEvent& raw);
    void addSamples(const json::RawEvent& raw, Nanos time);
    void leaveOut(const json::RawEvent& raw, const char* code, std::string_view why,
                  Severity severity = Severity::Warning, const char* noun = "event");
    IdSpace idSpaceOf(const json::RawEvent& raw);
    std::string_view idOf(std::string_view token);
    TrackId threadOf(const json::RawEvent& raw);
    StringId intern(std::string_view token);
    StringId textOf(StringId token);
    ArgSetId argSetOf(StringId object);

    RankBuilder& m_out;
    ImportOutput& m_file;
    TrackTable m_tracks;
    PhaseEvents m_events;
    const json::EventBatch* m_batch = nullptr;
    std::vector<KnownText> m_known; // by the parser's ids
    std::vector<StringId> m_launchFlows;
    std::vector<Arg> m_set;
    std::string m_key;
};

} // namespace traceloom
