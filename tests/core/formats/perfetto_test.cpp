#include "core/analysis/registry.h"
#include "tests/support/proto.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class PerfettoTest : public QObject {
    Q_OBJECT

    static std::string packet(Proto content) { return Proto().part(1, content.number(10, 1)).bytes(); }
    static std::string descriptor(const Proto& track) { return packet(Proto().part(60, track)); }
    static std::string thread(int uuid, int process, int id, const char* name)
    {
        return descriptor(Proto().number(1, uuid).part(4, Proto().number(1, process).number(2, id).text(5, name)));
    }
    static Proto child(int uuid, int parent, const char* name)
    {
        return Proto().number(1, uuid).number(5, parent).text(2, name);
    }
    static std::string begin(int track, Nanos time, Proto event)
    {
        return packet(Proto().number(8, time).part(11, event.number(9, 1).number(11, track)));
    }
    static std::string end(int track, Nanos time)
    {
        return packet(Proto().number(8, time).part(11, Proto().number(9, 2).number(11, track)));
    }
    static std::string slice(int track, Nanos start)
    {
        return begin(track, start, Proto().text(23, "work")) + end(track, start + 100);
    }
    static std::string titlesOf(const std::string& bytes)
    {
        std::string titles;
        const ImportedTrace trace = importText(bytes);
        for (const Track& track : trace.rank->tracks)
            titles += track.title + "|";
        return titles;
    }
    static std::string pyTorchExport();

private slots:
    void childrenFollowTheirParent();
    void aParentSaysHowItsChildrenAreOrdered();
    void pyTorchsExportMeansWhatItsJsonDoes();
};

TRACELOOM_TEST(PerfettoTest)

void PerfettoTest::childrenFollowTheirParent()
{
    std::string bytes = thread(1, 5, 10, "main") + thread(2, 5, 11, "io") +
                        descriptor(child(3, 1, "net").number(12, 2)) + descriptor(child(4, 3, "socket")) +
                        descriptor(child(5, 1, "ui").number(12, 1)) + descriptor(child(6, 2, "")) +
                        descriptor(child(7, 1, "net").number(12, 2));
    for (int track = 7; track > 0; --track)
        bytes += slice(track, 1000);
    QCOMPARE(titlesOf(bytes), "main|main › ui|main › net|main › net (2)|main › net › socket|io|io › work|");
}

void PerfettoTest::aParentSaysHowItsChildrenAreOrdered()
{
    const std::string children =
        descriptor(child(2, 1, "a").number(12, 3)) + descriptor(child(3, 1, "b").number(12, 1)) +
        descriptor(child(4, 1, "c").number(12, 2)) + slice(2, 2000) + slice(3, 3000) + slice(4, 1000);
    const auto orderedBy = [&](int ordering) {
        return titlesOf(descriptor(child(1, 0, "p").number(11, ordering)) + children);
    };
    QCOMPARE(orderedBy(1), "p › a|p › b|p › c|");
    QCOMPARE(orderedBy(2), "p › c|p › a|p › b|");
    QCOMPARE(orderedBy(3), "p › b|p › c|p › a|");
}

// Laid out as PyTorch does: each kind of slice has all its begins before all its ends.
std::string PerfettoTest::pyTorchExport()
{
    Proto interned;
    int id = 0;
    for (const char* stage : {"Kernel", "Memcpy", "Memset", "Annotation", "EventRecord"})
        interned.part(24, namedEntry(++id, stage));
    interned.part(24, namedEntry(100, "[07] stream 7"));
    id = 0;
    for (const char* category : {"user_annotation", "cpu_op", "cuda_runtime"})
        interned.part(1, namedEntry(++id, category));
    const auto named = [](int category, const char* name) { return Proto().number(3, category).text(23, name); };
    const auto integer = [](const char* key, int value) { return Proto().text(10, key).number(4, value); };
    const auto stage = [](int event, int kind, const char* name, Nanos start, Nanos duration, const char* correlation) {
        Proto own = Proto().number(1, event).number(2, duration).number(11, 1).number(13, 100).number(14, kind);
        own.part(6, Proto().text(1, "correlation").text(2, correlation));
        return packet(Proto().number(8, start).part(
            53, kind == 2 ? own.part(6, Proto().text(1, "bytes").text(2, "8000")) : own.text(17, name)));
    };
    const Proto shapes = Proto()
                             .text(10, "Input Dims")
                             .part(12, Proto().part(12, Proto().number(4, 2)).part(12, Proto().number(4, 3)))
                             .part(12, Proto());
    return thread(1, 100, 100, "thread 100") + thread(2, 1, 7, "stream 7") +
           packet(Proto().number(13, 1).part(12, interned)) + begin(1, 1000, named(2, "aten::mm").part(4, shapes)) +
           begin(1, 1000, named(1, "ProfilerStep#3")) + begin(1, 5000, named(2, "aten::add")) + end(1, 5000) +
           end(1, 90'000) + end(1, 7000) +
           begin(1, 2000,
                 named(3, "cudaGraphLaunch").part(4, integer("correlation", 11)).part(3000, Proto().number(1, 1))) +
           begin(1, 8000, named(3, "cudaStreamSynchronize").part(4, integer("correlation", 12))) + end(1, 3000) +
           end(1, 60'000) +
           begin(2, 8500,
                 Proto()
                     .text(23, "Stream Sync")
                     .part(4, integer("stream", 7))
                     .part(4, integer("correlation", 12))
                     .part(4, integer("device", 1))
                     .part(4, Proto().text(10, "cuda_sync_kind").text(6, "Stream Sync"))) +
           end(2, 59'000) + stage(1, 1, "gemm", 10'000, 20'000, "11") + stage(2, 1, "relu", 31'000, 9000, "11") +
           stage(3, 2, "", 41'000, 4000, "11") + stage(4, 4, "forward", 9999, 30'002, "0") +
           stage(5, 5, "EventRecord", 46'000, 1000, "11");
}

void PerfettoTest::pyTorchsExportMeansWhatItsJsonDoes()
{
    const Folder exported;
    exported.write("rank0.pftrace", gzipped(pyTorchExport()));
    const JobPtr job = exported.load();
    const JobPtr json = jobOf(
        {Trace()
             .step(3, 1000, 89'000)
             .op("aten::mm", 1000, 4000, "\"Input Dims\": [[2, 3], []]")
             .op("aten::add", 5000, 2000)
             .host("cuda_runtime", "cudaGraphLaunch", 2000, 1000, "\"correlation\": 11")
             .host("cuda_runtime", "cudaStreamSynchronize", 8000, 52'000, "\"correlation\": 12")
             .slice("cuda_sync", "Stream Sync", 1, 7, 8500, 50'500, "\"correlation\": 12, \"stream\": 7")
             .slice("kernel", "gemm", 1, 7, 10'000, 20'000, "\"correlation\": 11")
             .slice("kernel", "relu", 1, 7, 31'000, 9000, "\"correlation\": 11")
             .slice("gpu_memcpy", "Memcpy", 1, 7, 41'000, 4000, "\"correlation\": 11, \"memory bandwidth (GB/s)\": 2")
             .slice("gpu_user_annotation", "forward", 1, 7, 9999, 30'002)});
    QCOMPARE(codesOf(job->diagnostics), "");
    for (const char* name : {"temporal_breakdown", "kernel_stats", "step_times", "critical_path_bound_by"})
        QCOMPARE(rowsOf(runAnalysis(name, *job)), rowsOf(runAnalysis(name, *json)));
    const Rank& rank = *job->ranks.at(0).data;
    QCOMPARE(rank.tracks.size(), 2U);
    QCOMPARE(rank.tracks[0].title, "GPU 1 · stream 7");
    QCOMPARE(rank.duration[sliceNamed(rank, "aten::mm")], 4000);
    QCOMPARE(rank.duration[sliceNamed(rank, "aten::add")], 2000);
    QCOMPARE(rank.shapesOf(sliceNamed(rank, "aten::mm")), "[[2, 3], []]");
    QCOMPARE(rank.launch[sliceNamed(rank, "relu")], sliceNamed(rank, "cudaGraphLaunch"));
    QCOMPARE(rank.launch[rank.meaning.synchronisations.at(0).marker], sliceNamed(rank, "cudaStreamSynchronize"));
    QCOMPARE(rank.meaning.copies.at(0).gigabytesPerSecond, 2.0);
}

} // namespace traceloom::test

#include "perfetto_test.moc"
