#pragma once

#include "core/formats/json/event_parser.h"
#include "core/formats/kineto/kineto_tracks.h"
#include "core/formats/kineto/kineto_types.h"
#include "core/model/diagnostic.h"

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

namespace traceloom {

// Turns raw events into a builder's rows. Names, categories and arg sets are looked up by their raw
// text, and decoded only the first time they are seen.
class KinetoEvents {
public:
    explicit KinetoEvents(RankBuilder& out);

    void add(const json::EventBatch& batch);
    void finish(std::vector<Diagnostic>& diagnostics);
    Nanos latestTime() const { return m_latestTime; }

private:
    struct KnownArgs {
        ArgSetId set = 0;
        bool namesCollective = false;
    };
    struct KnownType {
        StringId category;
        bool isInstant;
        bool namesCollective;
        TypeId type;
    };

    // What a text of the parser's means, as far as it has been used so.
    struct KnownText {
        std::optional<std::uint32_t> category; // among m_categories
        std::optional<KnownArgs> args;
        boost::container::small_vector<KnownType, 1> types;
    };

    bool addAsBefore(const json::RawEvent& event, const json::EventMemo& memo);
    void addSlice(const json::RawEvent& event, bool isInstant);
    void addFlowEnd(const json::RawEvent& event);
    void addMetadata(const json::RawEvent& event);
    void addCounterSamples(const json::RawEvent& event);
    void addMemorySamples(Nanos time, ArgsRef args);
    void addSample(const std::string& counter, bool isBytes, Nanos time, double value);

    void leaveOut(Tally& tally, const json::RawEvent& event);
    std::optional<Nanos> timeOf(const json::RawEvent& event);
    std::string_view textOf(StringId id) const { return m_batch->texts[id]; }
    const KinetoCategory& categoryOf(StringId token);
    KnownArgs argsOf(StringId text);
    TypeId typeOf(const json::RawEvent& event, bool isInstant, bool namesCollective);

    RankBuilder& m_out;
    KinetoTracks m_tracks;
    const json::EventBatch* m_batch = nullptr;
    std::vector<KnownText> m_known; // by the text's id
    std::vector<KinetoCategory> m_categories;

    StringPool m_flowIds;

    Nanos m_latestTime = -maxTime;
    Tally m_invalidTimes;
    Tally m_negativeDurations;
    Tally m_invalidSamples;
    boost::container::flat_map<char, Tally> m_unreadPhases;
};

} // namespace traceloom
