#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/explorer/job_changes.h"
#include "core/layout/rank_layout.h"
#include "core/model/enclosing.h"
#include "core/storage/rules/rules_file.h"
#include "core/storage/summarise.h"
#include "tests/support/model_traces.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class ModelTest : public QObject {
    Q_OBJECT

    static Parameters setting(const char* key, const char* value)
    {
        Parameters parameters;
        if (!parameters.set(*findParameter(key), value))
            throw std::invalid_argument(value);
        return parameters;
    }

    static std::string rowsBy(const Job& job, const char* table, const char* groupings)
    {
        return rowsOf(runAnalysis(table, job, {.steps = NumberSet{1}}, {}, setting("group_by", groupings)));
    }

    static std::int64_t matchesOf(const Job& job, const char* table, const RowFilter& filter,
                                  const Parameters& parameters = {})
    {
        return resolveHighlight(rowQuery(*findAnalysis(table), parameters, filter, ""), job, {})->count;
    }

private slots:
    void enclosingAgreesWithAPlainScan();
    void workCountsForThePassOfItsLaunch();
    void olderTracesHaveOnlyTheNodes();
    void backwardWorkGetsTheModuleOfItsForwardOperator();
    void recomputedWorkLiesWhereItDidInTheForwardPass();
    void aModuleWithinItsOwnClassCountsOnce();
    void theFlameGraphAndDetailsFollowTheForwardOperator();
    void framesThatDifferInTheirLineAreOne();
    void aFamilyComesFromTheOperatorOrElseTheName();
    void usersExtendTheFamilies();
    void anyTwoGroupings();
    void rowsLeadToTheirWorkAndBack();
    void aComparisonIsForEachStepAndEachCall();
    void modulesLieOverTheirWork();
    void summariesAnswerWithoutSlices();
};

TRACELOOM_TEST(ModelTest)

void ModelTest::enclosingAgreesWithAPlainScan()
{
    for (unsigned seed = 0; seed < 10; ++seed) {
        const JobPtr job = jobOf({randomTrace(seed)});
        const Rank& rank = *job->ranks.front().data;
        const std::vector<char> marked = rank.typesWhere([](const SliceType& type, std::string_view name) {
            return isHostSlice(type.role) && name.back() % 2 == 0;
        });
        const Enclosing enclosing(rank, marked);
        int enclosedCount = 0;
        for (SliceId slice = 0; slice < rank.size(); ++slice) {
            SliceId innermost = noSlice;
            for (SliceId other = rank.tracks[rank.trackOf(slice)].begin; other < slice; ++other)
                innermost = marked[rank.type[other]] != 0 && rank.end(other) > rank.start[slice] ? other : innermost;
            QCOMPARE(enclosing.of(slice), innermost);
            enclosedCount += innermost != noSlice ? 1 : 0;
        }
        QVERIFY(enclosedCount > 0);
    }
}

void ModelTest::workCountsForThePassOfItsLaunch()
{
    const JobPtr job = jobOf({Training().trace().kernel("early", 1000, 7000, 999)});
    QCOMPARE(columnsOf(*job, "pass_breakdown", {"pass", "count", "total_us", "communication_us"}),
             "backward,10,980,100 forward,8,440,0 optimizer,2,60,0 unknown,1,7,0");
    QVERIFY(runAnalysis("pass_breakdown", *job).notes.empty());
    const Table blind = runAnalysis("pass_breakdown", *jobOf({HostProgram().pass().trace()}));
    QCOMPARE(codesOf(blind.notes), "passes-not-recorded");
}

void ModelTest::olderTracesHaveOnlyTheNodes()
{
    HostProgram program;
    for (const char* name : {"aten::addmm", "AddmmBackward", "ReluBackward1", "torch::autograd::AccumulateGrad"})
        program.range(
            name, [&] { program.kernel("k", 10); }, "Operator");
    QCOMPARE(columnsOf(*jobOf({program.trace()}), "pass_breakdown", {"pass", "count"}), "backward,3 forward,1");
}

void ModelTest::backwardWorkGetsTheModuleOfItsForwardOperator()
{
    for (const Training::Links links : {Training::Links::Flows, Training::Links::SequenceNumbers}) {
        const JobPtr job = jobOf({Training{.links = links, .slowdown = 2}.trace()});
        QCOMPARE(rowsOf(runAnalysis("module_breakdown", *job)),
                 "0,Block,2,660,1320\n0,Net,1,660,1320\n0,Linear,2,600,1200\n");
        QVERIFY(
            rowsOf(runAnalysis("module_breakdown", *job, {}, {}, setting("by_instance", "true")))
                .starts_with("0,Net_0,1,660,1320\n0,Block_1,1,440,880\n0,Linear_1,1,400,800\n0,Block_0,1,220,440\n"));
        QVERIFY(rowsBy(*job, "kernel_groups", "source,pass").starts_with("0,model.py(10): forward,backward,4,660,"));
    }
    QCOMPARE(columnsOf(*jobOf({Training{.links = Training::Links::None}.trace()}), "module_breakdown", {"backward_us"}),
             "0 0 0");
}

void ModelTest::recomputedWorkLiesWhereItDidInTheForwardPass()
{
    // Its thread counts for itself, and has one of the main thread's numbers.
    const JobPtr job = jobOf({Training{.links = Training::Links::SequenceNumbers, .recomputes = true}.trace()});
    const Answer answer = answerOf(*findAnalysis("module_breakdown"), {*job, {}, {}, {}});
    QCOMPARE(rowsOf(answer.table), "0,Block,2,440,1080\n0,Net,1,440,1080\n0,Linear,2,400,1000\n");
    std::string tree;
    for (const Branch& branch : std::get<Tree>(answer.charts.at(0).chart).branches)
        tree += std::to_string(branch.depth) + branch.bar.label + " ";
    QCOMPARE(tree, "0Net 1Block 2Linear 0(no module) ");

    // Each step's recomputation belongs to that step's call.
    const HostSpans& modules = job->ranks.front().layout->hostSpans.back();
    QCOMPARE(modules.lanes.size(), 3U);
    QCOMPARE(modules.lanes.front().slices().size(), 4U);
}

void ModelTest::aModuleWithinItsOwnClassCountsOnce()
{
    HostProgram program;
    const auto module = [&](const char* name, const std::function<void()>& body) {
        program.range(std::string("nn.Module: ") + name, body, "python_function");
    };
    module("Sequential_0", [&] {
        module("Sequential_1", [&] { program.kernel("a", 10); });
        module("Sequential_1", [&] { program.kernel("a", 20); });
        module("Identity_0", [] {});
    });
    QCOMPARE(rowsOf(runAnalysis("module_breakdown", *jobOf({program.trace()}))),
             "0,Sequential,2,30,0\n0,Identity,1,0,0\n");
}

void ModelTest::theFlameGraphAndDetailsFollowTheForwardOperator()
{
    const JobPtr job = jobOf({Training().trace()});
    const FramePath block{"ProfilerStep", "train.py(5): train", "nn.Module: Net_0", "nn.Module: Block_1"};
    for (const auto& [joinsPasses, time] : {std::pair(true, 660'000), {false, 220'000}}) {
        const FlameOptions options{.joinsPasses = joinsPasses};
        const FlameGraph graph = buildFlameGraph(*job, {}, options);
        const FrameId frame = graph.deepestOn(block);
        QCOMPARE(graph.pathOf(frame), block);
        QCOMPARE(graph.frames[frame].total, Total(time));
        const HighlightPtr highlight = resolveHighlight(frameQuery(graph, frame), *job, {});
        QCOMPARE(buildFlameGraph(*job, {}, options, highlight.get()).frames.front().lit, Total(time));
    }

    const Rank& rank = *job->ranks.front().data;
    const SliceFacts facts = sliceFacts(*job, {}, {0, rank.work[5]});
    QCOMPARE(facts.pass, ModelPass::Backward);
    QCOMPARE(rank.name(facts.module), "nn.Module: Linear_1");
    QCOMPARE(rank.name(facts.pythonLine), "model.py(10): forward");
}

void ModelTest::framesThatDifferInTheirLineAreOne()
{
    const JobPtr job = comparedWith(*jobOf({Training().trace()}), jobOf({Training{.firstLine = 14}.trace()}));
    const FlameGraph graph = buildFlameGraph(*job, {}, {.baseline = FlameBaseline::Control});
    const FrameId frame = graph.deepestOn(
        {"ProfilerStep", "train.py(5): train", "nn.Module: Net_0", "nn.Module: Block_1", "model.py(10): forward"});
    QCOMPARE(graph.nameOf(frame), "model.py: forward");
    QCOMPARE(graph.frames[frame].change(), Total());
    QCOMPARE(resolveHighlight(frameQuery(graph, frame), *job, {})->ranks.size(), 2U);
    QVERIFY(rowsBy(*job, "operator_diff", "source").find("model.py: forward,8,660,8,660,0,0,same\n") !=
            std::string::npos);
}

void ModelTest::aFamilyComesFromTheOperatorOrElseTheName()
{
    const std::array<const char*, 3> cases[] = {{"aten::cudnn_convolution", "volta_sgemm_64x64", "convolution"},
                                                {"aten::addmm", "volta_sgemm_64x64", "gemm"},
                                                {"CompiledFunction", "volta_sgemm_64x64", "gemm"},
                                                {"aten::_flash_attention_forward", "fill", "attention"},
                                                {"aten::linalg_vector_norm", "k", "reduction"},
                                                {"aten::_foreach_add_", "k", "optimizer"},
                                                {"aten::copy_", "void elementwise_kernel<1>()", "copy"},
                                                {"aten::mm", "ncclKernel_AllReduce", "communication"},
                                                {"", "triton_poi_fused_addmm_moe_1", "elementwise"},
                                                {"", "triton_red_fused_mean_rsqrt_0", "normalisation"},
                                                {"", "fused_moe_kernel", "moe"},
                                                {"fbgemm::offsets", "void fbgemm_gpu::range<int>()", "other"},
                                                {"", "nvjet_tst_128x256", "gemm"},
                                                {"", "void flashinfer::sampling::TopP<1>()", "sampling"},
                                                {"", "void convert<1>(AttentionParams)", "other"}};
    HostProgram program;
    for (const auto& own : cases) {
        if (*own[0] == 0)
            program.kernel(own[1], 10);
        else
            program.range(
                own[0], [&] { program.kernel(own[1], 10); }, "cpu_op");
    }
    program.range(
        "aten::embedding",
        [&] {
            program.range(
                "aten::index_select", [&] { program.kernel("k", 1); }, "cpu_op");
        },
        "cpu_op");
    const JobPtr job = jobOf({program.copyIn().trace()});
    const Rank& rank = *job->ranks.front().data;
    for (std::size_t i = 0; i < std::size(cases); ++i)
        QCOMPARE(familyWords[std::size_t(rank.typeOf(rank.work[i]).family)], cases[i][2]);
    QCOMPARE(rank.typeOf(rank.work[std::size(cases)]).family, Family::Embedding);
    QCOMPARE(rank.typeOf(rank.work.back()).family, Family::Copy);
    QVERIFY(columnsOf(*job, "kernel_stats", {"name", "count"}).starts_with("volta_sgemm_64x64,3 "));
}

void ModelTest::usersExtendTheFamilies()
{
    const WorkRules rules = readRulesFile(dataPath("rules-v3.json").toStdString());
    QVERIFY(parseRules(encodeRules(rules), rules.front().origin) == rules);
    QVERIFY(encodeRules(rules).find("\"version\": 3") != std::string::npos);
    const JobPtr job = reclassified(*jobOf({Training().trace()}), rules);
    QCOMPARE(columnsOf(*job, "kernel_families", {"family", "total_us"}),
             "moe,1200 communication,100 attention,80 sampling,60 normalisation,40");
    QCOMPARE(columnsOf(*reclassified(*job, {}), "kernel_families", {"family"}),
             "gemm normalisation communication optimizer");

    for (const char* rule :
         {R"({"family": "matrix", "name_is": "a"})", R"({"class": "memory", "operator": "a"})",
          R"({"family": "moe", "arg": "a=1"})", R"({"family": "moe", "class": "x", "name_is": "a"})"})
        QVERIFY_THROWS_EXCEPTION(
            std::runtime_error,
            parseRules(R"({"format": "traceloom-rules", "version": 3, "rules": [)" + std::string(rule) + "]}", "mine"));
}

void ModelTest::anyTwoGroupings()
{
    const JobPtr job = jobOf({Training().trace()});
    QVERIFY(
        rowsBy(*job, "kernel_groups", "module, family")
            .starts_with("0,Linear,gemm,4,600,81.081081\n0,Block,normalisation,4,60,8.108108\n0,,communication,1,50,"));
    QVERIFY(rowsBy(*job, "kernel_groups", "input_dims").ends_with("0,\"[[4096,2048],[2048,4096]]\",2,200,27.027027\n"));
    for (const GroupingTerms& first : groupingTerms) {
        for (const GroupingTerms& second : groupingTerms) {
            Parameters parameters;
            const bool isAccepted =
                parameters.set(*findParameter("group_by"), std::string(first.word) + "," + std::string(second.word));
            QCOMPARE(isAccepted, &first != &second);
            if (!isAccepted)
                continue;
            const Table table = answerOf(*findAnalysis("kernel_groups"), {*job, {}, parameters, {}}).table;
            QCOMPARE(table.columns[1].name + table.columns[2].name, std::string(first.word).append(second.word));
            for (const Row& row : table.rows)
                QCOMPARE(Cell(matchesOf(*job, "kernel_groups",
                                        filterOfRow(table, row, findAnalysis("kernel_groups")->keys), parameters)),
                         row[3]);
        }
    }
}

void ModelTest::rowsLeadToTheirWorkAndBack()
{
    const JobPtr job = jobOf({Training().trace()});
    QCOMPARE(matchesOf(*job, "pass_breakdown", {{"pass", "backward"}}), 10);
    QCOMPARE(matchesOf(*job, "kernel_families", {{"family", "gemm"}}), 8);
    QCOMPARE(matchesOf(*job, "module_breakdown", {{"module", "Block"}}), 16);
    const Answer modules = answerOf(*findAnalysis("module_breakdown"), {*job, {}, {}, {}});
    const Tree& tree = std::get<Tree>(modules.charts.at(0).chart);
    RowFilter filter = tree.branches.at(2).bar.filter;
    QCOMPARE(matchesOf(*job, "module_breakdown", filter), 8);
    filter.include(tree.series.back().filter);
    QCOMPARE(matchesOf(*job, "module_breakdown", filter), 4);
    QCOMPARE(matchesOf(*job, "module_breakdown", tree.branches.back().bar.filter), 4);

    const HighlightPtr norms =
        resolveHighlight(rowQuery(*findAnalysis("kernel_families"), {}, {{"family", "normalisation"}}, ""), *job, {});
    QCOMPARE(modules.litRows(norms.get()), (std::vector<char>{1, 1, 0}));
    QCOMPARE(answerOf(*findAnalysis("pass_breakdown"), {*job, {}, {}, {}}).litRows(norms.get()),
             (std::vector<char>{1, 1, 0}));
}

void ModelTest::aComparisonIsForEachStepAndEachCall()
{
    const auto run = [](int steps, int calls, Nanos each) {
        HostProgram program;
        for (int step = 0; step < steps; ++step) {
            program.range("ProfilerStep#" + std::to_string(step), [&] {
                for (int call = 0; call < calls; ++call)
                    program.range(
                        "aten::mm", [&] { program.kernel("a", each).kernel("b", each); }, "cpu_op");
            });
        }
        return jobOf({program.trace()});
    };
    const JobPtr control = run(2, 4, 10);
    QCOMPARE(rowsOf(runAnalysis("operator_diff", *comparedWith(*control, run(3, 4, 5)))),
             "aten::mm,4,80,4,40,-40,-50,faster\n");
    const JobPtr fewer = comparedWith(*control, run(2, 1, 20));
    QCOMPARE(rowsOf(runAnalysis("operator_diff", *fewer)), "aten::mm,4,80,1,40,-40,100,less often\n");
    QCOMPARE(rowsBy(*fewer, "operator_diff", "family"), "gemm,8,80,2,40,-40,100,less often\n");
    QVERIFY(columnsOf(*fewer, "trace_diff", {"name", "change"}).find("a,less often") != std::string::npos);

    HostProgram stepless;
    stepless.range(
        "aten::bmm", [&] { stepless.kernel("a", 7); }, "cpu_op");
    const Table table = runAnalysis("operator_diff", *comparedWith(*control, jobOf({stepless.trace()})));
    QCOMPARE(rowsOf(table), "aten::mm,8,160,0,0,-160,,removed\naten::bmm,0,0,1,7,7,,added\n");
    QCOMPARE(codesOf(table.notes), "not-per-step");
}

void ModelTest::modulesLieOverTheirWork()
{
    const JobPtr job = jobOf({Training().trace()});
    const Rank& rank = *job->ranks.front().data;
    const auto rangeOf = [&](const HostSpans& own, std::string_view label) {
        const auto kind = TypeId(std::ranges::find(own.kinds, label, &HostSpans::Kind::label) - own.kinds.begin());
        return own.spans.range(SliceId(std::ranges::find(own.spans.type, kind) - own.spans.type.begin()));
    };
    const auto ofWork = [&](std::size_t first, std::size_t last) {
        return TimeRange{rank.start[rank.work[first]], rank.end(rank.work[last])};
    };
    const auto& [annotations, modules] = job->ranks.front().layout->hostSpans;
    QCOMPARE(rangeOf(modules, "Block_1"), ofWork(2, 3));
    QCOMPARE(rangeOf(modules, "Block_1 (backward)"), ofWork(4, 5));
    QCOMPARE(rangeOf(annotations, "## backward ##"), ofWork(4, 7));
    QCOMPARE(rangeOf(annotations, "ProfilerStep#1"), ofWork(0, 9));
}

void ModelTest::summariesAnswerWithoutSlices()
{
    const JobPtr job = jobOf(
        {Training().trace(), servedIterations({"step[EXTEND bs=1 toks=9]", "step[DECODE bs=1]", "step[DECODE bs=2]"},
                                              "user_annotation", 1)});
    Job summarised = *job;
    for (JobRank& rank : summarised.ranks) {
        rank.summary = summaryOfRank(rank.data, rank.digest);
        rank.data = rank.summary->outline;
    }
    for (const char* table : {"pass_breakdown", "kernel_families", "iterations"}) {
        for (const Scope& scope : {Scope(), Scope{.steps = NumberSet{2}}}) {
            QVERIFY(!runAnalysis(table, *job, scope).rows.empty());
            QCOMPARE(rowsOf(runAnalysis(table, summarised, scope)), rowsOf(runAnalysis(table, *job, scope)));
        }
    }
    QCOMPARE(rowsOf(runAnalysis("module_breakdown", summarised)), rowsOf(runAnalysis("module_breakdown", *job)));
}

} // namespace traceloom::test

#include "model_test.moc"
