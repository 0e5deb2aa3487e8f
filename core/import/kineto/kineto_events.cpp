#include "core/import/kineto/kineto_events.h"

#include "core/import/json/json_scan.h"
#include "core/support/format.h"
#include "core/support/text.h"

#include <charconv>
#include <cmath>

namespace traceloom {
namespace {

// 100 days. Longer ones are an end time written as a duration, and their sums would overflow.
constexpr Nanos maxDuration = 100 * 86'400 * Nanos(1'000'000'000);

std::optional<Nanos> parseMicros(std::string_view token)
{
    return parseDecimal(json::withoutQuotes(token), 3);
}

} // namespace

KinetoEvents::KinetoEvents(RankBuilder& out) : m_out(out), m_tracks(out), m_categories(1), m_types(1), m_args(1) {}

void KinetoEvents::add(const json::EventBatch& batch)
{
    for (const json::RawEvent& event : batch.events) {
        switch (event.phase) {
        case 'X': addSlice(event, batch, false); break;
        case 'i':
        case 'I': addSlice(event, batch, true); break;
        case 's':
        case 'f': addFlowEnd(event); break;
        case 'M': addMetadata(event, batch.argsOf(event)); break;
        case 'C': addCounterSamples(event, batch); break;
        default:
            // Some writers end the array with an empty object.
            if (event.phase != 0 || !event.name.empty() || !event.time.empty())
                ++m_unreadPhases[event.phase];
        }
    }
}

std::optional<Nanos> KinetoEvents::timeOf(const json::RawEvent& event)
{
    const auto time = parseMicros(event.time);
    m_invalidTimes += time ? 0 : 1;
    return time;
}

void KinetoEvents::addSlice(const json::RawEvent& event, const json::EventBatch& batch, bool isInstant)
{
    const StringId category = categoryOf(event.category);
    if (m_categories[category].isProfilerSpan)
        return;
    const auto start = timeOf(event);
    const auto duration = isInstant ? std::optional<Nanos>(0) : parseMicros(event.duration);
    if (!start)
        return;
    if (!duration || *duration < 0 || *duration > maxDuration) {
        ++(duration && *duration < 0 ? m_negativeDurations : m_invalidTimes);
        return;
    }
    const KnownArgs& known = argsOf(batch.argsOf(event));
    const auto ids = batch.idsOf(event);
    // The counts differ only if the text holds a raw placeholder, which no valid JSON does.
    const bool hasSoundArgs = ids.size() == known.idCount;
    m_damagedArgs += hasSoundArgs ? 0 : 1;
    const ArgsRef args = hasSoundArgs ? m_out.argStore().add(known.set, ids) : ArgsRef();

    const bool isMarker = isInstant && event.scope == "\"g\"";
    const TrackIndex track = isMarker ? m_tracks.markerTrack() : m_tracks.trackFor(event.process, event.thread);
    m_out.addSlice(track, typeOf(event.name, category, isInstant, known.namesCollective), *start, *duration, args,
                   event.correlation);
    m_latestTime = std::max(m_latestTime, *start);
    if (isInstant && event.name == "\"[memory]\"")
        addMemorySamples(*start, args);
}

void KinetoEvents::addFlowEnd(const json::RawEvent& event)
{
    const StringId category = categoryOf(event.category);
    if (m_categories[category].isLaunchFlow)
        return;
    const auto time = timeOf(event);
    if (!time)
        return;
    const std::string_view idText = json::withoutQuotes(event.id);
    const auto number = parseInteger(idText);
    const std::int64_t id = number && *number >= 0 ? *number : -1 - std::int64_t(m_flowIds.intern(idText));
    m_out.addFlowEnd({category, id, m_tracks.trackFor(event.process, event.thread), *time, event.phase == 's'});
}

void KinetoEvents::addMetadata(const json::RawEvent& event, std::string_view args)
{
    const auto text = [&](std::string_view key) { return json::textOf(json::member(args, key)); };
    const std::string_view kind = json::withoutQuotes(event.name);
    if (kind == "process_name")
        m_tracks.nameProcess(event.process, text("name"));
    else if (kind == "process_labels")
        m_tracks.labelProcess(event.process, text("labels"));
    else if (kind == "thread_name")
        m_tracks.nameThread(event.process, event.thread, text("name"));
}

void KinetoEvents::addCounterSamples(const json::RawEvent& event, const json::EventBatch& batch)
{
    const auto time = timeOf(event);
    if (!time)
        return;
    const std::string name = json::textOf(event.name);
    std::span<const std::int64_t> ids = batch.idsOf(event);
    json::forEachMember(batch.argsOf(event), [&](std::string_view key, std::string_view token) {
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
            ++m_damagedArgs;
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
    const std::string name = counter.empty() ? "counter" : counter;
    const std::size_t index = m_counterNames.intern(name) - 1;
    if (index == m_out.counters().size())
        m_out.counters().push_back({name, isBytes});
    m_out.counters()[index].times.push_back(time);
    m_out.counters()[index].values.push_back(value);
}

StringId KinetoEvents::categoryOf(std::string_view token)
{
    const StringId id = m_categoryTokens.intern(token);
    if (id == m_categories.size())
        m_categories.push_back(kinetoCategory(json::textOf(token)));
    return id;
}

const KinetoEvents::KnownArgs& KinetoEvents::argsOf(std::string_view text)
{
    const StringId id = m_argTexts.intern(text);
    if (id < m_args.size())
        return m_args[id];

    KnownArgs& known = m_args.emplace_back();
    boost::container::small_vector<Arg, 32> set;
    json::forEachMember(text, [&](std::string_view keyToken, std::string_view token) {
        const std::string key = json::textOf(keyToken);
        const bool isId = token == json::idPlaceholder;
        const std::string value = isId ? std::string() : json::textOf(token);
        set.push_back({m_out.strings().intern(key), m_out.strings().intern(value), isId});
        known.idCount += isId ? 1 : 0;
        known.namesCollective |= key == "Collective name" && !value.empty() && token != "null";
    });
    known.set = m_out.argStore().addSet({set.data(), set.size()});
    return known;
}

TypeId KinetoEvents::typeOf(std::string_view nameToken, StringId category, bool isInstant, bool namesCollective)
{
    const StringId name = m_nameTokens.intern(nameToken);
    if (name == m_types.size())
        m_types.emplace_back();
    for (const KnownType& known : m_types[name]) {
        if (known.category == category && known.isInstant == isInstant && known.namesCollective == namesCollective)
            return known.type;
    }
    const TypeId type = m_out.addType(
        kinetoSliceType(json::textOf(nameToken), m_categories[category], isInstant, namesCollective, m_out.strings()));
    m_types[name].push_back({category, isInstant, namesCollective, type});
    return type;
}

void KinetoEvents::finish(std::vector<Diagnostic>& diagnostics)
{
    m_tracks.assignTitles();
    const auto warn = [&](std::int64_t count, const char* code, const char* noun, const std::string& why) {
        if (count > 0)
            diagnostics.push_back({Severity::Warning, code, "Left out " + counted(count, noun) + " " + why, count});
    };
    warn(m_invalidTimes, "invalid-time", "event", "with a missing or impossible “ts” or “dur”. Totals lack them.");
    warn(m_negativeDurations, "negative-duration", "event", "with a negative duration. Totals lack them.");
    warn(m_damagedArgs, "damaged-args", "arg value", "that could not be read. Times are not affected.");
    for (const auto& [phase, count] : m_unreadPhases) {
        const std::string which = phase != 0 ? "of phase “" + printable(std::string(1, phase)) + "”" : "with no phase";
        warn(count, "unread-phase", "event", which + ", which PyTorch does not write. Totals lack them.");
    }
}

} // namespace traceloom
