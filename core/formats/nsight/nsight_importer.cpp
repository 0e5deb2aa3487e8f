#include "core/formats/importer.h"
#include "core/formats/nsight/gpu_waits.h"
#include "core/formats/nsight/gpu_work.h"
#include "core/formats/nsight/host_tables.h"

namespace traceloom {
namespace {

void readNsightInfo(Database& database, RankInfo& info)
{
    info.producer = "Nsight Systems";
    database.forEachRow("TARGET_INFO_GPU", {"name"}, [&](const SqlRow& row) { info.device = validUtf8(row.text(0)); });
    database.forEachRow("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](const SqlRow& row) {
        info.host = row.text(0) == "Hostname" ? validUtf8(row.text(1)) : info.host;
    });
}

void divideIntoRanks(nsight::ExportRows& rows, const nsight::GpuTracks& gpus,
                     const std::set<std::int64_t>& mpiProcesses)
{
    std::map<std::int64_t, std::optional<int>> declared;
    rows.database.forEachRow("MPI_RANKS", {"globalTid", "rank"}, [&](const SqlRow& row) {
        declared[nsight::processIn(row[0])] =
            row.has(1) && row[1] >= 0 && row[1] < 1'000'000'000 ? std::optional(int(row[1])) : std::nullopt;
    });
    std::set<std::pair<std::int64_t, std::int64_t>> ordered; // the lowest device, and the process
    for (const auto& [process, devices] : gpus.devices())
        ordered.emplace(*devices.begin(), process);
    for (const std::int64_t process : ordered.empty() ? mpiProcesses : std::set<std::int64_t>())
        ordered.emplace(0, process);
    RankBuilder& all = rows.out;
    if (ordered.size() < 2) {
        all.info().declaredRank = ordered.empty() ? std::nullopt : declared[ordered.begin()->second];
        return;
    }
    std::map<std::string, RankBuilder*> ranks;
    for (const auto& [device, process] : ordered) {
        RankBuilder& rank = *(ranks[std::to_string(process)] = &rows.file.addRank());
        rank.info() = all.info();
        rank.info().declaredRank = declared[process];
        rank.info().isNumberedByOrder = true;
    }
    RankBuilder& first = rows.file.ranks()[1];
    std::vector<RankBuilder*> builderOfTrack;
    for (TrackId track = 0; track < all.tracks().size(); ++track) {
        const std::optional<std::int64_t> owner = gpus.processOf(track);
        const std::string process = owner ? std::to_string(*owner) : all.tracks()[track].process;
        builderOfTrack.push_back(ranks.try_emplace(process, &first).first->second);
    }
    std::move(all).splitInto(builderOfTrack, first);
    rows.file.ranks().pop_front();
}

Confidence sniffNsight(std::string_view firstBytes)
{
    return firstBytes.starts_with(sqliteMagic) ? Confidence::Certain : Confidence::No;
}

void readNsight(InputWindow& input, const ImportLimits&, ImportOutput& out)
{
    Database database(input, out);
    if (!database.has("StringIds")) {
        if (database.has("CUPTI_ACTIVITY_KIND_KERNEL") || database.has("NVTX_EVENTS") || !out.diagnostics.empty())
            throw ReadError("it lacks the table StringIds, which holds the names");
        throw NotATrace("it is an SQLite database without the table StringIds of Nsight Systems");
    }
    nsight::ExportRows rows(database, out);
    readNsightInfo(database, rows.out.info());
    const std::set<std::int64_t> mpiProcesses = nsight::readHostTables(rows);
    nsight::GpuTracks gpus(rows);
    nsight::readGpuWork(rows, gpus);
    nsight::readGpuWaits(rows, gpus);
    if (rows.out.sliceCount() == 0)
        throw ReadError("it has no table of CUDA, NVTX, OS or MPI events with rows. Record with “nsys profile "
                        "--trace=cuda,nvtx,mpi”");
    rows.finish();
    divideIntoRanks(rows, gpus, mpiProcesses);
    database.countUnreadEvents();
}

// Its own format is closed, so this gives the command that exports it.
void refuseNsightReport(const std::string& file, std::string_view firstBytes)
{
    std::filesystem::path path = pathFromText(file);
    if (!file.ends_with(".nsys-rep") && !file.ends_with(".qdrep") &&
        !firstBytes.starts_with("NVIDIA Tegra Profiler Report"))
        return;
    const std::string command = "nsys export --type sqlite " + pathText(path.filename());
    if (std::error_code error; std::filesystem::exists(path.replace_extension(".sqlite"), error))
        throw NotATrace("only Nsight Systems reads its own reports; the export " + pathText(path.filename()) +
                        " next to it is opened instead");
    throw ReadError("only Nsight Systems reads its own reports. Run “" + command + "”, and open the result");
}

void refuseBesideExport(const std::string& file, std::string_view firstBytes)
{
    refuseWriteAheadLog(file, firstBytes);
    refuseNsightReport(file, firstBytes);
}

} // namespace

// The SQLite export of Nsight Systems, with a rank for each process that uses a GPU or MPI.
Importer nsightImporter()
{
    return {.sniff = sniffNsight, .read = readNsight, .refuse = refuseBesideExport};
}

} // namespace traceloom
