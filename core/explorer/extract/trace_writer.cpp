#include "core/explorer/extract/trace_writer.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/json/json_text.h"
#include "core/producers/extract/annex.h"

#include <charconv>
#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t bytesOfAPiece = 1 << 20;

bool isPyTorchs(const Rank& rank)
{
    return rank.info.producer == "PyTorch";
}

void appendNumber(std::string& text, std::int64_t number)
{
    std::array<char, 24> digits{};
    text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

std::string idJson(const std::string& id)
{
    const std::optional<std::int64_t> number = parseInteger(id);
    return number ? std::to_string(*number) : jsonString(id);
}

template <class Values, class Convert>
std::string listJson(const Values& values, Convert convert)
{
    std::string json;
    for (const auto& value : values)
        json.append(json.empty() ? "" : ", ").append(convert(value));
    return "[" + json + "]";
}

std::string groupJson(const ProcessGroup& group)
{
    return R"({"pg_name": )" + jsonString(group.name) + R"(, "pg_desc": )" + jsonString(group.description) +
           R"(, "pg_size": )" + std::to_string(group.size) + R"(, "ranks": )" +
           listJson(group.members, [](int member) { return std::to_string(member); }) + "}";
}

std::string deviceJson(const DeviceModel& device)
{
    const std::vector<std::int64_t> architecture = integersIn(device.architecture);
    return R"({"id": )" + idJson(device.id) + R"(, "name": )" + jsonString(device.name) + R"(, "totalGlobalMem": )" +
           formatFixed(device.memoryBytes, 0) +
           (architecture.size() != 2 ? ""
                                     : R"(, "computeMajor": )" + std::to_string(architecture.front()) +
                                           R"(, "computeMinor": )" + std::to_string(architecture.back())) +
           R"(, "numSms": )" + std::to_string(device.processors) + "}";
}

std::string_view pyTorchCategoryOf(const SliceType& type)
{
    // By role.
    constexpr std::array categories{"cpu_op",   "user_annotation",   "python_function", "cuda_runtime",
                                    "cpu_op",   "cpu_instant_event", "kernel",          "gpu_user_annotation",
                                    "cuda_sync"};
    return type.workClass == WorkClass::Memory ? "gpu_memcpy" : categories[std::size_t(type.role)];
}

} // namespace

class TraceWriter::RankWriter {
public:
    RankWriter(TraceWriter& out, const Rank& rank)
        : m_out(out), m_rank(rank), m_isTranslated(out.m_dialect == Dialect::PyTorch && !isPyTorchs(rank)),
          m_places(rank.tracks.size()), m_heads(rank.types.size()), m_args(rank.argStore.setCount())
    {
    }

    void write()
    {
        const std::string annex = annexOf(m_rank);
        for (TrackId track = 0; track < m_rank.tracks.size(); ++track) {
            if (m_rank.originOf(m_rank.tracks[track].begin) == noSlice)
                addTrack(track);
        }
        for (SliceId slice = 0; slice < m_rank.size(); ++slice) {
            if (m_rank.launch[slice] != noSlice && m_rank.originOf(slice) == noSlice)
                addFlow({m_rank.launch[slice], slice}, "ac2g");
        }
        for (const Flow& flow : m_rank.flows)
            addFlow(flow, isPyTorchs(m_rank) ? "fwdbwd" : "flow");
        // PyTorch's counters are made from its instants.
        for (const Counter& counter : m_rank.counters) {
            if (m_out.m_dialect == Dialect::ManyRanks || !counter.isBytes || !isPyTorchs(m_rank))
                addCounter(counter);
        }
        for (std::size_t at = 0; at < annex.size(); at += bytesOfAPiece)
            addMetadata(annexEventName, m_anyPlace, "data", '"' + annex.substr(at, bytesOfAPiece) + '"');
    }

private:
    void addMetadata(std::string_view name, const std::string& place, std::string_view key, const std::string& value)
    {
        m_out.event().append(R"({"ph":"M","name":")").append(name).append("\",").append(place);
        m_out.m_text.append(R"(,"ts":0,"args":{")").append(key).append("\":").append(value).append("}}");
    }

    // As the member "pid".
    const std::string& processOf(const Track& track)
    {
        const auto [entry, isNew] = m_processes.try_emplace({track.process, track.isOnDevice});
        if (!isNew)
            return entry->second;
        const bool isOfMany = m_out.m_dialect == Dialect::ManyRanks;
        const std::int64_t number = ++m_out.m_lastId;
        entry->second = R"("pid":)" + (isOfMany ? std::to_string(number) : idJson(track.process));
        const std::string place = entry->second + R"(,"tid":0)";
        m_anyPlace = m_anyPlace.empty() ? place : m_anyPlace;
        const std::string name = !isOfMany ? track.processName
                                           : "Rank " + std::to_string(m_rank.info.declaredRank.value_or(0)) + " · " +
                                                 (track.isOnDevice && parseInteger(track.process) && isPyTorchs(m_rank)
                                                      ? "GPU " + track.process
                                                  : !track.processName.empty() ? track.processName
                                                  : !track.process.empty()     ? track.process
                                                                               : "markers");
        if (!name.empty())
            addMetadata("process_name", place, "name", jsonString(name));
        if (!isOfMany && !track.processLabel.empty())
            addMetadata("process_labels", place, "labels", jsonString(track.processLabel));
        addMetadata("process_sort_index", place, "sort_index", std::to_string(number));
        return entry->second;
    }

    void addTrack(TrackId id)
    {
        const Track& track = m_rank.tracks[id];
        const bool isOfMany = m_out.m_dialect == Dialect::ManyRanks;
        std::string& place = m_places[id] = processOf(track);
        place += R"(,"tid":)" + (isOfMany ? std::to_string(++m_out.m_lastId) : idJson(track.thread));
        if (const std::string& name = track.name.empty() && isOfMany ? track.title : track.name; !name.empty())
            addMetadata("thread_name", place, "name", jsonString(name));
        for (SliceId slice = track.begin; slice < track.end; ++slice) {
            std::string& text = m_out.event().append(headOf(m_rank.type[slice])).append(place);
            text.append(R"(,"ts":)").append(formatScaled(m_rank.start[slice], 3));
            if (m_rank.role(slice) != Role::Instant)
                text.append(R"(,"dur":)").append(formatScaled(m_rank.duration[slice], 3));
            appendArgs(text.append(R"(,"args":{)"), slice);
            if (m_isTranslated)
                appendArgsOfPyTorch(text, slice, id);
            text += "}}";
        }
    }

    const std::string& headOf(TypeId id)
    {
        const SliceType& type = m_rank.types[id];
        if (m_heads[id].empty()) {
            const StringId category = m_out.m_dialect == Dialect::PyTorch ? type.category : type.recordedCategory();
            m_heads[id] = (type.role == Role::Instant ? R"({"ph":"i","s":"t","cat":)" : R"({"ph":"X","cat":)") +
                          jsonString(m_isTranslated ? pyTorchCategoryOf(type) : m_rank.strings[category]) +
                          R"(,"name":)" + jsonString(m_rank.strings[type.name]) + ",";
        }
        return m_heads[id];
    }

    void appendArgs(std::string& text, SliceId slice)
    {
        std::vector<std::string>& pieces = m_args[m_rank.args[slice].set];
        if (pieces.empty()) {
            pieces.emplace_back();
            const char* separator = "";
            for (const Arg& arg : m_rank.argStore.set(m_rank.args[slice].set)) {
                pieces.back().append(std::exchange(separator, ",")).append(jsonString(m_rank.strings[arg.key])) += ':';
                if (const std::string_view value = m_rank.strings[arg.text]; arg.isId)
                    pieces.emplace_back();
                else
                    pieces.back() +=
                        !arg.isString && json::isOtherThanString(value) ? std::string(value) : jsonString(value);
            }
        }
        auto piece = pieces.begin();
        for (const std::int64_t id : m_rank.argStore.ids(m_rank.args[slice]))
            appendNumber(text.append(*piece++), id);
        text += *piece;
    }

    // Tools for PyTorch's traces find a kernel's stream and its launch by these.
    void appendArgsOfPyTorch(std::string& text, SliceId slice, TrackId track) const
    {
        const auto addUnlessThere = [&](std::string_view key, std::int64_t value) {
            if (!m_rank.arg(slice, key))
                appendNumber(text.append(text.ends_with('{') ? "\"" : ",\"").append(key).append("\":"), value);
        };
        const bool isDevices = isOnDevice(m_rank.role(slice));
        if (isDevices) {
            addUnlessThere("device", parseInteger(m_rank.tracks[track].process).value_or(0));
            addUnlessThere("stream", parseInteger(m_rank.tracks[track].thread).value_or(track + 1));
        }
        if (const SliceId call = m_rank.role(slice) == Role::ApiCall ? slice : m_rank.launch[slice]; call != noSlice)
            addUnlessThere("correlation", m_rank.launchId(call).value_or(std::int64_t(call) + 1));
    }

    void addFlow(Flow flow, std::string_view kind)
    {
        const std::int64_t id = ++m_out.m_lastId;
        for (const SliceId slice : {flow.from, flow.to}) {
            std::string& text = m_out.event().append(slice == flow.from ? R"({"ph":"s")" : R"({"ph":"f","bp":"e")");
            text.append(R"(,"cat":")").append(kind).append(R"(","name":")").append(kind).append(R"(","id":)");
            appendNumber(text, id);
            text.append(",").append(m_places[m_rank.trackOf(slice)]).append(R"(,"ts":)");
            text.append(formatScaled(m_rank.start[slice], 3)) += '}';
        }
    }

    void addCounter(const Counter& counter)
    {
        const std::string head = R"({"ph":"C","name":)" + jsonString(counter.owner + counter.name) + "," +
                                 processOf({.process = counter.process}) + R"(,"tid":0,"ts":)";
        for (std::size_t sample = 0; sample < counter.times.size(); ++sample) {
            std::string& text = m_out.event().append(head).append(formatScaled(counter.times[sample], 3));
            text.append(R"(,"args":{"value":)").append(formatSignificant(counter.values[sample])).append("}}");
        }
    }

    TraceWriter& m_out;
    const Rank& m_rank;
    bool m_isTranslated; // from another producer's terms to PyTorch's
    std::map<std::pair<std::string, bool>, std::string> m_processes;
    std::string m_anyPlace;
    std::vector<std::string> m_places;            // by track
    std::vector<std::string> m_heads;             // by type
    std::vector<std::vector<std::string>> m_args; // by set, the text around its ids
};

TraceWriter::TraceWriter(Dialect dialect, ByteSink sink, std::stop_token stop)
    : m_dialect(dialect), m_sink(std::move(sink)), m_stop(std::move(stop))
{
}

void TraceWriter::add(const Rank& rank)
{
    if (!m_hasEvents)
        addHeader(rank);
    RankWriter(*this, rank).write();
}

void TraceWriter::finish()
{
    m_sink(m_text + "\n]}\n");
}

void TraceWriter::addHeader(const Rank& first)
{
    const RankInfo& info = first.info;
    m_text = "{\n";
    const auto addMember = [&](std::string_view key, const std::string& value) {
        m_text.append(jsonString(key)).append(": ").append(value).append(",\n");
    };
    if (m_dialect == Dialect::PyTorch || isPyTorchs(first)) {
        addMember("schemaVersion", "1");
        addMember("baseTimeNanoseconds", std::to_string(info.baseTime));
        addMember("deviceProperties", listJson(info.deviceModels, deviceJson));
    }
    // HTA looks for the rank as text, with a space after the colon.
    if (m_dialect == Dialect::PyTorch)
        addMember("distributedInfo",
                  R"({"rank": )" + std::to_string(info.declaredRank.value_or(0)) +
                      (info.worldSize ? R"(, "world_size": )" + std::to_string(*info.worldSize) : "") +
                      R"(, "pg_config": )" + listJson(info.groups, groupJson) + "}");
    if (m_dialect == Dialect::PyTorch && !info.host.empty())
        addMember("host_name", jsonString(info.host));
    if (info.isSimulated)
        addMember("simulated", "true");
    addMember("displayTimeUnit", R"("ms")");
    addMember(extractVersionKey, std::to_string(extractVersion));
    m_text += R"("traceEvents": [)";
}

std::string& TraceWriter::event()
{
    if (m_text.size() > bytesOfAPiece) {
        throwIfStopped(m_stop);
        m_sink(m_text);
        m_text.clear();
    }
    return m_text.append(std::exchange(m_hasEvents, true) ? ",\n" : "\n");
}

} // namespace traceloom
