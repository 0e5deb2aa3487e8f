#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/analysis/stacks/folded_stacks.h"
#include "core/analysis/time/slice_totals.h"
#include "core/explorer/remote/wire.h"
#include "core/explorer/residency.h"
#include "core/explorer/sql/query.h"
#include "core/explorer/sql/slice_list.h"
#include "tests/fuzz/fuzz_checks.h"
#include "tests/support/loopback_host.h"
#include "tests/support/side_files.h"
#include "tests/support/simulated_job.h"

namespace traceloom::fuzz {
namespace {

using ClientWork = void (*)(const JobPtr&, const Execution&);

Scope laterPartOf(const Job& job)
{
    return {.range = TimeRange{job.extent.start + 1, job.extent.end}};
}

void askForViews(const JobPtr& job, const Execution& execution)
{
    const std::array wanted{findView("kernels"), findView("overlap"), findView("launch_summary"),
                            findView("pass_breakdown"), findView("critical_path")};
    for (const Answer& answer : answersOf(wanted, {*job, laterPartOf(*job), {}, execution}))
        tableAsText(answer.table);
}

void askForMatches(const JobPtr& job, const Execution& execution)
{
    HighlightSearch search(rowQuery(*findAnalysis("critical_path"), {}, {}, "path"), {});
    search.resolve(*job, execution)->neighbour(*job, std::nullopt, 0, true);
    search.resolve(*withDetailOf(*job, std::array{0}, execution), execution);
}

void askAboutASlice(const JobPtr& job, const Execution& execution)
{
    const JobPtr read = withDetailOf(*job, std::array{0}, execution);
    if (const JobRank* rank = read->findRank(0); rank != nullptr && rank->data->size() > 0)
        sliceFacts(*read, {}, {0, 0}, execution, {});
}

// The first needs nothing but the opening.
constexpr std::array<ClientWork, 9> clientWorks{
    [](const JobPtr& job, const Execution& execution) { test::allTablesOf(*job, {}, withoutReading(execution)); },
    askForViews,
    askForMatches,
    askAboutASlice,
    [](const JobPtr& job, const Execution& execution) {
        foldedStacks(buildFlameGraph(*job, {}, {}, nullptr, execution));
    },
    [](const JobPtr& job, const Execution& execution) { sliceTotalsIn(*job, laterPartOf(*job), {}, execution); },
    [](const JobPtr& job, const Execution& execution) {
        tableAsText(runQuery("SELECT id, name, dur / 3.0 FROM work LIMIT 5", {job}, execution)->page(0, 9));
    },
    [](const JobPtr& job, const Execution& execution) {
        tableAsText(
            listSlices({.filters = {{"name", SliceFilter::Test::Contains, "mm"}}}, {job}, execution).table->page(0, 9));
    },
    [](const JobPtr& job, const Execution& execution) {
        test::allTablesOf(*withDetailOf(*job, std::array{0, 1, 2}, execution), {}, withoutReading(execution));
    }};

using RecordedReplies = std::map<std::string, std::vector<std::string>>; // by request

// What a real server says to all of that about a small job, whose folder is gone afterwards.
struct RecordedHost {
    RecordedHost()
    {
        const test::Folder traces;
        for (int rank = 0; const test::Trace& trace : test::Simulation{.replicas = 1, .steps = 2}.traces())
            traces.write(QString("rank%1.json").arg(rank++), trace.json());
        traces.write("rank1-again.json", test::randomTrace(1, 1, 5).json());
        traces.write("et.json", test::executionTraceText(true, 1, 4242));
        path = traces.path();
        test::LoopbackHost host;
        host.clientHasCache = false;
        host.onMessage = [this](const std::string& request, const std::string& message) {
            if (std::vector<std::string>& own = replies[request]; std::ranges::count(own, message) == 0)
                own.push_back(message);
        };
        const JobPtr job = host.open(path, {.withLayouts = true});
        for (const ClientWork work : clientWorks)
            work(job, {{}, std::make_shared<Coverage>()});
    }

    QString path;
    RecordedReplies replies;
};

// Each four bytes say where, and whether to set, insert or drop a byte there.
std::string editedBy(std::string_view edits, std::string message)
{
    for (; edits.size() >= 4 && !message.empty(); edits.remove_prefix(4)) {
        const auto byte = [&](std::size_t i) { return std::size_t(std::uint8_t(edits[i])); };
        const std::size_t place = (byte(0) << 8 | byte(1)) % message.size();
        message.replace(place, byte(2) % 8 == 7 ? 0 : 1, byte(2) % 8 == 6 ? 0 : 1, edits[3]);
    }
    return message;
}

class EditedHost {
public:
    // The nth message is edited. With `isOnWire`, the edits come after it has been packed.
    EditedHost(const RecordedReplies& replies, TransportEvents events, std::size_t nth, bool isOnWire,
               std::string_view edits)
        : m_replies(replies), m_events(std::move(events)), m_left(nth), m_isOnWire(isOnWire), m_edits(edits)
    {
    }

    void operator()(std::string_view bytes)
    {
        PacketReader reader;
        reader.add(bytes);
        const std::optional<Packet> request = reader.next();
        if (!request) {
            m_events.received(greetingOf("1.0"));
            return;
        }
        const auto known = m_replies.find(request->content);
        bool isSpoilt = false;
        for (const std::string& message : known != m_replies.end() ? known->second : std::vector<std::string>()) {
            const bool isChosen = m_left-- == 0;
            isSpoilt |= isChosen && m_isOnWire;
            const std::string packed = packMessage(isChosen && !m_isOnWire ? editedBy(m_edits, message) : message);
            sendInPieces(request->request, packed, [&](const std::string& packet) {
                m_events.received(isChosen && m_isOnWire ? editedBy(m_edits, packet) : packet);
            });
        }
        m_events.received(packetBytes(request->request, PacketKind::Done));
        if (isSpoilt) // the client may be waiting for the rest of a packet
            m_events.ended({});
    }

private:
    const RecordedReplies& m_replies;
    TransportEvents m_events;
    std::size_t m_left;
    bool m_isOnWire;
    std::string_view m_edits;
};

} // namespace

bool checkRemoteReplies(std::string_view bytes)
{
    static const RecordedHost recorded;
    if (bytes.size() < 2)
        return true;
    const auto choice = std::size_t(std::uint8_t(bytes[1]));
    const auto dial = [&](const std::string&, TransportEvents events) {
        return std::make_unique<test::ThreadTransport>(
            EditedHost(recorded.replies, std::move(events), choice % 6, choice >= 240, bytes.substr(2)));
    };
    try {
        const JobPtr job = test::loadPath(
            "cluster:" + recorded.path,
            {.withLayouts = true, .memory = 1 << 30, .hosts = std::make_shared<RemoteHosts>(RemoteSetup{dial, "1.0"})});
        const Execution execution{{}, std::make_shared<Coverage>()};
        clientWorks[std::uint8_t(bytes[0]) % clientWorks.size()](job, execution);
        return job->remote && execution.coverage->isWhole();
    } catch (const std::runtime_error&) {
        return false;
    }
}

} // namespace traceloom::fuzz
