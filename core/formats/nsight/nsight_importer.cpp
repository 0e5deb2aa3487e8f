#include "core/formats/events/phase_events.h"
#include "core/formats/importer.h"
#include "core/formats/nsight/database.h"

namespace traceloom {
namespace {

constexpr std::int64_t idPartMask = 0xFFFFFF;
constexpr const char* apiTable = "CUPTI_ACTIVITY_KIND_RUNTIME";

std::int64_t processIn(std::int64_t globalId)
{
    return globalId >> 24 & idPartMask;
}

// Such as "_v7000".
std::string_view withoutVersion(std::string_view name)
{
    const std::size_t at = name.rfind("_v");
    return at != std::string_view::npos && name.size() >= at + 6 && parseInteger(name.substr(at + 2))
               ? name.substr(0, at)
               : name;
}

class NsightReader {
public:
    NsightReader(Database& database, ImportOutput& out)
        : m_database(database), m_out(out), m_all(out.addRank()), m_table(m_all), m_args(m_all)
    {
    }

    void read()
    {
        m_database.forEachRow("StringIds", {"id", "value"},
                              [&](const SqlRow& row) { m_strings[row[0]] = m_args.intern(row.text(1)); });
        readInfo();
        readApiCalls();
        readKernels();
        readCopies();
        readWaits();
        readAnnotations();
        readHostCalls("OSRT_API", "nameId", "os");
        for (const char* table :
             {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"})
            readHostCalls(table, "textId", "mpi");
        if (m_all.sliceCount() == 0)
            throw ReadError("it has no table of CUDA, NVTX, OS or MPI events with rows. Record with “nsys profile "
                            "--trace=cuda,nvtx,mpi”");
        extendUnfinished(m_all, m_unfinished, m_latest, m_out.diagnostics);
        m_table.finish();
        divideIntoRanks();
        m_database.countUnreadEvents();
    }

private:
    StringId stringOf(std::int64_t id) const
    {
        const auto found = m_strings.find(id);
        return found != m_strings.end() ? found->second : 0;
    }

    TrackId threadTrack(std::int64_t globalId)
    {
        const auto [entry, isNew] = m_threads.try_emplace(globalId);
        if (isNew)
            entry->second =
                m_table.trackFor(std::to_string(processIn(globalId)), std::to_string(globalId & idPartMask));
        return entry->second;
    }

    TrackId streamTrack(std::int64_t process, std::int64_t device, std::optional<std::int64_t> stream)
    {
        const auto [entry, isNew] = m_streams.try_emplace({process, device, stream.value_or(-1)});
        if (isNew) {
            entry->second = m_all.addTrack(std::to_string(device), std::to_string(stream.value_or(-1)));
            m_all.tracks().back().name =
                "GPU " + std::to_string(device) + (stream ? " · stream " + std::to_string(*stream) : " · waits");
            m_all.tracks().back().isTitled = true;
            m_processOfStream[entry->second] = process;
        }
        return entry->second;
    }

    TypeId typeOf(StringId name, const char* category, Role role)
    {
        const auto [entry, isNew] = m_types.try_emplace(std::uint64_t(name) << 8 | std::uint64_t(role));
        if (isNew) {
            SliceType type{name, name, m_args.intern(category), role};
            if (role == Role::ApiCall)
                type.name = type.frame = m_args.intern(withoutVersion(m_all.strings()[name]));
            entry->second = m_all.addType(type);
        }
        return entry->second;
    }

    // The row begins with its start and its end. Takes the args that were added.
    SliceId addSlice(const SqlRow& row, TrackId track, TypeId type)
    {
        const ArgsRef args = m_args.take();
        const Nanos start = row[0];
        const Nanos end = row.has(1) ? row[1] : start;
        if (!row.has(0) || start < -maxTime / 4 || start > maxTime / 4 || end < start || end > start + maxDuration) {
            m_out.omissions.drop("invalid-time", "with a missing or impossible start or end");
            return noSlice;
        }
        m_latest = std::max(m_latest, end);
        const SliceId added = m_all.addSlice(track, type, start, end - start, args);
        if (!row.has(1) && m_all.draft().role(added) != Role::Instant)
            m_unfinished.push_back(added);
        return added;
    }

    static std::int64_t correlationOf(std::int64_t globalId, std::int64_t id)
    {
        return processIn(globalId) << 32 | (id & 0xFFFFFFFF);
    }

    // The row goes on with the process, the device, the stream and the correlation.
    void addOnDevice(const SqlRow& row, StringId name, const char* category, Role role)
    {
        const std::int64_t process = processIn(row[2]);
        if (role == Role::Work) {
            std::int64_t& lowest = m_lowestDevice.try_emplace(process, row[3]).first->second;
            lowest = std::min(lowest, row[3]);
        }
        m_args.addInteger(m_correlationKey, row[5]);
        const SliceId added =
            addSlice(row, streamTrack(process, row[3], role == Role::Work ? std::optional(row[4]) : std::nullopt),
                     typeOf(name, category, role));
        if (added != noSlice && row[5] != 0)
            m_all.addCorrelation(added, correlationOf(row[2], row[5]));
    }

    void readInfo()
    {
        RankInfo& info = m_all.info();
        info.producer = "Nsight Systems";
        m_database.forEachRow("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const SqlRow& row) {
            info.baseTime = std::clamp<Nanos>(row[0], 0, maxTime / 4 * 3);
        });
        m_database.forEachRow("TARGET_INFO_GPU", {"name"},
                              [&](const SqlRow& row) { info.device = validUtf8(row.text(0)); });
        m_database.forEachRow("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, [&](const SqlRow& row) {
            info.host = row.text(0) == "Hostname" ? validUtf8(row.text(1)) : info.host;
        });
        m_database.forEachRow("PROCESSES", {"pid", "name"}, [&](const SqlRow& row) {
            m_table.nameProcess(std::to_string(row[0]), std::string(row.text(1)));
        });
        m_database.forEachRow("ThreadNames", {"globalTid", "nameId"},
                              [&](const SqlRow& row) { nameThread(row[0], stringOf(row[1])); });
    }

    void nameThread(std::int64_t globalId, StringId name)
    {
        const TrackId track = threadTrack(globalId);
        m_all.tracks()[track].name =
            std::string(m_all.strings()[name]) + (name != 0 ? " " + std::to_string(globalId & idPartMask) : "");
    }

    void readKernels()
    {
        const std::array keys{m_args.intern("grid"), m_args.intern("block"), m_args.intern("registers per thread"),
                              m_args.intern("graph node")};
        std::map<std::array<std::int64_t, 3>, StringId> sizes;
        const auto sizeAt = [&](const SqlRow& row, int first) {
            const auto [entry, isNew] = sizes.try_emplace({row[first], row[first + 1], row[first + 2]});
            const auto& [x, y, z] = entry->first;
            return entry->second = isNew ? m_args.intern("[" + std::to_string(x) + ", " + std::to_string(y) + ", " +
                                                         std::to_string(z) + "]")
                                         : entry->second;
        };
        m_database.forEachRow("CUPTI_ACTIVITY_KIND_KERNEL",
                              {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "demangledName",
                               "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ", "registersPerThread",
                               "graphNodeId"},
                              [&](const SqlRow& row) {
                                  m_args.addText(keys[0], sizeAt(row, 7));
                                  m_args.addText(keys[1], sizeAt(row, 10));
                                  m_args.addInteger(keys[2], row[13]);
                                  if (row[14] != 0)
                                      m_args.addInteger(keys[3], row[14]);
                                  addOnDevice(row, stringOf(row[6]), "kernel", Role::Work);
                              });
    }

    void readCopies()
    {
        constexpr std::array kinds{"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                   "DtoA",    "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
        for (const bool isCopy : {true, false}) {
            m_database.forEachRow(
                isCopy ? "CUPTI_ACTIVITY_KIND_MEMCPY" : "CUPTI_ACTIVITY_KIND_MEMSET",
                {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "bytes", "copyKind"},
                [&](const SqlRow& row) {
                    m_args.addInteger("bytes", row[6]);
                    const char* kind = kinds[std::size_t(row[7]) < kinds.size() ? std::size_t(row[7]) : 0];
                    addOnDevice(row, m_args.intern(isCopy ? std::string("Memcpy ") + kind : "Memset"),
                                isCopy ? "gpu_memcpy" : "gpu_memset", Role::Work);
                });
        }
    }

    void readWaits()
    {
        constexpr std::array names{"Sync", "Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"};
        m_database.forEachRow(
            "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
            {"start", "end", "globalPid", "deviceId", "streamId", "correlationId", "syncType"}, [&](const SqlRow& row) {
                m_args.addText("stream", std::to_string(row[4]));
                addOnDevice(row, m_args.intern(names[std::size_t(row[6]) < names.size() ? std::size_t(row[6]) : 0]),
                            "cuda_sync", Role::DeviceMarker);
            });
    }

    // Old exports list a call twice, nested: with its version and without.
    std::set<std::pair<std::int64_t, StringId>> callsListedTwice()
    {
        std::unordered_map<std::int64_t, StringId> plainNames;
        for (const auto& [id, name] : m_strings) {
            if (const auto plain = m_all.strings().find(withoutVersion(m_all.strings()[name])); plain && plain != name)
                plainNames[id] = *plain;
        }
        std::set<std::pair<std::int64_t, StringId>> calls;
        m_database.forEachRow(plainNames.empty() ? "" : apiTable, {"globalTid", "nameId", "correlationId"},
                              [&](const SqlRow& row) {
                                  if (const auto plain = plainNames.find(row[1]); plain != plainNames.end())
                                      calls.emplace(correlationOf(row[0], row[2]), plain->second);
                              });
        return calls;
    }

    void readApiCalls()
    {
        const std::set<std::pair<std::int64_t, StringId>> twice = callsListedTwice();
        m_database.forEachRow(
            apiTable, {"start", "end", "globalTid", "nameId", "correlationId"}, [&](const SqlRow& row) {
                const StringId name = stringOf(row[3]);
                const std::int64_t correlation = correlationOf(row[2], row[4]);
                if (twice.contains({correlation, name})) {
                    m_out.omissions.passOver("API call", "for being listed twice");
                    return;
                }
                m_args.addInteger(m_correlationKey, row[4]);
                if (const SliceId added =
                        addSlice(row, threadTrack(row[2]), typeOf(name, "cuda_runtime", Role::ApiCall));
                    added != noSlice)
                    m_all.addCorrelation(added, correlation);
            });
    }

    void noteMpiCall(std::int64_t globalId, StringId name)
    {
        if (m_all.strings()[name].starts_with("MPI_"))
            m_mpiProcesses.insert(processIn(globalId));
    }

    void readAnnotations()
    {
        constexpr std::int64_t mark = 34, threadName = 39, nested = 59, async = 60, domain = 75;
        m_database.forEachRow("NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"},
                              [&](const SqlRow& row) {
                                  const StringId name = row.has(4) ? m_args.intern(row.text(4)) : stringOf(row[5]);
                                  const std::int64_t kind = row[3];
                                  noteMpiCall(row[2], name);
                                  if (kind == threadName)
                                      nameThread(row[2], name);
                                  else if (kind == mark || kind == nested || kind == async)
                                      addSlice(row,
                                               kind == async ? m_table.addLooseTrack(std::to_string(processIn(row[2])),
                                                                                     "NVTX ranges", "NVTX ranges")
                                                             : threadTrack(row[2]),
                                               typeOf(name, "nvtx", kind == mark ? Role::Instant : Role::Annotation));
                                  else if (kind != domain)
                                      m_out.omissions.passOver("NVTX event", "of a type that makes no slice");
                              });
    }

    void readHostCalls(const char* table, const char* nameColumn, const char* category)
    {
        constexpr std::array args{"size", "tag", "remoteRank", "rootRank"};
        m_database.forEachRow(table, {"start", "end", "globalTid", nameColumn, args[0], args[1], args[2], args[3]},
                              [&](const SqlRow& row) {
                                  for (int i = 0; i < std::ssize(args); ++i) {
                                      if (row.has(4 + i))
                                          m_args.addInteger(args[std::size_t(i)], row[4 + i]);
                                  }
                                  noteMpiCall(row[2], stringOf(row[3]));
                                  addSlice(row, threadTrack(row[2]),
                                           typeOf(stringOf(row[3]), category, Role::OtherHost));
                              });
    }

    void divideIntoRanks()
    {
        std::map<std::int64_t, std::optional<int>> declared;
        m_database.forEachRow("MPI_RANKS", {"globalTid", "rank"}, [&](const SqlRow& row) {
            declared[processIn(row[0])] =
                row.has(1) && row[1] >= 0 && row[1] < 1'000'000'000 ? std::optional(int(row[1])) : std::nullopt;
        });
        std::set<std::pair<std::int64_t, std::int64_t>> ordered; // device and process
        for (const auto& [process, device] : m_lowestDevice)
            ordered.emplace(device, process);
        for (const std::int64_t process : m_lowestDevice.empty() ? m_mpiProcesses : std::set<std::int64_t>())
            ordered.emplace(0, process);
        if (ordered.size() < 2) {
            m_all.info().declaredRank = ordered.empty() ? std::nullopt : declared[ordered.begin()->second];
            return;
        }
        std::map<std::string, RankBuilder*> ranks;
        for (const auto& [device, process] : ordered) {
            RankBuilder& rank = *(ranks[std::to_string(process)] = &m_out.addRank());
            rank.info() = m_all.info();
            rank.info().declaredRank = declared[process];
            rank.info().isNumberedByOrder = true;
        }
        RankBuilder& first = m_out.ranks()[1];
        std::vector<RankBuilder*> builderOfTrack;
        for (TrackId track = 0; track < m_all.tracks().size(); ++track) {
            const std::string process = m_processOfStream.contains(track) ? std::to_string(m_processOfStream[track])
                                                                          : m_all.tracks()[track].process;
            builderOfTrack.push_back(ranks.try_emplace(process, &first).first->second);
        }
        std::move(m_all).splitInto(builderOfTrack, first);
        m_out.ranks().pop_front();
    }

    Database& m_database;
    ImportOutput& m_out;
    RankBuilder& m_all;
    TrackTable m_table;
    ArgWriter m_args;
    StringId m_correlationKey = m_args.intern("correlation");
    std::unordered_map<std::int64_t, StringId> m_strings;
    std::unordered_map<std::int64_t, TrackId> m_threads;
    std::map<std::array<std::int64_t, 3>, TrackId> m_streams;
    std::map<TrackId, std::int64_t> m_processOfStream;
    std::unordered_map<std::uint64_t, TypeId> m_types;
    std::map<std::int64_t, std::int64_t> m_lowestDevice; // by process
    std::set<std::int64_t> m_mpiProcesses;
    std::vector<SliceId> m_unfinished;
    Nanos m_latest = -maxTime;
};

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
    NsightReader(database, out).read();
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
                        " beside it is what opens here");
    throw ReadError("only Nsight Systems reads its own reports. Run “" + command + "”, and open the result");
}

} // namespace

// The SQLite export of Nsight Systems, with a rank for each process that uses a GPU or MPI.
Importer nsightImporter()
{
    return {.sniff = sniffNsight, .read = readNsight, .refuse = refuseNsightReport};
}

} // namespace traceloom
