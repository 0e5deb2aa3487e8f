#pragma once

#include "core/import/json/event_parser.h"
#include "core/import/kineto/kineto_tracks.h"
#include "core/import/kineto/kineto_types.h"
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
        std::uint32_t idCount = 0;
    };
    struct KnownType {
        StringId category;
        bool isInstant;
        bool namesCollective;
        TypeId type;
    };

    void addSlice(const json::RawEvent& event, const json::EventBatch& batch, bool isInstant);
    void addFlowEnd(const json::RawEvent& event);
    void addMetadata(const json::RawEvent& event, std::string_view args);
    void addCounterSamples(const json::RawEvent& event, const json::EventBatch& batch);
    void addMemorySamples(Nanos time, ArgsRef args);
    void addSample(const std::string& counter, bool isBytes, Nanos time, double value);

    std::optional<Nanos> timeOf(const json::RawEvent& event);
    StringId categoryOf(std::string_view token);
    const KnownArgs& argsOf(std::string_view text);
    TypeId typeOf(std::string_view nameToken, StringId category, bool isInstant, bool namesCollective);

    RankBuilder& m_out;
    KinetoTracks m_tracks;
    // Each pool's ids index the vector after it.
    StringPool m_categoryTokens;
    std::vector<KinetoCategory> m_categories;
    StringPool m_nameTokens;
    std::vector<boost::container::small_vector<KnownType, 1>> m_types;
    StringPool m_argTexts;
    std::vector<KnownArgs> m_args;
    StringPool m_counterNames;
    StringPool m_flowIds;

    Nanos m_latestTime = -maxTime;
    std::int64_t m_invalidTimes = 0;
    std::int64_t m_negativeDurations = 0;
    std::int64_t m_damagedArgs = 0;
    boost::container::flat_map<char, std::int64_t> m_unreadPhases;
};

} // namespace traceloom
