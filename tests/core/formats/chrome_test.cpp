#include "core/analysis/engine/parameters.h"
#include "core/analysis/registry.h"
#include "core/storage/rules/rules_file.h"
#include "tests/support/host_program.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

class ChromeTest : public QObject {
    Q_OBJECT

    // Each event is written without its braces, and with ' for ".
    static std::string json(std::initializer_list<std::string> events, const char* between = ",")
    {
        std::string text;
        for (const std::string& event : events)
            text += (text.empty() ? "{" : between + std::string("{")) + event + "}";
        std::ranges::replace(text, '\'', '"');
        return text;
    }
    static JobPtr load(std::initializer_list<std::string> events, LoadOptions options = {})
    {
        const Folder folder;
        folder.write("trace.json", "[" + json(events) + "]");
        return folder.load(std::move(options));
    }
    static std::string table(const char* name, const JobPtr& job) { return rowsOf(runAnalysis(name, *job)); }
    static std::string slice(const std::string& name, int start, int duration, int process = 1, int thread = 1)
    {
        return QString("'ph':'X','name':'%1','ts':%2,'dur':%3,'pid':%4,'tid':%5")
            .arg(name.c_str())
            .arg(start)
            .arg(duration)
            .arg(process)
            .arg(thread)
            .toStdString();
    }
    static std::string named(const std::string& name, int process, int thread = -1)
    {
        return QString("'ph':'M','name':'%1_name','pid':%2,'tid':%3,'args':{'name':'%4'}")
            .arg(thread < 0 ? "process" : "thread")
            .arg(process)
            .arg(thread)
            .arg(name.c_str())
            .toStdString();
    }

private slots:
    void pairsBeginsAndEndsInAnyOrder();
    void keepsAsyncStacksApart();
    void bindsFlowsAndReadsCounters();
    void idsHoldWithinTheirScopeAndProcess();
    void countersDifferByTheirIds();
    void wordsOfPyTorchLoseNoEvents();
    void jaxHasStepsAndCopies();
    void readsEveryLayoutOfTheFile();
    void producersGiveClassesAndRanks();
    void aUserTeachesANewProducer();
    void mpiSelfTimeMatchesAPlainScan();
    void aMergedFileSplitsByProcess();
};

TRACELOOM_TEST(ChromeTest)

void ChromeTest::pairsBeginsAndEndsInAnyOrder()
{
    const JobPtr job =
        load({"'ph':'B','cat':'Runtime','name':'next','ts':5", "'ph':'E','name':'a','ts':5,'args':{'out':2,'in':3}",
              "'ph':'B','name':'a','ts':0,'args':{'in':1}", "'ph':'B','name':'cut','ts':2",
              "'ph':'B','name':'nothing','ts':7", "'ph':'E','ts':7", "'ph':'E','name':'stray','ts':8",
              "'ph':'I','name':'last','ts':9"});
    QCOMPARE(table("slice_stats", job),
             "0,a,1,5,2,host\n0,next,1,4,4,host\n0,cut,1,3,3,host\n0,last,1,0,0,host\n0,nothing,1,0,0,host\n");
    QCOMPARE(codesOf(job->diagnostics), "unfinished-slices unmatched-end");
    const Rank& rank = *job->ranks[0].data;
    QCOMPARE(*rank.arg(sliceNamed(rank, "a"), "in") + *rank.arg(sliceNamed(rank, "a"), "out"), "32");
    QCOMPARE(rank.arg(sliceNamed(rank, "next"), "unfinished"), "true");
}

void ChromeTest::keepsAsyncStacksApart()
{
    const JobPtr job = load({"'ph':'b','name':'get','id':1,'ts':0", "'ph':'b','name':'get','id':'1','ts':1",
                             "'ph':'e','id':'1','ts':3", "'ph':'e','id':1,'ts':10,'pid':2",
                             "'ph':'b','name':'get','id2':{'local':1},'ts':11",
                             "'ph':'e','id2':{'local':1},'ts':12,'pid':2", "'ph':'e','id2':{'local':1},'ts':15"});
    QCOMPARE(table("slice_stats", job), "0,get,3,16,16,host\n");
    QCOMPARE(job->ranks[0].data->tracks.size(), 2U);
}

void ChromeTest::bindsFlowsAndReadsCounters()
{
    const JobPtr job =
        load({slice("a", 0, 5), slice("b", 10, 5, 1, 2), slice("c", 20, 5, 1, 2) + ",'bind_id':7,'flow_out':true",
              slice("d", 30, 5) + ",'bind_id':'0x7','flow_in':true", "'ph':'s','id':'10','ts':1,'pid':1",
              "'ph':'f','id':16,'ts':12,'pid':1,'tid':2,'bp':'e'", "'ph':'f','id':16,'ts':13,'pid':1,'tid':2",
              "'ph':'C','name':'heap','ts':1,'args':{'used':4,'free':'0.5'}",
              "'ph':'C','name':'heap','ts':2,'args':{'used':-1}"});
    const Rank& rank = *job->ranks[0].data;
    std::string flows;
    for (const Flow& flow : rank.flows)
        flows.append(rank.name(flow.from)).append(rank.name(flow.to)).append(" ");
    QCOMPARE(flows, "cd ab ac ");
    QCOMPARE(table("counter_stats", job), "0,heap free,1,0.5,0.5\n0,heap used,2,-1,4\n");
    QCOMPARE(rowsOf(runAnalysis("counter_stats", *job, {.range = TimeRange{1500, 9000}})), "0,heap used,1,-1,-1\n");
}

void ChromeTest::idsHoldWithinTheirScopeAndProcess()
{
    for (const bool hasShortcut : {true, false}) {
        const LoadOptions options{.import = {.limits = {.hasJsonShortcut = hasShortcut}}};
        const JobPtr stacks = load({"'ph':'b','name':'get','id':1,'scope':'disk','ts':0",
                                    "'ph':'b','name':'get','id':1,'scope':'net','ts':1",
                                    "'ph':'e','id':1,'scope':'disk','ts':3", "'ph':'e','id':1,'scope':'net','ts':10"},
                                   options);
        QCOMPARE(table("slice_stats", stacks), "0,get,2,12,12,host\n");

        const JobPtr job = load(
            {slice("a", 0, 2), slice("b", 3, 2, 2), slice("c", 10, 2), slice("d", 13, 2, 2),
             "'ph':'s','id2':{'local':5},'ts':1,'pid':1,'tid':1", "'ph':'s','id2':{'local':5},'ts':4,'pid':2,'tid':1",
             "'ph':'f','id2':{'local':5},'ts':9,'pid':1,'tid':1", "'ph':'f','id2':{'local':5},'ts':12,'pid':2,'tid':1",
             "'ph':'s','id':5,'scope':'x','ts':1,'pid':1,'tid':1", "'ph':'s','id2':{'global':5},'ts':4,'pid':2,'tid':1",
             "'ph':'f','id':5,'scope':'x','ts':12,'pid':2,'tid':1", "'ph':'f','id':5,'ts':9,'pid':1,'tid':1"},
            options);
        const Rank& rank = *job->ranks[0].data;
        std::string flows;
        for (const Flow& flow : rank.flows)
            flows.append(rank.name(flow.from)).append(rank.name(flow.to)).append(" ");
        QCOMPARE(flows, "ac bd ad bc ");
    }
}

void ChromeTest::countersDifferByTheirIds()
{
    const JobPtr job = load({slice("a", 0, 5), "'ph':'C','name':'q','id':1,'ts':1,'args':{'n':1}",
                             "'ph':'C','name':'q','id':2,'ts':1,'args':{'n':2}",
                             "'ph':'C','name':'q','id2':{'local':'0x3'},'ts':1,'args':{'n':3}",
                             "'ph':'C','name':'q','ts':1,'args':{'n':4}"});
    QCOMPARE(table("counter_stats", job), "0,q id: 0x3 n,1,3,3\n0,q id: 1 n,1,1,1\n0,q id: 2 n,1,2,2\n0,q n,1,4,4\n");
}

void ChromeTest::wordsOfPyTorchLoseNoEvents()
{
    const auto events = [](const char* between) {
        return json({slice("k", 0, 5) + ",'cat':'kernel','args':{'schemaVersion':1}", "'ph':'B','name':'pair','ts':10",
                     "'ph':'E','ts':14", "'ph':'b','name':'get','id':1,'ts':0", "'ph':'e','id':1,'ts':3",
                     "'ph':'i','name':'mark','ts':20", "'ph':'C','name':'q','ts':1,'args':{'n':4}"},
                    between);
    };
    for (const std::string& text : {"[" + events(",") + "]", "[" + events(",") + ",]", events("\n"),
                                    "{\"schemaVersion\": 1, \"traceEvents\": [" + events(",") + "]}"}) {
        const Folder folder;
        folder.write("trace.json", text);
        const JobPtr job = folder.load();
        QCOMPARE(codesOf(job->diagnostics), "");
        QCOMPARE(columnsOf(*job, "slice_stats", {"name", "count", "total_us"}), "k,1,5 pair,1,4 get,1,3 mark,1,0");
        QCOMPARE(table("counter_stats", job), "0,q n,1,4,4\n");
    }
}

void ChromeTest::jaxHasStepsAndCopies()
{
    const std::string step = slice("train", 0, 20) + ",'args':{'step_num':'7'}";
    const JobPtr onCpu = load({step, named("/host:CPU", 1)});
    QCOMPARE(onCpu->ranks[0].data->steps.at(0).number, 7);

    const JobPtr job = load({step, slice("CopyDeviceToDevice", 1, 2, 2),
                             slice("blit", 4, 2, 2) + ",'args':{'memcpy_details':'size:4000 async:1'}",
                             slice("copy_fusion", 7, 2, 2), named("/device:GPU:0", 2), named("Stream #7", 2, 1)});
    const Rank& rank = *job->ranks[0].data;
    QCOMPARE(rank.steps.at(0).number, 7);
    QCOMPARE(rank.typeOf(sliceNamed(rank, "CopyDeviceToDevice")).workClass, WorkClass::Memory);
    QCOMPARE(rank.typeOf(sliceNamed(rank, "blit")).workClass, WorkClass::Memory);
    QCOMPARE(rank.typeOf(sliceNamed(rank, "copy_fusion")).workClass, WorkClass::Computation);
    QCOMPARE(rank.meaning.copies.at(0).gigabytesPerSecond, 2.0);
}

void ChromeTest::readsEveryLayoutOfTheFile()
{
    const auto events = [](const char* between) {
        return json({slice("a", 0, 5), slice("b", 5, 5), slice("c", 10, 5)}, between);
    };
    const std::pair<std::string, const char*> cases[] = {{"[" + events(",") + ",{},]", ""},
                                                         {"[\n" + events("\n") + "\n]", ""},
                                                         {events("\r\n"), ""},
                                                         {events(",\n") + ",\n", ""},
                                                         {"[" + events(","), "truncated-file"},
                                                         {events("\n") + "\n{\"ph\": \"X", "truncated-file"}};
    for (const auto& [text, codes] : cases) {
        const ImportedTrace trace = importText(text);
        QVERIFY2(trace.rank && trace.rank->size() == 3, text.c_str());
        QCOMPARE(codesOf(trace.diagnostics), codes);
    }
}

void ChromeTest::producersGiveClassesAndRanks()
{
    const JobPtr megatron =
        load({slice("fwd", 0, 4, 0, 1) + ",'args':{'step':3}", slice("fwd", 0, 6, 1, 1), slice("send", 2, 8, 0, 2),
              named("DP rank [0]", 0), named("DP rank [1]", 1), named("PP rank 1, TP rank 0, compute", 0, 1),
              named("PP rank 1, TP rank 0, pp-comm", 0, 2), named("PP rank 0, TP rank 0, compute", 1, 1)});
    QCOMPARE(table("overview", megatron), "0,1,1,6,0,0\n1,2,2,12,8,1\n");
    const JobPtr horovod = load({slice("NEGOTIATE_ALLREDUCE", 0, 2), slice("ALLREDUCE", 2, 9),
                                 slice("MEMCPY_IN_FUSION_BUFFER", 2, 1), slice("NCCL_ALLREDUCE", 3, 6)});
    QCOMPARE(table("overview", horovod), "0,4,1,6,6,0\n");
    QVERIFY(mentions(table("slice_stats", horovod), "0,ALLREDUCE,1,9,2,host\n0,NCCL_ALLREDUCE,1,6,6,host\n"));
    const JobPtr jax = load({slice("launch", 0, 1) + ",'args':{'correlation_id':'5'}",
                             slice("ncclAllReduce", 2, 3, 2) + ",'args':{'correlation_id':'5'}",
                             named("/device:GPU:0", 2), named("Stream #7", 2, 1)});
    const Rank& rank = *jax->ranks[0].data;
    QCOMPARE(rank.typeOf(rank.work[0]).workClass, WorkClass::Communication);
    QCOMPARE(rank.name(rank.launch[rank.work[0]]), "launch");
}

void ChromeTest::aUserTeachesANewProducer()
{
    const std::string file = dataPath("rules-v2.json").toStdString();
    const WorkRules rules = readRulesFile(pathFromText(file));
    QCOMPARE(parseRules(encodeRules(rules), file), rules);
    const JobPtr job = load({slice("conv_op", 0, 4, 2), slice("move", 4, 2, 2) + ",'args':{'unit':'dma'}",
                             slice("host_op", 0, 9), named("NPU 0", 2)},
                            {.import = {.userRules = rules}});
    QCOMPARE(table("kernel_stats", job), "0,COMPUTATION,conv_op,1,4,4,4,4,0\n0,MEMORY,move,1,2,2,2,2,0\n");
    QVERIFY(job->ranks[0].data->hasDeviceWork());
}

void ChromeTest::mpiSelfTimeMatchesAPlainScan()
{
    for (unsigned seed = 0; seed < 50; ++seed) {
        std::mt19937 random(seed);
        std::string text = json({slice("MPI_Barrier", 200, 1)});
        std::string owners(200, ' ');
        const std::function<void(int, int, bool)> fill = [&](int from, int to, bool isInCall) {
            for (int start = from + int(random() % 5), end = 0; (end = start + 1 + int(random() % 60)) < to;
                 start = end + int(random() % 5)) {
                const std::size_t kind = isInCall ? 0 : random() % 4;
                text +=
                    "," + json({slice(std::array{"work", "work", "MPI_Send", "MPI_Init"}[kind], start, end - start)});
                if (!isInCall)
                    owners.replace(std::size_t(start), std::size_t(end - start), std::size_t(end - start),
                                   "wwsi"[kind]);
                fill(start, end, isInCall || kind > 1);
            }
        };
        fill(0, 200, false);
        std::ranges::replace(owners, 'i', ' ');
        const auto rank = importText("[" + text + "]").rank;
        std::string found(201, ' ');
        for (const SliceId work : rank->work) {
            for (Nanos time = rank->start[work]; time < rank->end(work); time += 1000)
                found[std::size_t(time / 1000)] = found[std::size_t(time / 1000)] != ' '                   ? '!'
                                                  : rank->typeOf(work).workClass == WorkClass::Computation ? 'w'
                                                                                                           : 's';
        }
        QCOMPARE(found, owners + 's');
    }
}

void ChromeTest::aMergedFileSplitsByProcess()
{
    Parameters parameters;
    QVERIFY(!parameters.set(ranksBy, "or") && parameters.set(ranksBy, "process"));
    QCOMPARE(table("slice_stats", load({slice("a", 0, 1, 10), slice("b", 0, 2, 9)}, loadOptionsFor(parameters, {}))),
             "0,b,1,2,2,host\n1,a,1,1,1,host\n");

    // A device stays with the process that launches its work.
    const Folder folder;
    folder.write("merged.json",
                 Trace().launch(1, 10, 5).kernel("gemm", 20, 1000, 1).slice("cpu_op", "other", 200, 200, 0, 5).json());
    QCOMPARE(table("overview", folder.load(loadOptionsFor(parameters, {}))), "0,2,1,1,0,0\n1,1,0,0,0,0\n");
}

} // namespace traceloom::test

#include "chrome_test.moc"
