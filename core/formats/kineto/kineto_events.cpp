#include "core/formats/kineto/kineto_events.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/importer.h"
#include "core/formats/json/json_text.h"
#include "core/formats/sources/byte_source.h"

#include <charconv>
#include <cmath>

namespace traceloom {

KinetoEvents::KinetoEvents(RankBuilder& out) : m_out(out), m_tracks(out) {}

void KinetoEvents::add(const json::EventBatch& batch)
{
    checkRowLimit(m_out);
    m_batch = &batch;
    m_known.resize(batch.texts.size());
    for (const json::RawEvent& event : batch.events) {
        if (event.memo != nullptr && addAsBefore(event, *event.memo))
            continue;
        switch (event.phase) {
        case 'X': addSlice(event, false); break;
        case 'i':
        case 'I': addSlice(event, true); break;
        case 's':
        case 'f': addFlowEnd(event); break;
        case 'M': addMetadata(event); break;
        case 'C': addCounterSamples(event); break;
        default:
            // Some writers end the array with an empty object.
            if (event.phase != 0 || event.name != 0 || event.hasTime)
                leaveOut(m_unreadPhases[event.phase], event);
        }
    }
}

inline bool KinetoEvents::addAsBefore(const json::RawEvent& event, const json::EventMemo& memo)
{
    if (memo.use != json::EventMemo::Use::Slice || !event.start || !event.length || *event.length < 0 ||
        *event.length > maxDuration)
        return memo.use == json::EventMemo::Use::None;
    m_out.addSlice(memo.track, memo.type, *event.start, *event.length,
                   m_out.argStore().add(memo.argSet, m_batch->idsOf(event)), event.correlation);
    m_latestTime = std::max(m_latestTime, *event.start);
    return true;
}

void KinetoEvents::leaveOut(Tally& tally, const json::RawEvent& event)
{
    tally.add([&] {
        const auto time = event.start;
        return Place{m_batch->offset + std::max(event.offset, 2U) - 2,
                     time ? std::optional(TimeRange{*time, *time}) : std::nullopt,
                     printable(json::textOf(textOf(event.name)).substr(0, 200))};
    });
}

std::optional<Nanos> KinetoEvents::timeOf(const json::RawEvent& event)
{
    const auto time = event.start;
    if (!time)
        leaveOut(m_invalidTimes, event);
    return time;
}

void KinetoEvents::addSlice(const json::RawEvent& event, bool isInstant)
{
    if (categoryOf(event.category).isProfilerSpan)
        return;
    const auto start = timeOf(event);
    const auto duration = isInstant ? std::optional<Nanos>(0) : event.length;
    if (!start)
        return;
    if (!duration || *duration < 0 || *duration > maxDuration) {
        leaveOut(duration && *duration < 0 ? m_negativeDurations : m_invalidTimes, event);
        return;
    }
    const KnownArgs known = argsOf(event.args);
    const ArgsRef args = m_out.argStore().add(known.set, m_batch->idsOf(event));
    const bool isMarker = isInstant && event.scope == "\"g\"";
    const TrackId track = isMarker ? m_tracks.markerTrack() : m_tracks.trackFor(event.process, event.thread);
    const TypeId type = typeOf(event, isInstant, known.namesCollective);
    m_tracks.noteRole(track, m_out.draft().types[type].role);
    m_out.addSlice(track, type, *start, *duration, args, event.correlation);
    if (event.memo != nullptr && !isInstant)
        *event.memo = {json::EventMemo::Use::Slice, track, type, known.set};
    m_latestTime = std::max(m_latestTime, *start);
    if (isInstant && textOf(event.name) == "\"[memory]\"")
        addMemorySamples(*start, args);
}

void KinetoEvents::addFlowEnd(const json::RawEvent& event)
{
    if (categoryOf(event.category).isLaunchFlow) {
        if (event.memo != nullptr)
            event.memo->use = json::EventMemo::Use::None;
        return;
    }
    const auto time = timeOf(event);
    if (!time)
        return;
    const std::string_view idText = json::withoutQuotes(event.id);
    const auto number = parseInteger(idText);
    const std::int64_t id = number && *number >= 0 ? *number : -1 - std::int64_t(m_flowIds.intern(idText));
    m_out.addFlowEnd({event.category, id, m_tracks.trackFor(event.process, event.thread), *time,
                      event.phase == 's' ? FlowPhase::Start : FlowPhase::Finish});
}

void KinetoEvents::addMetadata(const json::RawEvent& event)
{
    const auto text = [&](std::string_view key) { return json::textOf(json::member(textOf(event.args), key)); };
    const std::string_view kind = json::withoutQuotes(textOf(event.name));
    if (kind == "process_name")
        m_tracks.nameProcess(event.process, text("name"));
    else if (kind == "process_labels")
        m_tracks.labelProcess(event.process, text("labels"));
    else if (kind == "thread_name")
        m_tracks.nameThread(event.process, event.thread, text("name"));
}

void KinetoEvents::addCounterSamples(const json::RawEvent& event)
{
    const auto time = timeOf(event);
    if (!time)
        return;
    m_latestTime = std::max(m_latestTime, *time);
    const std::string name = json::textOf(textOf(event.name));
    std::span<const std::int64_t> ids = m_batch->idsOf(event);
    json::forEachMember(textOf(event.args), [&](std::string_view key, std::string_view token) {
        const std::string_view text = json::withoutQuotes(token);
        double value = std::nan("");
        if (token == json::idPlaceholder && !ids.empty()) {
            value = double(ids.front());
            ids = ids.subspan(1);
        } else {
            std::from_chars(text.data(), text.data() + text.size(), value);
        }
        if (std::isfinite(value))
            addSample(std::string(trimmed(name + " " + json::textOf(key))), false, *time, value);
        else
            leaveOut(m_invalidSamples, event);
    });
}

void KinetoEvents::addMemorySamples(Nanos time, ArgsRef args)
{
    const StringPool& strings = m_out.strings();
    std::string device = "Host";
    std::vector<std::pair<std::string_view, std::int64_t>> totals;
    auto id = m_out.argStore().ids(args).begin();
    for (const Arg& arg : m_out.argStore().set(args.set)) {
        const std::string_view key = strings[arg.key];
        const std::int64_t value = arg.isId ? *id++ : 0;
        if (key == "Device Id" && !strings[arg.text].starts_with('-'))
            device = "GPU " + std::string(strings[arg.text]);
        else if (arg.isId && (key == "Total Allocated" || key == "Total Reserved"))
            totals.emplace_back(key == "Total Allocated" ? " · allocated memory" : " · reserved memory", value);
    }
    for (const auto& [what, bytes] : totals) {
        // The host's allocator reserves nothing, and says so with every event.
        if (device != "Host" || bytes != 0 || what == " · allocated memory")
            addSample(device + std::string(what), true, time, double(bytes));
    }
}

void KinetoEvents::addSample(const std::string& counter, bool isBytes, Nanos time, double value)
{
    Counter& samples = m_tracks.counterFor(counter);
    samples.isBytes |= isBytes;
    samples.times.push_back(time);
    samples.values.push_back(value);
}

const KinetoCategory& KinetoEvents::categoryOf(StringId token)
{
    std::optional<std::uint32_t>& known = m_known[token].category;
    if (!known) {
        known = std::uint32_t(m_categories.size());
        m_categories.push_back(kinetoCategory(json::textOf(textOf(token))));
    }
    return m_categories[*known];
}

KinetoEvents::KnownArgs KinetoEvents::argsOf(StringId text)
{
    std::optional<KnownArgs>& known = m_known[text].args;
    if (known)
        return *known;
    known = KnownArgs();
    boost::container::small_vector<Arg, 32> set;
    json::forEachMember(textOf(text), [&](std::string_view keyToken, std::string_view token) {
        const std::string key = json::textOf(keyToken);
        const bool isId = token == json::idPlaceholder;
        const std::string value = isId ? std::string() : json::compactText(token);
        set.push_back({m_out.strings().intern(key), m_out.strings().intern(value), isId});
        known->namesCollective |= key == "Collective name" && !value.empty() && token != "null";
    });
    known->set = m_out.argStore().addSet({set.data(), set.size()});
    return *known;
}

TypeId KinetoEvents::typeOf(const json::RawEvent& event, bool isInstant, bool namesCollective)
{
    auto& types = m_known[event.name].types;
    for (const KnownType& known : types) {
        if (known.category == event.category && known.isInstant == isInstant &&
            known.namesCollective == namesCollective)
            return known.type;
    }
    const TypeId type = m_out.addType(kinetoSliceType(json::textOf(textOf(event.name)), categoryOf(event.category),
                                                      isInstant, namesCollective, m_out.strings()));
    types.push_back({event.category, isInstant, namesCollective, type});
    return type;
}

void KinetoEvents::finish(std::vector<Diagnostic>& diagnostics)
{
    m_tracks.finish();
    const auto warn = [&](const Tally& tally, const char* code, const char* noun, const std::string& why) {
        if (tally.count > 0) {
            diagnostics.push_back({Severity::Warning, code,
                                   "Left out " + counted(tally.count, noun) + " " + why +
                                       (tally.count > 1 ? ", first" : ",") + " at byte " +
                                       formatCount(std::int64_t(*tally.first.byte)) + ". Totals lack " +
                                       (tally.count > 1 ? "them." : "it."),
                                   tally.count, tally.first});
        }
    };
    warn(m_invalidTimes, "invalid-time", "event", "with a missing or impossible “ts” or “dur”");
    warn(m_negativeDurations, "negative-duration", "event", "with a negative duration");
    warn(m_invalidSamples, "invalid-sample", "counter sample", "with no number");
    for (const auto& [phase, tally] : m_unreadPhases) {
        warn(tally, "unread-phase", "event",
             phase != 0 ? "of phase “" + printable(std::string(1, phase)) + "”, which PyTorch does not write"
                        : "with no phase");
    }
}

} // namespace traceloom
