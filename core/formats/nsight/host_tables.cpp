#include "core/formats/nsight/host_tables.h"

namespace traceloom::nsight {
namespace {

constexpr const char* apiTable = "CUPTI_ACTIVITY_KIND_RUNTIME";

// Such as "_v7000".
std::string_view withoutVersion(std::string_view name)
{
    const std::size_t at = name.rfind("_v");
    return at != std::string_view::npos && name.size() >= at + 6 && parseInteger(name.substr(at + 2))
               ? name.substr(0, at)
               : name;
}

class HostReader {
public:
    explicit HostReader(ExportRows& rows) : m_rows(rows), m_database(rows.database), m_args(rows.args) {}

    std::set<std::int64_t> read() &&
    {
        m_database.forEachRow("PROCESSES", {"pid", "name"}, [&](const SqlRow& row) {
            m_rows.tracks.nameProcess(std::to_string(row[0]), std::string(row.text(1)));
        });
        m_database.forEachRow("ThreadNames", {"globalTid", "nameId"},
                              [&](const SqlRow& row) { nameThread(row[0], m_rows.stringOf(row[1])); });
        readApiCalls();
        m_database.forEachRow("NVTX_EVENTS", {"start", "end", "globalTid", "eventType", "text", "textId"},
                              [&](const SqlRow& row) { addAnnotation(row); });
        readCalls("OSRT_API", "nameId", "os");
        for (const char* table :
             {"MPI_P2P_EVENTS", "MPI_COLLECTIVES_EVENTS", "MPI_START_WAIT_EVENTS", "MPI_OTHER_EVENTS"})
            readCalls(table, "textId", "mpi");
        return std::move(m_mpiProcesses);
    }

private:
    std::string_view textOf(StringId name) const { return m_rows.out.strings()[name]; }

    TrackId threadTrack(std::int64_t globalId)
    {
        const auto [entry, isNew] = m_threads.try_emplace(globalId);
        if (isNew)
            entry->second =
                m_rows.tracks.trackFor(std::to_string(processIn(globalId)), std::to_string(globalId & idPartMask));
        return entry->second;
    }

    void nameThread(std::int64_t globalId, StringId name)
    {
        const TrackId track = threadTrack(globalId);
        m_rows.out.tracks()[track].name =
            std::string(textOf(name)) + (name != 0 ? " " + std::to_string(globalId & idPartMask) : "");
    }

    // Old exports list a call twice, nested: with its version and without.
    std::set<std::pair<std::int64_t, StringId>> callsListedTwice()
    {
        std::unordered_map<std::int64_t, StringId> plainNames;
        for (const auto& [id, name] : m_rows.strings()) {
            if (const auto plain = m_rows.out.strings().find(withoutVersion(textOf(name))); plain && plain != name)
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

    TypeId typeOfApiCall(StringId name)
    {
        const auto [entry, isNew] = m_apiTypes.try_emplace(name);
        if (isNew)
            entry->second = m_rows.typeOf(m_args.intern(withoutVersion(textOf(name))), "cuda_runtime", Role::ApiCall);
        return entry->second;
    }

    void readApiCalls()
    {
        const std::set<std::pair<std::int64_t, StringId>> twice = callsListedTwice();
        m_database.forEachRow(
            apiTable, {"start", "end", "globalTid", "nameId", "correlationId"}, [&](const SqlRow& row) {
                const StringId name = m_rows.stringOf(row[3]);
                const std::int64_t correlation = correlationOf(row[2], row[4]);
                if (twice.contains({correlation, name})) {
                    m_rows.file.omissions.passOver("API call", "listed twice");
                    return;
                }
                m_args.addInteger(m_rows.correlationKey, row[4]);
                if (const SliceId added = m_rows.addSlice(row, threadTrack(row[2]), typeOfApiCall(name));
                    added != noSlice)
                    m_rows.out.addCorrelation(added, correlation);
            });
    }

    void noteMpiCall(std::int64_t globalId, StringId name)
    {
        if (textOf(name).starts_with("MPI_"))
            m_mpiProcesses.insert(processIn(globalId));
    }

    void addAnnotation(const SqlRow& row)
    {
        constexpr std::int64_t mark = 34, threadName = 39, nested = 59, async = 60, domain = 75;
        const StringId name = row.has(4) ? m_args.intern(row.text(4)) : m_rows.stringOf(row[5]);
        const std::int64_t kind = row[3];
        noteMpiCall(row[2], name);
        if (kind == threadName) {
            nameThread(row[2], name);
        } else if (kind == mark || kind == nested || kind == async) {
            const TrackId track = kind == async ? m_rows.tracks.addLooseTrack(std::to_string(processIn(row[2])),
                                                                              "NVTX ranges", "NVTX ranges")
                                                : threadTrack(row[2]);
            m_rows.addSlice(row, track, m_rows.typeOf(name, "nvtx", kind == mark ? Role::Instant : Role::Annotation));
        } else if (kind != domain) {
            m_rows.file.omissions.passOver("NVTX event", "of a type that makes no slice");
        }
    }

    void readCalls(const char* table, const char* nameColumn, const char* category)
    {
        constexpr std::array args{"size", "tag", "remoteRank", "rootRank"};
        m_database.forEachRow(table, {"start", "end", "globalTid", nameColumn, args[0], args[1], args[2], args[3]},
                              [&](const SqlRow& row) {
                                  for (int i = 0; i < std::ssize(args); ++i) {
                                      if (row.has(4 + i))
                                          m_args.addInteger(args[std::size_t(i)], row[4 + i]);
                                  }
                                  const StringId name = m_rows.stringOf(row[3]);
                                  noteMpiCall(row[2], name);
                                  m_rows.addSlice(row, threadTrack(row[2]),
                                                  m_rows.typeOf(name, category, Role::OtherHost));
                              });
    }

    ExportRows& m_rows;
    Database& m_database;
    ArgWriter& m_args;
    std::unordered_map<std::int64_t, TrackId> m_threads;
    std::unordered_map<StringId, TypeId> m_apiTypes;
    std::set<std::int64_t> m_mpiProcesses;
};

} // namespace

std::set<std::int64_t> readHostTables(ExportRows& rows)
{
    return HostReader(rows).read();
}

} // namespace traceloom::nsight
