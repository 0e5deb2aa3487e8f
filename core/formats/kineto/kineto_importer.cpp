#include "core/formats/kineto/kineto_importer.h"

#include "core/base/text.h"
#include "core/formats/json/json_text.h"
#include "core/formats/json/trace_reader.h"
#include "core/formats/kineto/kineto_events.h"

namespace traceloom {
namespace {

std::optional<int> countIn(std::string_view object, std::string_view key)
{
    const auto value = parseDecimal(json::withoutQuotes(json::member(object, key)), 0);
    return value && *value >= 0 && *value < 1'000'000'000 ? std::optional(int(*value)) : std::nullopt;
}

ProcessGroup processGroupIn(std::string_view object)
{
    ProcessGroup group{json::textOf(json::member(object, "pg_name")), json::textOf(json::member(object, "pg_desc")),
                       countIn(object, "pg_size").value_or(0)};
    for (const std::int64_t member : integersIn(json::member(object, "ranks")))
        group.members.push_back(int(member));
    if (group.size > 0 && group.size != std::ssize(group.members))
        group.members.clear();
    group.size = std::max(group.size, int(group.members.size()));
    return group;
}

class KinetoListener final : public json::TraceListener {
public:
    KinetoListener(RankBuilder& out, std::vector<Diagnostic>& diagnostics)
        : m_info(out.info()), m_events(out), m_diagnostics(diagnostics)
    {
    }

    void onEvents(const json::EventBatch& batch) override { m_events.add(batch); }

    void onMember(std::string_view key, std::string_view value) override
    {
        if (key == "distributedInfo") {
            m_info.declaredRank = countIn(value, "rank");
            m_info.worldSize = countIn(value, "world_size");
            for (const std::string_view group : json::elementsOf(json::member(value, "pg_config")))
                m_info.groups.push_back(processGroupIn(group));
        } else if (key == "baseTimeNanoseconds") {
            m_info.baseTime = parseDecimal(json::withoutQuotes(value), 0).value_or(-1);
        } else if (key == "host_name") {
            m_info.host = validUtf8(json::textOf(value));
        } else if (key == "deviceProperties" && !json::elementsOf(value).empty()) {
            m_info.device = validUtf8(json::textOf(json::member(json::elementsOf(value).front(), "name")));
        } else if (key == "simulated") {
            m_info.isSimulated = true;
        }
    }

    void finish()
    {
        m_events.finish(m_diagnostics);
        if (m_info.baseTime < 0 || m_info.baseTime > maxTime - std::max<Nanos>(m_events.latestTime(), 0)) {
            m_info.baseTime = 0;
            m_diagnostics.push_back({Severity::Warning, "invalid-base-time",
                                     "Ignored “baseTimeNanoseconds”, which gives no possible date. "
                                     "This rank may be out of line with the others."});
        }
    }

private:
    RankInfo& m_info;
    KinetoEvents m_events;
    std::vector<Diagnostic>& m_diagnostics;
};

} // namespace

bool isKinetoTrace(std::string_view head)
{
    const auto hasAny = [&](std::initializer_list<const char*> signs) {
        return std::ranges::any_of(signs, [&](const char* sign) { return mentions(head, sign); });
    };
    if (hasAny({"\"schemaVersion\"", "\"deviceProperties\"", "\"distributedInfo\"", "\"baseTimeNanoseconds\""}))
        return true;
    // Without its header a trace has only its categories, and other producers use some of them too.
    if (hasAny({"\"Session\"", "\"gpu_op\"", "\"Ascend Hardware\"", R"("ph":"B")", R"("ph": "B")"}))
        return false;
    constexpr std::string_view key = "\"cat\"";
    for (std::size_t at = head.find(key); at != std::string_view::npos; at = head.find(key, at + 1)) {
        const std::string_view value = head.substr(std::min(head.find('"', at + key.size()), head.size() - 1) + 1);
        if (kinetoCategory(value.substr(0, value.find('"'))).role != Role::OtherHost)
            return true;
    }
    return hasAny({"\"CPU functions\"", "ProfilerStep#"});
}

void readKinetoTrace(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    // PyTorch takes more than this for a slice. A column that has to grow is copied, and holds up all parsing threads.
    constexpr std::uint64_t leastBytesOfSlice = 240;
    RankBuilder& rank = out.addRank();
    rank.info().producer = "PyTorch";
    rank.info().recordsLaunches = true;
    rank.reserve(std::size_t(std::min<std::uint64_t>(input.sourceSize() / leastBytesOfSlice, 1 << 26)));
    KinetoListener listener(rank, out.diagnostics);
    static const std::vector<std::string> idKeys{"Addr",
                                                 "External id",
                                                 "Ev Idx",
                                                 "Python id",
                                                 "Python parent id",
                                                 "Record function id",
                                                 "Sequence number",
                                                 "Seq",
                                                 "Total Allocated",
                                                 "Total Reserved",
                                                 "correlation",
                                                 "external id",
                                                 "external ts",
                                                 "seq_num",
                                                 "wait_on_cuda_event_record_corr_id"};
    json::readTrace(input, limits, listener, out.diagnostics, {idKeys});
    listener.finish();
}

} // namespace traceloom
