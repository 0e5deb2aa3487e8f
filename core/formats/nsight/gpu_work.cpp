#include "core/formats/nsight/gpu_work.h"

#include "core/base/format.h"

#include <limits>

namespace traceloom::nsight {
namespace {

constexpr const char* graphTable = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";

// Every table of work is asked for these columns first.
enum WorkColumn : std::uint8_t { Start, End, Process, Device, Context, Stream, Correlation, FirstOwn };

GpuPlace placeIn(const SqlRow& row)
{
    return {processIn(row[Process]), row[Device], row[Context], row[Stream]};
}

class WorkReader {
public:
    WorkReader(ExportRows& rows, GpuTracks& tracks) : m_rows(rows), m_args(rows.args), m_tracks(tracks) {}

    void read()
    {
        m_rows.database.forEachRow(graphTable, {"globalPid", "correlationId"}, [&](const SqlRow& row) {
            if (row[1] != 0)
                m_graphHasNodes[correlationOf(row[0], row[1])] = false;
        });
        readKernels();
        readCopies();
        readGraphs();
    }

private:
    void forEachRow(const char* table, std::initializer_list<const char*> ownColumns, const Database::Visit& visit)
    {
        std::vector columns{"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId"};
        columns.insert(columns.end(), ownColumns);
        m_rows.database.forEachRow(table, columns, visit);
    }

    SliceId addWork(const SqlRow& row, const GpuPlace& place, StringId name, const char* category)
    {
        m_args.addInteger(m_rows.correlationKey, row[Correlation]);
        const SliceId added = m_rows.addSlice(row, m_tracks.forWork(place), m_rows.typeOf(name, category, Role::Work));
        if (added != noSlice && row[Correlation] != 0)
            m_rows.out.addCorrelation(added, correlationOf(row[Process], row[Correlation]));
        return added;
    }

    // The nodes of a graph have the correlation of its launch.
    void addSingleWork(const SqlRow& row, StringId name, const char* category)
    {
        addWork(row, placeIn(row), name, category);
        if (const auto graph = m_graphHasNodes.find(correlationOf(row[Process], row[Correlation]));
            graph != m_graphHasNodes.end())
            graph->second = true;
    }

    StringId sizeAt(const SqlRow& row, int first)
    {
        const auto [entry, isNew] = m_sizes.try_emplace({row[first], row[first + 1], row[first + 2]});
        const auto& [x, y, z] = entry->first;
        if (isNew)
            entry->second =
                m_args.intern("[" + std::to_string(x) + ", " + std::to_string(y) + ", " + std::to_string(z) + "]");
        return entry->second;
    }

    void readKernels()
    {
        constexpr int name = FirstOwn, grid = name + 1, block = grid + 3, registers = block + 3, node = registers + 1;
        const std::array keys{m_args.intern("grid"), m_args.intern("block"), m_args.intern("registers per thread"),
                              m_args.intern("graph node")};
        forEachRow("CUPTI_ACTIVITY_KIND_KERNEL",
                   {"demangledName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ", "registersPerThread",
                    "graphNodeId"},
                   [&](const SqlRow& row) {
                       m_args.addText(keys[0], sizeAt(row, grid));
                       m_args.addText(keys[1], sizeAt(row, block));
                       m_args.addInteger(keys[2], row[registers]);
                       if (row[node] != 0)
                           m_args.addInteger(keys[3], row[node]);
                       addSingleWork(row, m_rows.stringOf(row[name]), "kernel");
                   });
    }

    void readCopies()
    {
        constexpr std::array kinds{"Unknown", "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                   "DtoA",    "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
        forEachRow("CUPTI_ACTIVITY_KIND_MEMCPY", {"bytes", "copyKind"}, [&](const SqlRow& row) {
            const auto kind = std::size_t(row[FirstOwn + 1]);
            m_args.addInteger("bytes", row[FirstOwn]);
            addSingleWork(row, m_args.intern(std::string("Memcpy ") + kinds[kind < kinds.size() ? kind : 0]),
                          "gpu_memcpy");
        });
        forEachRow("CUPTI_ACTIVITY_KIND_MEMSET", {"bytes"}, [&](const SqlRow& row) {
            m_args.addInteger("bytes", row[FirstOwn]);
            addSingleWork(row, m_args.intern("Memset"), "gpu_memset");
        });
    }

    bool addGraph(const SqlRow& row)
    {
        Omissions& omissions = m_rows.file.omissions;
        if (const auto graph = m_graphHasNodes.find(correlationOf(row[Process], row[Correlation]));
            graph != m_graphHasNodes.end() && graph->second) {
            omissions.passOver("row", "of a whole graph, whose nodes are recorded too");
            return false;
        }
        if (row[Start] == 0 && row[End] == 0) {
            omissions.drop("untimed-events", "of a graph that CUPTI could not time");
            return false;
        }
        // CUPTI names no device or context for a graph whose first node runs on the host.
        GpuPlace place = placeIn(row);
        if (place.device >= std::numeric_limits<std::int32_t>::max()) {
            const std::optional<std::int64_t> device = m_tracks.busyDeviceOf(place);
            if (!device) {
                omissions.drop("unknown-metadata", "of a graph whose GPU is not known");
                return false;
            }
            place = {place.process, *device, 0, place.stream};
        }
        const std::string name = "CUDA graph" + (row.has(FirstOwn) ? " " + std::to_string(row[FirstOwn]) : "");
        return addWork(row, place, m_args.intern(name), "cuda_graph") != noSlice;
    }

    void readGraphs()
    {
        std::int64_t count = 0;
        forEachRow(graphTable, {"graphId"}, [&](const SqlRow& row) { count += addGraph(row) ? 1 : 0; });
        if (count > 0)
            m_rows.file.diagnostics.push_back(
                {Severity::Info, "whole-graphs",
                 "Found " + counted(count, "run") +
                     " of a CUDA graph recorded without its nodes. Each counts as one block of computation, including "
                     "any communication, memcpys and gaps within it. To see those, record with "
                     "“--cuda-graph-trace=node”.",
                 count});
    }

    ExportRows& m_rows;
    ArgWriter& m_args;
    GpuTracks& m_tracks;
    std::map<std::array<std::int64_t, 3>, StringId> m_sizes;
    std::unordered_map<std::int64_t, bool> m_graphHasNodes; // by the correlation of its launch
};

} // namespace

void readGpuWork(ExportRows& rows, GpuTracks& tracks)
{
    WorkReader(rows, tracks).read();
}

} // namespace traceloom::nsight
