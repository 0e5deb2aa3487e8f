#include "tests/support/format_samples.h"

#include <array>
#include <numeric>

#ifdef TRACELOOM_HAS_OTF2
#include <otf2/otf2.h>
#endif

namespace traceloom::test {

#ifdef TRACELOOM_HAS_OTF2
namespace {

enum Region : std::uint8_t { Main, Send, Receive, Reduce };

void writeEvents(OTF2_EvtWriter* out, std::uint64_t rank, int rounds)
{
    OTF2_EvtWriter_Enter(out, nullptr, 0, Main);
    std::uint64_t at = 0;
    for (int i = 0; i < rounds; ++i, at += 3000) {
        const OTF2_Type type = OTF2_TYPE_UINT64;
        OTF2_MetricValue cycles{};
        cycles.unsigned_int = at;
        OTF2_EvtWriter_Metric(out, nullptr, at, 0, 1, &type, &cycles);
        OTF2_EvtWriter_Enter(out, nullptr, at + 300 + 600 * rank, rank == 0 ? Send : Receive);
        (rank == 0 ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(out, nullptr, at + 400 + 600 * rank,
                                                                      std::uint32_t(1 - rank), 0, 9, 64);
        OTF2_EvtWriter_Leave(out, nullptr, at + 602 + 600 * rank, rank == 0 ? Send : Receive);
        OTF2_EvtWriter_Enter(out, nullptr, at + 1500 + 900 * rank, Reduce);
        OTF2_EvtWriter_MpiCollectiveEnd(out, nullptr, at + 2700, OTF2_COLLECTIVE_OP_ALLREDUCE, 0, OTF2_UNDEFINED_UINT32,
                                        8, 8);
        OTF2_EvtWriter_Leave(out, nullptr, at + 2700, Reduce);
    }
    OTF2_EvtWriter_Leave(out, nullptr, at, Main);
}

void writeDefinitions(OTF2_GlobalDefWriter* out)
{
    OTF2_GlobalDefWriter_WriteClockProperties(out, 3'000'000'000, 0, 0, 0);
    std::uint32_t id = 0;
    for (const char* text : {"main", "MPI_Send", "MPI_Recv", "MPI_Allreduce", "MPI_COMM_WORLD", "cycles", "node"})
        OTF2_GlobalDefWriter_WriteString(out, id++, text);
    for (id = Main; id <= Reduce; ++id)
        OTF2_GlobalDefWriter_WriteRegion(out, id, id, id, id, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER,
                                         OTF2_REGION_FLAG_NONE, id, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, 6, 6, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (id = 0; id < 2; ++id) {
        OTF2_GlobalDefWriter_WriteLocationGroup(out, id, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, id, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 0, id);
    }
    const std::array<std::uint64_t, 2> members{0, 1};
    OTF2_GlobalDefWriter_WriteGroup(out, 0, 4, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    2, members.data());
    OTF2_GlobalDefWriter_WriteGroup(out, 1, 4, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, 2,
                                    members.data());
    OTF2_GlobalDefWriter_WriteComm(out, 0, 4, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    const OTF2_MetricMemberRef member = 0;
    OTF2_GlobalDefWriter_WriteMetricMember(out, member, 5, 5, OTF2_METRIC_TYPE_PAPI, OTF2_METRIC_ACCUMULATED_START,
                                           OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, 5);
    OTF2_GlobalDefWriter_WriteMetricClass(out, 0, 1, &member, OTF2_METRIC_SYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
}

void writeCalls(OTF2_EvtWriter* out, const std::vector<MpiCall>& calls)
{
    std::uint64_t at = 0;
    for (const MpiCall& call : calls) {
        const auto operation = OTF2_CollectiveOp(call.operation);
        OTF2_EvtWriter_Enter(out, nullptr, at, 0);
        at += 1000;
        if (call.kind == MpiCall::Collective)
            OTF2_EvtWriter_MpiCollectiveEnd(out, nullptr, at, operation, 0, call.peer, call.sent, call.received);
        else if (call.kind == MpiCall::Request)
            OTF2_EvtWriter_NonBlockingCollectiveRequest(out, nullptr, at, call.request);
        else if (call.kind == MpiCall::Completion)
            OTF2_EvtWriter_NonBlockingCollectiveComplete(out, nullptr, at, operation, 0, call.peer, call.sent,
                                                         call.received, call.request);
        else
            (call.kind == MpiCall::Send ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
                out, nullptr, at, call.peer, 0, 0, call.sent + call.received);
        OTF2_EvtWriter_Leave(out, nullptr, at, 0);
        at += 1000;
    }
}

void writeDefinitions(OTF2_GlobalDefWriter* out, const Otf2Job& job)
{
    OTF2_GlobalDefWriter_WriteClockProperties(out, 1'000'000'000, 0, 0, job.date);
    OTF2_GlobalDefWriter_WriteString(out, 0, "MPI_Call");
    OTF2_GlobalDefWriter_WriteRegion(out, 0, 0, 0, 0, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI,
                                     OTF2_REGION_FLAG_NONE, 0, 0, 0);
    std::vector<std::uint64_t> all(job.callsOfRanks.size());
    std::iota(all.begin(), all.end(), 0);
    for (const std::uint64_t id : all) {
        OTF2_GlobalDefWriter_WriteLocationGroup(out, std::uint32_t(id), 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(out, id, 0, OTF2_LOCATION_TYPE_CPU_THREAD, 0, std::uint32_t(id));
    }
    const std::vector<std::uint64_t>& members = job.members.empty() ? all : job.members;
    OTF2_GlobalDefWriter_WriteGroup(out, 0, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    std::uint32_t(all.size()), all.data());
    OTF2_GlobalDefWriter_WriteGroup(out, 1, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
                                    std::uint32_t(members.size()), members.data());
    OTF2_GlobalDefWriter_WriteComm(out, 0, 0, 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

template <class WriteEvents, class WriteDefinitions>
QString writeArchive(const QString& folder, const Otf2Job& job, WriteEvents writeRank, WriteDefinitions define)
{
    OTF2_Archive* archive = OTF2_Archive_Open(folder.toUtf8().constData(), job.name.c_str(), OTF2_FILEMODE_WRITE,
                                              1 << 20, 1 << 20, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    const OTF2_FlushCallbacks flushing{[](auto...) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, nullptr);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, job.creator.c_str());
    OTF2_Archive_OpenEvtFiles(archive);
    for (std::uint64_t rank = 0; rank < job.callsOfRanks.size(); ++rank) {
        OTF2_EvtWriter* out = OTF2_Archive_GetEvtWriter(archive, rank);
        writeRank(out, rank);
        OTF2_Archive_CloseEvtWriter(archive, out);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive));
    OTF2_Archive_Close(archive);
    return folder + "/" + job.name.c_str() + ".otf2";
}

} // namespace

QString writeOtf2Sample(const QString& folder, int rounds)
{
    return writeArchive(
        folder, {.creator = "Score-P 8.4", .callsOfRanks = {{}, {}}},
        [&](OTF2_EvtWriter* out, std::uint64_t rank) { writeEvents(out, rank, rounds); },
        [](OTF2_GlobalDefWriter* out) { writeDefinitions(out); });
}

QString writeOtf2Job(const QString& folder, const Otf2Job& job)
{
    return writeArchive(
        folder, job, [&](OTF2_EvtWriter* out, std::uint64_t rank) { writeCalls(out, job.callsOfRanks[rank]); },
        [&](OTF2_GlobalDefWriter* out) { writeDefinitions(out, job); });
}
#else
QString writeOtf2Job(const QString&, const Otf2Job&)
{
    return {};
}

QString writeOtf2Sample(const QString&, int)
{
    return {};
}
#endif

} // namespace traceloom::test
