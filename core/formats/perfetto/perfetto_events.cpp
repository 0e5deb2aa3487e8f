#include "core/formats/perfetto/perfetto_events.h"

#include "core/formats/perfetto/pytorch_export.h"

#include <boost/container/small_vector.hpp>

#include <cmath>
#include <utility>

namespace traceloom::perfetto {
namespace {

using Values = boost::container::small_vector<std::uint64_t, 4>;
constexpr std::int64_t mostMicros = maxTime / 1000;

bool isPossibleMicros(std::int64_t micros)
{
    return micros >= -mostMicros && micros <= mostMicros;
}

// Chrome's phases as those of a plain track, and whether they are async.
std::pair<char, bool> plainPhase(char phase)
{
    constexpr std::string_view async = "benSFTp";
    if (const std::size_t at = async.find(phase); at != std::string_view::npos)
        return {"BEiBEii"[at], true};
    return {phase == 'I' || phase == 'R' ? 'i' : mentions("XBEistf", {&phase, 1}) ? phase : '\0', false};
}

} // namespace

struct Events::Fields {
    std::uint64_t type = 0;
    std::optional<std::uint64_t> uuid;
    StringId name = 0;
    std::string categories;
    double value = 0;
    Values extraTracks, extraValues, extraRealTracks, extraRealValues, flows, endingFlows, olderFlows, olderEndingFlows,
        submitted, categoryIds;
    std::optional<std::int64_t> deltaMicros;
    std::int64_t absoluteMicros = 0;
    std::string_view legacy;
    std::string_view firstAnnotation;
};

void Events::readField(const wire::Field& field, Sequence& sequence, Fields& fields)
{
    const IncrementalState& state = sequence.state;
    switch (field.number) {
    case 1: fields.deltaMicros = field.integer(); break;
    case 3: wire::appendRepeated(fields.categoryIds, field); break;
    case 4:
        fields.firstAnnotation = fields.firstAnnotation.empty() ? field.bytes : fields.firstAnnotation;
        if (!addAnnotation(field.bytes, state, m_out.strings(), m_args))
            m_omissions.passOver("annotation", "in part, because of too deep nesting");
        break;
    case 6: fields.legacy = field.bytes; break;
    case 9: fields.type = field.value; break;
    case 10: fields.name = lookUp(state.names, field.value); break;
    case 11: fields.uuid = field.value; break;
    case 12: wire::appendRepeated(fields.extraValues, field); break;
    case 16: fields.absoluteMicros = field.integer(); break;
    case 22: fields.categories.append(",").append(field.bytes); break;
    case 23: fields.name = m_args.intern(field.bytes); break;
    case 30: fields.value = double(field.integer()); break;
    case 31: wire::appendRepeated(fields.extraTracks, field); break;
    case 33: m_args.addText("source", locationText(field.bytes)); break;
    case 34: m_args.addText(m_args.intern("source"), lookUp(state.locations, field.value)); break;
    case 36: wire::appendRepeated(fields.olderFlows, field); break;
    case 42: wire::appendRepeated(fields.olderEndingFlows, field); break;
    case 44: fields.value = field.real(); break;
    case 45: wire::appendRepeated(fields.extraRealTracks, field); break;
    case 46: wire::appendRepeated(fields.extraRealValues, field, true); break;
    case 47: wire::appendRepeated(fields.flows, field, true); break;
    case 48: wire::appendRepeated(fields.endingFlows, field, true); break;
    case 3000:
        wire::forEachField(field.bytes, [&](const wire::Field& ids) {
            if (ids.number == 1)
                wire::appendRepeated(fields.submitted, ids);
        });
        break;
    default: break;
    }
}

void Events::addSample(TrackRef track, double value, Sequence& sequence, Timestamp time)
{
    const TrackDescription& counter = m_tracks[track];
    value *= counter.multiplier;
    if (counter.isIncremental)
        value = sequence.state.counterTotals[track] += value;
    if (counter.kind != TrackDescription::Kind::Counter || !std::isfinite(value))
        m_omissions.add(Severity::Warning, "invalid-sample", "counter sample",
                        "with no numeric value, or on a track that is not a counter track");
    else
        m_samples.push_back({time, track, value});
}

bool Events::addExtraSamples(const Fields& fields, Sequence& sequence, Timestamp time)
{
    const auto add = [&](const Values& values, const Values& own, const std::vector<std::uint64_t>& usual,
                         bool isReal) {
        const std::span<const std::uint64_t> uuids =
            own.empty() ? std::span(usual) : std::span<const std::uint64_t>(own.data(), own.size());
        for (std::size_t i = 0; i < values.size() && values.size() <= uuids.size(); ++i)
            addSample(m_tracks.byUuid(sequence.machine, uuids[i]),
                      isReal ? std::bit_cast<double>(values[i]) : double(std::int64_t(values[i])), sequence, time);
        return values.size() <= uuids.size();
    };
    return add(fields.extraValues, fields.extraTracks, sequence.state.extraCounters, false) &&
           add(fields.extraRealValues, fields.extraRealTracks, sequence.state.extraRealCounters, true);
}

// False if it makes no slice and no flow.
bool Events::readLegacy(std::string_view message, const Fields& fields, Sequence& sequence, Pending& event)
{
    std::array<std::optional<wire::Field>, 20> legacy;
    wire::forEachField(
        message, [&](const wire::Field& field) { legacy[field.number < legacy.size() ? field.number : 0] = field; });
    const auto valueOf = [&](std::size_t number) { return legacy[number].value_or(wire::Field()).integer(); };
    event.name = event.name != 0 ? event.name : lookUp(sequence.state.names, std::uint64_t(valueOf(1)));
    if (!fields.uuid && (legacy[18] || legacy[19])) {
        const std::string process =
            legacy[18] ? Tracks::processId(sequence.machine, valueOf(18)) : m_tracks.placeOf(event.track).first;
        event.track = m_tracks.byThread(sequence.machine, process, legacy[19] ? valueOf(19) : valueOf(18));
    }
    if (!legacy[2])
        return event.phase != 0;
    const char phase = char(valueOf(2));
    const std::string_view name = m_out.strings()[event.name];
    if (phase == 'M') {
        const auto id = wire::find(fields.firstAnnotation, 17);
        const std::string text(id ? m_out.strings()[lookUp(sequence.state.strings, id->value)]
                                  : wire::get(fields.firstAnnotation, 6).bytes);
        if (name == "thread_name")
            m_tracks[event.track].name = text;
        else if (name == "process_name")
            m_table.nameProcess(m_tracks.placeOf(event.track).first, text);
        return false;
    }
    std::tie(event.phase, event.isAsync) = plainPhase(phase);
    if (event.phase == 0) {
        m_omissions.add(Severity::Info, "unread-phase", "event",
                        "of phase “" + printable({&phase, 1}) + "”, which makes no slice");
        return false;
    }
    if (valueOf(3) < 0 || valueOf(3) > maxDuration / 1000) {
        m_omissions.drop("negative-duration", "with a negative or impossible duration");
        return false;
    }
    event.duration = valueOf(3) * 1000;
    event.bindsEnclosing = valueOf(12) != 0;
    event.id = valueOf(legacy[6] ? 6 : legacy[10] ? 10 : 11);
    const std::string process = legacy[10] ? m_tracks.placeOf(event.track).first : "";
    event.idSpace = m_events.idSpace(legacy[7] ? legacy[7]->bytes : "",
                                     legacy[10] ? std::optional<std::string_view>(process) : std::nullopt);
    if (const std::int64_t direction = valueOf(13); direction != 0)
        m_links.push_back({valueOf(8), direction == 1   ? FlowPhase::Finish
                                       : direction == 2 ? FlowPhase::Start
                                                        : FlowPhase::Step});
    if (event.isAsync && fields.uuid.value_or(0) != 0) {
        event.isAsync = false;
    } else if (event.isAsync) {
        std::string key(mentions("SFTp", {&phase, 1}) ? name : m_out.strings()[event.category]);
        event.id = m_asyncIds.intern(key.append(1, '\0').append(std::to_string(event.id)));
    } else if (event.phase == 'i' && !fields.uuid && valueOf(14) == 1) {
        event.track = m_tracks.byUuid(sequence.machine, 0);
    }
    return true;
}

void Events::addTrackEvent(std::string_view message, Sequence& sequence, std::optional<Timestamp> time)
{
    m_isPyTorchExport |= sequence.state.isPyTorchExport;
    Fields fields;
    m_args.discard();
    wire::forEachField(message, [&](const wire::Field& field) { readField(field, sequence, fields); });
    std::optional<std::int64_t>& reference = sequence.state.referenceMicros;
    if (fields.deltaMicros || fields.absoluteMicros != 0) {
        if (fields.deltaMicros)
            reference = reference && isPossibleMicros(*reference) && isPossibleMicros(*fields.deltaMicros)
                            ? std::optional(*reference + *fields.deltaMicros)
                            : std::nullopt;
        const std::int64_t micros = fields.deltaMicros ? reference.value_or(-1) : fields.absoluteMicros;
        time =
            micros >= 0 && micros <= mostMicros
                ? std::optional(Timestamp{micros * 1000, m_clocks.clockFor(sequence.machine, 0, monotonicClock), true})
                : std::nullopt;
    }
    if (!time) {
        m_omissions.drop("invalid-time", "with a missing or impossible timestamp");
        return;
    }
    if (!addExtraSamples(fields, sequence, *time)) {
        m_omissions.drop("dropped-packets", "with more counter values than counters");
        return;
    }

    const std::optional<std::uint64_t> uuid =
        fields.uuid && (*fields.uuid != 0 || fields.type != 0) ? fields.uuid : sequence.state.defaultTrack;
    Pending event{.time = *time,
                  .track =
                      uuid || !sequence.thread ? m_tracks.byUuid(sequence.machine, uuid.value_or(0)) : *sequence.thread,
                  .name = fields.name,
                  .phase = fields.type <= 3 ? "\0BEi"[fields.type] : '\0'};
    if (fields.type == 4) {
        addSample(event.track, fields.value, sequence, *time);
        return;
    }
    if (fields.categoryIds.size() == 1 && fields.categories.empty()) {
        event.category = lookUp(sequence.state.categories, fields.categoryIds.front());
    } else if (!fields.categoryIds.empty() || !fields.categories.empty()) {
        for (auto id = fields.categoryIds.rbegin(); id != fields.categoryIds.rend(); ++id)
            fields.categories.insert(0, m_out.strings()[lookUp(sequence.state.categories, *id)]).insert(0, ",");
        event.category = m_args.intern(std::string_view(fields.categories).substr(1));
    }
    if (fields.legacy.empty() && event.phase == 0)
        m_omissions.passOver("track event", "of a type that makes no slice");
    if (fields.legacy.empty() ? event.phase == 0 : !readLegacy(fields.legacy, fields, sequence, event))
        return;

    for (const std::uint64_t id : fields.flows.empty() ? fields.olderFlows : fields.flows)
        m_links.push_back({std::int64_t(id), FlowPhase::Link, 1});
    for (const std::uint64_t id : fields.endingFlows.empty() ? fields.olderEndingFlows : fields.endingFlows)
        m_links.push_back({std::int64_t(id), FlowPhase::Close, 1});
    for (const std::uint64_t id : fields.submitted)
        m_submissions.push_back({m_pending.size(), std::int64_t(~id)});
    event.linksEnd = std::uint32_t(m_links.size());
    event.args = m_args.take();
    m_pending.push_back(event);
}

std::optional<Nanos> Events::timeOf(Timestamp time)
{
    const std::optional<Nanos> converted = m_clocks.toTraceTime(time.clock, time.time);
    if (!converted && !time.isUsableAsItIs)
        m_omissions.drop("invalid-time", "on a clock that no snapshot relates to the trace's");
    return !converted && time.isUsableAsItIs ? time.time : converted;
}

void Events::finishCounters()
{
    std::unordered_map<TrackRef, std::size_t> positions;
    std::vector<Counter>& counters = m_out.counters();
    for (const Sample& sample : std::exchange(m_samples, {})) {
        const std::optional<Nanos> time = timeOf(sample.time);
        if (!time)
            continue;
        const auto [entry, isNew] = positions.try_emplace(sample.track, counters.size());
        if (isNew) {
            const TrackDescription& track = m_tracks[sample.track];
            const auto [process, path] = m_tracks.placeOf(sample.track);
            counters.push_back({.name = track.name.empty() ? "counter" : track.name,
                                .isBytes = track.isBytes,
                                .process = process,
                                .owner = path,
                                .isAccumulated = track.isIncremental});
        }
        counters[entry->second].times.push_back(*time);
        counters[entry->second].values.push_back(sample.value);
    }
}

// Leaves these begins and the ends after them alone if they can be a stack, or do not belong together one by one.
void Events::pairInOrder(std::size_t first, std::size_t count)
{
    const auto begins = m_pending.begin() + std::ptrdiff_t(first);
    const auto ends = begins + std::ptrdiff_t(count);
    const auto belongTogether = [](const Pending& begin, const Pending& end) {
        return end.phase == 'E' && !end.isAsync && end.track == begin.track && end.time.clock == begin.time.clock &&
               end.time.time >= begin.time.time && end.time.time <= begin.time.time + maxDuration;
    };
    if (first + 2 * count > m_pending.size() || !std::equal(begins, ends, ends, belongTogether) ||
        std::is_sorted(begins, ends + std::ptrdiff_t(count),
                       [](const Pending& a, const Pending& b) { return a.time.time < b.time.time; }))
        return;
    for (std::size_t position = first; position < first + count; ++position) {
        Pending begin = m_pending[position];
        Pending end = m_pending[position + count];
        begin.phase = 'X';
        begin.duration = end.time.time - begin.time.time;
        end.phase = usedPhase;
        m_pending.set(position, begin);
        m_pending.set(position + count, end);
    }
}

// PyTorch writes all begins of a kind of slice, and then their ends in the same order. Stacks would mix up the slices
// that touch or cross.
void Events::pairBlocksOfPyTorch()
{
    for (std::size_t first = 0; first < m_pending.size();) {
        std::size_t count = 0;
        while (first + count < m_pending.size() && m_pending[first + count].phase == 'B')
            ++count;
        if (count > 0)
            pairInOrder(first, count);
        first += count + 1;
    }
}

void Events::addPendingEvents()
{
    std::unordered_map<std::uint64_t, TypeId> workTypes;
    auto submission = m_submissions.begin();
    std::uint32_t linksBegin = 0;
    for (std::size_t position = 0; position < m_pending.size(); ++position) {
        const Pending own = m_pending[position];
        const std::span links(m_links.begin() + std::exchange(linksBegin, own.linksEnd),
                              m_links.begin() + own.linksEnd);
        const auto submissionsEnd =
            std::find_if(submission, m_submissions.end(), [&](const auto& entry) { return entry.event != position; });
        const PackedColumn<Submission>::Run submitted{std::exchange(submission, submissionsEnd), submissionsEnd};
        const std::optional<Nanos> time = own.phase != usedPhase ? timeOf(own.time) : std::nullopt;
        if (!time)
            continue;
        if (own.phase == gpuPhase) {
            const auto [type, isNew] = workTypes.try_emplace(std::uint64_t(own.category) << 32 | own.name);
            type->second =
                isNew
                    ? m_out.addType({.name = own.name, .frame = own.name, .category = own.category, .role = Role::Work})
                    : type->second;
            m_out.addSlice(own.track, type->second, *time, own.duration, own.args, own.id);
            continue;
        }
        const TrackId track = own.isAsync ? m_events.asyncTrack(m_tracks.placeOf(own.track).first, own.idSpace,
                                                                m_asyncIds[StringId(own.id)])
                                          : m_tracks.trackOf(own.track);
        const SliceId row =
            m_events.add({own.phase, own.bindsEnclosing, track, own.name, own.category, *time, own.duration, own.args,
                          submitted.empty() ? 0 : submitted[0].gpuEvent, own.id, links, own.idSpace});
        for (std::size_t i = 1; i < submitted.size() && row != noSlice; ++i)
            m_out.addCorrelation(row, submitted[i].gpuEvent);
    }
    m_pending = {};
    m_submissions = {};
}

void Events::finish(std::vector<Diagnostic>& diagnostics)
{
    if (m_isPyTorchExport)
        pairBlocksOfPyTorch();
    addPendingEvents();
    finishCounters();
    m_events.finish(diagnostics);
    m_tracks.finish();
    if (m_isPyTorchExport)
        restateAsPyTorchJson(m_out);
}

} // namespace traceloom::perfetto
