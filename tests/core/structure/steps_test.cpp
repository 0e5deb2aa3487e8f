#include "core/explorer/explorer.h"
#include "core/explorer/job_changes.h"
#include "core/structure/steps/step_finding.h"
#include "tests/support/host_program.h"
#include "tests/support/test_registry.h"

#include <QDir>

#include <random>

namespace traceloom::test {

class StepsTest : public QObject {
    Q_OBJECT

    static JobPtr repeated(int count, const std::function<void(HostProgram&, int)>& iteration)
    {
        HostProgram program;
        for (int i = 0; i < count; ++i)
            iteration(program, i);
        return jobOf({program.trace()});
    }
    static std::string numbersOf(const JobPtr& job) { return columnsOf(*job, "step_times", {"step"}); }
    static StepSource sourceOf(const JobPtr& job) { return job->ranks.front().data->stepMarks.kind; }

private slots:
    void theSettingComesFirst();
    void theProfilersStepsCountInAnyFormatAndRunToTheNext();
    void serversMarkTheirIterations();
    void aDraftModelsPassesAreOneIteration();
    void anArgNumbersStepsUnlessItStartsAgain();
    void aRepeatedRangeIsAStepButMicrobatchesAreNot();
    void theOptimizerEndsEachStep();
    void aPeriodNeedsASignOfItsBorder();
    void layersAreNeverSteps();
    void aLoopOverExpertsIsNoPass();
    void rangesThatHoldLayersAreSteps();
    void anOptimizerWithinTheBackwardPassEndsOneStep();
    void oneNumberIsOneIterationOnEveryRank();
    void ranksAgreeOnTheirSource();
    void stepsChangeWithoutTheFiles();
    void aSliceStandsForItsLike();
};

TRACELOOM_TEST(StepsTest)

void StepsTest::theSettingComesFirst()
{
    const JobPtr job = repeated(3, [](HostProgram& program, int i) {
        program.range("ProfilerStep#" + std::to_string(i + 7), [&] {
            for (int half = 0; half < 2; ++half)
                program.range("chunk", [&] { program.range("chunk of a chunk", [&] { program.pass(); }); });
        });
    });
    QCOMPARE(numbersOf(job), "7 8 9");
    QVERIFY(!hasCode(*job, "inferred-steps"));
    QCOMPARE(numbersOf(withStepMarker(*job, "chunk")), "0 1 2 3 4 5");
    QCOMPARE(numbersOf(withStepMarker(*job, "embedding")), "0 1 2 3 4 5");
    QCOMPARE(numbersOf(withStepMarker(*job, "ProfilerStep")), "7 8 9");
    const JobPtr without = withStepMarker(*job, "none");
    QCOMPARE(numbersOf(without), "");
    QCOMPARE(allTablesOf(*withStepMarker(*without, ""), {}, {}), allTablesOf(*job, {}, {}));
    const JobPtr mistyped = withStepMarker(*job, "chonk");
    QCOMPARE(numbersOf(mistyped), "7 8 9");
    QVERIFY(hasCode(*mistyped, "step-marker-not-found"));
}

void StepsTest::theProfilersStepsCountInAnyFormatAndRunToTheNext()
{
    const Folder folder;
    folder.write(
        "t.json",
        "[{\"ph\": \"B\", \"name\": \"ProfilerStep#4, op_id = 1\", \"ts\": 0, \"pid\": 1, \"tid\": 1},"
        "{\"ph\": \"E\", \"ts\": 10, \"pid\": 1, \"tid\": 1},"
        "{\"ph\": \"X\", \"name\": \"log\", \"ts\": 12, \"dur\": 1, \"pid\": 1, \"tid\": 1},"
        "{\"ph\": \"X\", \"name\": \"ProfilerStep#5, op_id = 9\", \"ts\": 20, \"dur\": 9, \"pid\": 1, \"tid\": 1}]");
    const JobPtr job = folder.load();
    QCOMPARE(numbersOf(job), "4 5");
    const Rank& rank = *job->ranks.front().data;
    QCOMPARE(rank.step[sliceNamed(rank, "log")], 0U);
}

void StepsTest::serversMarkTheirIterations()
{
    const auto served = [](const std::function<std::string(int)>& name, const char* category = "user_annotation") {
        return repeated(3, [&](HostProgram& program, int i) {
            program
                .range(
                    name(i), [&] { program.pass(); }, category)
                .kernel("sample", 500);
        });
    };
    const JobPtr vllm =
        served([](int i) { return "execute_context_" + std::to_string(i + 1) + "(9)_generation_0(0)"; });
    QCOMPARE(numbersOf(vllm), "0 1 2");
    QVERIFY(hasCode(*vllm, "inferred-steps"));
    const Rank& rank = *vllm->ranks.front().data;
    QCOMPARE(rank.step[rank.work.back()], 2U); // it samples after the marker's end
    for (const char* name : {"execute_new_0_cached_4", "step[DECODE bs=4]", "decode[bs=117/128 tok=117]"})
        QCOMPARE(sourceOf(served([&](int) { return name; })), StepSource::Producer);
    QCOMPARE(numbersOf(served([](int i) {
                 return "[Executor] _forward_step " + std::to_string(40 + 2 * i) + ": 0 ctx reqs, 4 gen reqs";
             })),
             "40 42 44");
    QCOMPARE(
        served([](int) { return "vllm/v1/worker/gpu_worker.py(612): execute_model"; }, "python_function")->stepSource(),
        "the server's calls of “execute_model”");
    QCOMPARE(numbersOf(served([](int i) { return "capture_" + std::to_string(i) + "_FULL"; })), "");

    QCOMPARE(numbersOf(repeated(1,
                                [](HostProgram& program, int) {
                                    program.range("execute_9_context_1(sq9)_generation_0(sq0)", [&] {
                                        program.range("step[EXTEND bs=1 toks=9]", [&] { program.pass(); });
                                    });
                                })),
             "0");
}

void StepsTest::aDraftModelsPassesAreOneIteration()
{
    QCOMPARE(numbersOf(repeated(3,
                                [](HostProgram& program, int i) {
                                    const std::vector<std::string> prefill{"EXTEND bs=1 toks=9", "EXTEND bs=1 toks=9"};
                                    const std::vector<std::string> decode{"DECODE bs=1", "DECODE bs=1",
                                                                          "TARGET_VERIFY bs=1", "DRAFT_EXTEND_V2 bs=1"};
                                    for (const std::string& mode : i == 0 ? prefill : decode)
                                        program.range("step[" + mode + "]", [&] { program.pass(2); });
                                })),
             "0 1 2");
}

void StepsTest::anArgNumbersStepsUnlessItStartsAgain()
{
    const auto numbered = [](int period) {
        return repeated(4, [&](HostProgram& program, int i) {
            program.range(
                "f", [&] { program.idle(50); }, "user_annotation", "\"iteration\": " + std::to_string(5 + i % period));
        });
    };
    QCOMPARE(numbersOf(numbered(4)), "5 6 7 8");
    QCOMPARE(numbersOf(numbered(2)), "");
}

void StepsTest::aRepeatedRangeIsAStepButMicrobatchesAreNot()
{
    const auto microbatches = [](HostProgram& program) {
        for (int i = 0; i < 4; ++i)
            program.range("forward", [&] { program.pass(2); }).range("backward", [&] { program.pass(6); });
    };
    const JobPtr wrapped = repeated(1, [&](HostProgram& program, int) {
        program.range("train", [&] {
            for (int i = 0; i < 3; ++i)
                program.range("update " + std::to_string(100 + i), [&] { microbatches(program), program.optimise(); });
        });
    });
    QCOMPARE(numbersOf(wrapped), "100 101 102");
    QCOMPARE(wrapped->stepSource(), "the ranges named “update N”");

    const JobPtr bare = repeated(3, [&](HostProgram& program, int) { microbatches(program), program.optimise(); });
    QCOMPARE(sourceOf(bare), StepSource::IterationEnds);
    QCOMPARE(numbersOf(bare), "0 1 2");
    QCOMPARE(repeated(1, [&](HostProgram& program, int) { microbatches(program); })->stepSource(),
             "the ranges named “forward”");
}

void StepsTest::theOptimizerEndsEachStep()
{
    const JobPtr job = repeated(3, [](HostProgram& program, int) { program.pass().optimise("Adam").optimise("Adam"); });
    QCOMPARE(numbersOf(job), "0 1 2");
    QCOMPARE(job->steps.front().marked.start, job->extent.start);
    // A critic that is trained twice for each step of its generator.
    QCOMPARE(repeated(3,
                      [](HostProgram& program, int) {
                          program.pass().optimise("Critic").pass().optimise("Critic").pass().optimise("Generator");
                      })
                 ->stepSource(),
             "the ends of “Optimizer.step#Generator.step”");
}

void StepsTest::aPeriodNeedsASignOfItsBorder()
{
    QCOMPARE(numbersOf(repeated(4, [](HostProgram& program, int) { program.pass(); })), "");
    QCOMPARE(numbersOf(repeated(4, [](HostProgram& program, int) { program.pass().synchronise(); })), "0 1 2 3");
    QCOMPARE(numbersOf(repeated(4, [](HostProgram& program, int) { program.copyIn().copyIn().pass(); })), "0 1 2 3");
    QCOMPARE(numbersOf(repeated(
                 4, [](HostProgram& program, int) { program.pass().kernel("multi_tensor_apply<FusedAdam>", 9); })),
             "0 1 2 3");
    // The copy comes with every step, and the synchronisation only where the loss is logged.
    QCOMPARE(numbersOf(repeated(6,
                                [](HostProgram& program, int i) {
                                    program.copyIn().pass();
                                    if (i % 2 == 1)
                                        program.synchronise();
                                })),
             "0 1 2 3 4 5");
}

void StepsTest::layersAreNeverSteps()
{
    // An expert layer waits for its routing, in every layer.
    const auto layer = [](HostProgram& program) {
        program.kernel("route", 9).synchronise().kernel("gemm", 99).kernel("attention", 99);
    };
    const auto pass = [&](HostProgram& program, const std::function<std::string(int)>& name) {
        program.kernel("embedding", 9);
        for (int i = 0; i < 12; ++i)
            program.range(name(i), [&] { layer(program); });
        program.kernel("head", 9);
    };
    for (const char* name : {"decoder", "TransformerBlock", "layer 3"})
        QCOMPARE(numbersOf(repeated(1, [&](HostProgram& program, int) { pass(program, [&](int) { return name; }); })),
                 "");
    QCOMPARE(numbersOf(repeated(
                 3, [&](HostProgram& program, int) { pass(program.copyIn(), [](int) { return "decoder"; }); })),
             "0 1 2");
    // Recorded from the middle of one pass, with nothing before or after its layers.
    QCOMPARE(numbersOf(repeated(12,
                                [&](HostProgram& program, int i) {
                                    program
                                        .range("FSDP::pre_forward (blocks." + std::to_string(i) + ")",
                                               [&] { program.pass(); })
                                        .synchronise();
                                })),
             "");
}

void StepsTest::aLoopOverExpertsIsNoPass()
{
    const auto pass = [](HostProgram& program, int) {
        program.kernel("embedding", 9);
        for (int layer = 0; layer < 12; ++layer) {
            program.kernel("flash_fwd_kernel", 50).kernel("route", 5).synchronise();
            for (int expert = 0; expert < 16; ++expert)
                program.kernel("gemm", 20).kernel("silu", 5).kernel("gemm", 20);
        }
        program.kernel("head", 9).synchronise();
    };
    QCOMPARE(numbersOf(repeated(1, pass)), "");
    QCOMPARE(numbersOf(repeated(3, pass)), "0 1 2");
}

void StepsTest::rangesThatHoldLayersAreSteps()
{
    const auto stepsAround = [](const std::function<std::string(int)>& name, int layers, bool hasInput = true) {
        return repeated(1,
                        [&](HostProgram& program, int) {
                            if (hasInput)
                                program.kernel("random", 9);
                            for (int i = 0; i < 3; ++i)
                                program.range(name(i), [&] {
                                    for (int layer = 0; layer < layers; ++layer)
                                        program.kernel("convolution", 99).kernel("relu", 9);
                                });
                            program.kernel("argmax", 9);
                        })
            ->steps.size();
    };
    for (const char* name : {"model_inference", "blockwise_train_step", "fused_moe_batched_gemm"}) {
        QCOMPARE(stepsAround([&](int) { return name; }, 12), 3U);
        QCOMPARE(stepsAround([&](int) { return name; }, 1), 0U);
    }
    QCOMPARE(stepsAround([](int) { return "micro_step"; }, 12), 0U);
    // The last stage of a pipeline has no embedding.
    QCOMPARE(stepsAround([](int i) { return "decoder " + std::to_string(i); }, 1, false), 0U);
    QCOMPARE(stepsAround([](int i) { return "transformer.h." + std::to_string(i); }, 12, false), 0U);
}

void StepsTest::anOptimizerWithinTheBackwardPassEndsOneStep()
{
    const auto iteration = [](HostProgram& program, int) {
        program.pass(6);
        for (int layer = 0; layer < 6; ++layer)
            program.range(
                "autograd::engine::evaluate_function: torch::autograd::AccumulateGrad",
                [&] { program.kernel("dgrad", 9).kernel("wgrad", 9).kernel("add", 9).optimise(); }, "cpu_op");
    };
    QCOMPARE(numbersOf(repeated(1, iteration)), "0");
    QCOMPARE(numbersOf(repeated(3, iteration)), "0 1 2");
}

void StepsTest::oneNumberIsOneIterationOnEveryRank()
{
    for (unsigned seed = 0; seed < 24; ++seed) {
        std::mt19937 random(seed);
        std::vector<Nanos> ends{0};
        while (ends.size() < 12)
            ends.push_back(ends.back() + 5000 + Nanos(random() % 900));
        std::vector<Trace> traces;
        std::vector<int> firsts;
        for (int rank = 0; rank < 4; ++rank) {
            const int first = firsts.emplace_back(int(random() % 3));
            // The second host's clock may be several steps ahead.
            const Nanos skew = rank >= 2 && seed % 3 != 0 ? 17'000 : 0;
            HostProgram program({.rank = rank, .host = rank < 2 ? "a" : "b", .start = ends[first] + skew + 20});
            for (int i = first; i < 11 - int(seed + rank) % 2; ++i)
                program.pass()
                    .allReduce(ends[i + 1] + skew, seed % 2 == 0 ? std::optional(70 + i) : std::nullopt)
                    .optimise();
            traces.push_back(program.trace());
        }
        const JobPtr job = jobOf(traces);
        for (int rank = 0; rank < 4; ++rank)
            QCOMPARE(job->ranks[rank].stepNumber(0), firsts[rank] - std::ranges::min(firsts));
        QCOMPARE(columnsOf(*job, "clock_offsets", {"offset_us"}), seed % 3 != 0 ? "0 0 17000 17000" : "0 0 0 0");
    }
}

void StepsTest::ranksAgreeOnTheirSource()
{
    const Folder folder;
    for (int rank = 0; rank < 3; ++rank) {
        HostProgram program({.rank = rank});
        for (int i = 0; i < 4; ++i) {
            program.copyIn();
            program.range(rank == 0 ? "train_step" : "layers", [&] { program.pass().optimise(); });
        }
        folder.write(QString("rank%1.json").arg(rank), program.json());
    }
    const JobPtr job = folder.load();
    QCOMPARE(sourceOf(job), StepSource::IterationEnds);
    QVERIFY(!hasCode(*job, "steps-differ"));
    const JobPtr fromSummaries = folder.load({.memory = 1});
    QVERIFY(!fromSummaries->ranks.front().hasDetail());
    QCOMPARE(allTablesOf(*fromSummaries, {.steps = NumberSet{1}}, {}), allTablesOf(*job, {.steps = NumberSet{1}}, {}));
}

void StepsTest::stepsChangeWithoutTheFiles()
{
    const Folder folder;
    HostProgram program;
    for (int i = 0; i < 2; ++i)
        program.pass(3).optimise();
    folder.write("t.json", program.json());
    Explorer explorer({.inputs = {folder.path().toStdString()}});
    explorer.applyNext();
    QCOMPARE(numbersOf(explorer.job()), "0 1");
    const JobPtr loaded = folder.load({.import = {.stepMarker = "attention"}});
    QVERIFY(QDir(folder.path()).removeRecursively());

    Parameters parameters;
    parameters.set(stepMarker, "attention");
    explorer.setParameters(parameters);
    QCOMPARE(explorer.applyNext().change, Change::Steps);
    QCOMPARE(numbersOf(explorer.job()), "0 1 2 3 4 5");
    QCOMPARE(allTablesOf(*explorer.job(), {}, {}), allTablesOf(*loaded, {}, {}));
}

void StepsTest::aSliceStandsForItsLike()
{
    const JobPtr job = repeated(3, [](HostProgram& program, int i) {
        program.range("batch " + std::to_string(10 + i) + " of 99",
                      [&] { program.range("conv2", [&] { program.pass(); }); });
    });
    const Rank& rank = *job->ranks.front().data;
    QCOMPARE(stepMarkerLike(rank, sliceNamed(rank, "batch 11 of 99")), "batch ");
    QCOMPARE(stepMarkerLike(rank, sliceNamed(rank, "conv2")), "conv2");
}

} // namespace traceloom::test

#include "steps_test.moc"
