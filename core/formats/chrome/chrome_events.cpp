#include "core/formats/chrome/chrome_events.h"

#include "core/base/codec.h"
#include "core/base/format.h"
#include "core/formats/json/json_text.h"

#include <charconv>

namespace traceloom {
namespace {

// A string is hexadecimal.
std::optional<std::int64_t> flowIdIn(std::string_view token)
{
    std::string_view digits = json::withoutQuotes(token);
    if (digits.size() == token.size() && digits.starts_with('-'))
        return parseInteger(digits);
    digits.remove_prefix(digits.starts_with("0x") || digits.starts_with("0X") ? 2 : 0);
    std::uint64_t id = 0;
    const auto [end, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), id, token.starts_with('"') ? 16 : 10);
    // Ascend's ids have up to 86 bits.
    if (error == std::errc::result_out_of_range && end == digits.data() + digits.size())
        return std::int64_t(stableHash(digits));
    return error == std::errc() && end == digits.data() + digits.size() ? std::optional(std::int64_t(id))
                                                                        : std::nullopt;
}

bool isFlow(char phase)
{
    return phase == 's' || phase == 't' || phase == 'f';
}

constexpr std::string_view withoutTime = "with a missing or impossible “ts” or “dur”";

} // namespace

void ChromeEvents::onMember(std::string_view key, std::string_view valueToken)
{
    if (key == "systemTraceEvents" || key == "samples")
        m_file.omissions.passOver("part", "of the file named “" + std::string(key) + "”",
                                  valueToken.size() > 2 ? 1 : 0);
    else
        m_file.header[std::string(key)] = valueToken;
    m_out.info().isSimulated |= key == "simulated";
    for (const ReadingHints* hints : m_file.hints) {
        if (!m_launchFlows.empty() || std::ranges::count(hints->header, key) == 0)
            continue;
        for (const std::string& category : hints->launchFlows)
            m_launchFlows.push_back(m_out.strings().intern(category));
    }
}

inline bool ChromeEvents::addAsBefore(const json::RawEvent& raw, const json::EventMemo& memo)
{
    if (memo.use != json::EventMemo::Use::Slice)
        return memo.use == json::EventMemo::Use::None;
    if (raw.threadMark != memo.threadMark || !raw.start || !raw.length || *raw.length < 0 ||
        *raw.length > maxDuration || (raw.correlation != 0) != (m_out.draft().types[memo.type].role == Role::ApiCall))
        return false;
    m_events.addLike(memo.track, memo.type, *raw.start, *raw.length,
                     m_out.argStore().add(memo.argSet, m_batch->idsOf(raw)), raw.correlation);
    return true;
}

void ChromeEvents::onEvents(const json::EventBatch& batch)
{
    checkRowLimit(m_out);
    m_batch = &batch;
    m_known.resize(batch.texts.size());
    for (const json::RawEvent& raw : batch.events) {
        if (raw.memo == nullptr || !addAsBefore(raw, *raw.memo))
            add(raw);
    }
}

void ChromeEvents::leaveOut(const json::RawEvent& raw, const char* code, std::string_view why, Severity severity,
                            const char* noun)
{
    m_file.omissions.addAt(severity, code, noun, why, [&] {
        return Place{m_batch->offset + std::max(raw.offset, 2U) - 2,
                     raw.start ? std::optional(TimeRange{*raw.start, *raw.start}) : std::nullopt,
                     printable(m_out.strings()[textOf(raw.name)].substr(0, 200))};
    });
}

void ChromeEvents::add(const json::RawEvent& raw)
{
    if (raw.phase == 'M') {
        addMetadata(raw);
    } else if (raw.phase == 0) {
        if (raw.name != 0 || raw.hasTime) // some writers end the array with an empty object
            leaveOut(raw, "unread-phase", "with no phase");
    } else if (isFlow(raw.phase) && std::ranges::count(m_launchFlows, textOf(raw.category)) > 0) {
        if (raw.memo != nullptr)
            raw.memo->use = json::EventMemo::Use::None;
    } else if (std::string_view("XBEiIRbenstfC").find(raw.phase) == std::string_view::npos) {
        leaveOut(raw, "unread-phase", "of phase “" + printable({&raw.phase, 1}) + "”, which makes no slice",
                 Severity::Info);
    } else if (const std::optional<Nanos> time = raw.start; !time) {
        leaveOut(raw, "invalid-time", withoutTime);
    } else if (raw.phase == 'C') {
        addSamples(raw, *time);
    } else {
        addSliceEvent(raw, {.phase = raw.phase,
                            .bindsEnclosing = raw.bindsEnclosing,
                            .name = textOf(raw.name),
                            .category = textOf(raw.category),
                            .time = *time});
    }
}

void ChromeEvents::addSliceEvent(const json::RawEvent& raw, PhaseEvent event)
{
    const std::optional<Nanos> duration = raw.phase == 'X' ? raw.length : 0;
    if (!duration || *duration > maxDuration || *duration < 0) {
        if (duration && *duration < 0)
            leaveOut(raw, "negative-duration", "with a negative duration");
        else
            leaveOut(raw, "invalid-time", withoutTime);
        return;
    }
    event.duration = *duration;
    if (!placeOnTrack(raw, event))
        return;
    event.args = m_out.argStore().add(argSetOf(raw.args), m_batch->idsOf(raw));
    event.correlation = raw.correlation;
    FlowLink link{.phase = !raw.hasFlowIn ? FlowPhase::Start : raw.hasFlowOut ? FlowPhase::Step : FlowPhase::Finish};
    if (const auto id = raw.hasFlowIn || raw.hasFlowOut ? flowIdIn(raw.bindId) : std::nullopt) {
        link.id = *id;
        event.links = {&link, 1};
    }
    const SliceId row = m_events.add(event);
    m_file.hasOnlyCompleteEvents &= raw.phase != 'B';
    if (raw.memo != nullptr && raw.phase == 'X' && !raw.hasFlowIn && !raw.hasFlowOut)
        *raw.memo = {json::EventMemo::Use::Slice, raw.threadMark, event.track, m_out.draft().type[row], event.args.set};
}

// Also turns the phase into one of a plain track.
bool ChromeEvents::placeOnTrack(const json::RawEvent& raw, PhaseEvent& event)
{
    if (raw.phase == 'b' || raw.phase == 'e' || raw.phase == 'n') {
        if (raw.id.empty()) {
            leaveOut(raw, "invalid-id", "of an async slice, with no id");
            return false;
        }
        const IdSpace space = idSpaceOf(raw);
        m_key.assign(m_out.strings()[event.category]).append(1, '\0').append(raw.id);
        event.track = m_events.asyncTrack(idOf(raw.process), space, m_key);
        event.phase = raw.phase == 'b' ? 'B' : raw.phase == 'e' ? 'E' : 'i';
        return true;
    }
    if (isFlow(raw.phase)) {
        const std::optional<std::int64_t> id = flowIdIn(raw.id);
        if (!id) {
            leaveOut(raw, "invalid-id", "of a flow whose id is not a number", Severity::Info);
            return false;
        }
        event.flowId = *id;
        event.idSpace = idSpaceOf(raw);
    }
    event.phase = raw.phase == 'I' || raw.phase == 'R' ? 'i' : raw.phase;
    if (event.phase == 'i' && (raw.scope == "\"g\"" || raw.scope == "\"p\""))
        event.track = m_tracks.trackFor(raw.scope == "\"g\"" ? "" : idOf(raw.process), "");
    else
        event.track = threadOf(raw);
    return true;
}

IdSpace ChromeEvents::idSpaceOf(const json::RawEvent& raw)
{
    const StringId scope = textOf(raw.idScope);
    const std::optional<std::string_view> process = raw.hasLocalId ? std::optional(idOf(raw.process)) : std::nullopt;
    return m_events.idSpace(m_out.strings()[scope], process);
}

// The view lasts for the batch.
std::string_view ChromeEvents::idOf(std::string_view token)
{
    if (token.empty())
        return "0";
    return mentions(token, "\\") ? m_out.strings()[intern(token)] : json::withoutQuotes(token);
}

TrackId ChromeEvents::threadOf(const json::RawEvent& raw)
{
    return m_tracks.trackFor(idOf(raw.process), idOf(raw.thread.empty() ? raw.process : raw.thread));
}

StringId ChromeEvents::intern(std::string_view token)
{
    const bool isPlain =
        !token.starts_with('[') && !token.starts_with('{') && token.find('\\') == std::string_view::npos;
    return isPlain ? m_out.strings().intern(json::withoutQuotes(token))
                   : m_out.strings().intern(json::compactText(token));
}

StringId ChromeEvents::textOf(StringId token)
{
    std::optional<StringId>& known = m_known[token].text;
    if (!known)
        known = intern(m_batch->texts[token]);
    return *known;
}

ArgSetId ChromeEvents::argSetOf(StringId object)
{
    std::optional<ArgSetId>& known = m_known[object].args;
    if (known)
        return *known;
    m_set.clear();
    json::forEachMember(m_batch->texts[object], [&](std::string_view key, std::string_view token) {
        const bool isId = token == json::idPlaceholder;
        m_set.push_back({intern(key), isId ? 0 : intern(token), isId, token.starts_with('"')});
    });
    return *(known = m_set.empty() ? 0 : m_out.argStore().addSet(m_set));
}

void ChromeEvents::addMetadata(const json::RawEvent& raw)
{
    const std::string_view kind = m_out.strings()[textOf(raw.name)];
    if (kind == annexEventName) {
        m_file.annex += json::withoutQuotes(json::member(m_batch->texts[raw.args], "data"));
        return;
    }
    const auto arg = [&](std::string_view wanted) {
        auto id = m_batch->idsOf(raw).begin();
        for (const Arg& entry : m_out.argStore().set(argSetOf(raw.args))) {
            if (m_out.strings()[entry.key] == wanted)
                return entry.isId ? std::to_string(*id) : std::string(m_out.strings()[entry.text]);
            id += entry.isId ? 1 : 0;
        }
        return std::string();
    };
    const auto thread = [&]() -> Track& {
        const TrackId track = threadOf(raw);
        return m_out.tracks()[track];
    };
    if (kind == "process_name")
        m_tracks.nameProcess(std::string(idOf(raw.process)), arg("name"));
    else if (kind == "process_labels")
        m_tracks.labelProcess(std::string(idOf(raw.process)), arg("labels"));
    else if (kind == "process_sort_index")
        m_tracks.orderProcess(std::string(idOf(raw.process)), parseInteger(arg("sort_index")).value_or(0));
    else if (kind == "thread_name")
        thread().name = parseInteger(arg("name")) ? "" : arg("name");
    else if (kind == "thread_sort_index")
        thread().order.second = parseInteger(arg("sort_index")).value_or(0);
}

void ChromeEvents::addSamples(const json::RawEvent& raw, Nanos time)
{
    const StringPool& strings = m_out.strings();
    m_key = strings[textOf(raw.name)];
    if (!raw.id.empty() && raw.id != "null")
        m_key.append(" id: ").append(idOf(raw.id));
    const std::size_t stem = m_key.append(" ").size();
    auto id = m_batch->idsOf(raw).begin();
    for (const Arg& arg : m_out.argStore().set(argSetOf(raw.args))) {
        const std::optional<double> value = arg.isId ? double(*id++) : parseReal(strings[arg.text]);
        if (!value) {
            leaveOut(raw, "invalid-sample", "with no numeric value", Severity::Warning, "counter sample");
            continue;
        }
        Counter& counter = m_tracks.counterFor(idOf(raw.process), trimmed(m_key.erase(stem).append(strings[arg.key])));
        counter.times.push_back(time);
        counter.values.push_back(*value);
    }
}

void ChromeEvents::finish()
{
    m_events.finish(m_file.diagnostics);
    m_tracks.finish();
}

} // namespace traceloom
