#include "core/analysis/efficiency/device_peaks.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "tests/support/model_traces.h"
#include "tests/support/test_registry.h"

#include <random>

namespace traceloom::test {

class EfficiencyTest : public QObject {
    Q_OBJECT

public:
    struct Call {
        std::string name;
        std::string shapes;          // JSON
        std::string types = "float"; // separated by spaces; the last holds for the rest
        std::map<int, std::string> values;
        std::string moreArgs;
    };

private:
    static void add(HostProgram& program, const Call& call, const std::string& kernel = "k", Nanos length = 100);
    static std::string amountsOf(const Call& call);
    static HostProgram on(const std::string& device);

private slots:
    void countsMatrices();
    void countsConvolutions();
    void countsAttention();
    void countsWhatMemoryBounds();
    void oddShapesAreUnknown();
    void randomArgumentsNeverGiveNonsense();
    void theOutermostOperatorHasAllItsWork();
    void ratesAgainstTheRoofline();
    void aFloatMayRunAsTf32();
    void devicesMatchByWholeNameOrHardware();
    void theUserStatesAPeak();
    void aRangeKeepsTheRate();
    void withoutShapesNothingIsZero();
};

TRACELOOM_TEST(EfficiencyTest)

} // namespace traceloom::test

namespace traceloom::test {

void EfficiencyTest::add(HostProgram& program, const Call& call, const std::string& kernel, Nanos length)
{
    const std::vector<std::string_view> types = split(call.types, ' ');
    std::string typeList;
    std::string valueList;
    for (int place = 0; place < 30; ++place) {
        typeList += (place > 0 ? "," : "") + jsonString(types[std::min(std::size_t(place), types.size() - 1)]);
        valueList += (place > 0 ? "," : "") + jsonString(call.values.contains(place) ? call.values.at(place) : "");
    }
    program.range(
        call.name, [&] { program.kernel(kernel, length); }, "cpu_op",
        "\"Input Dims\": " + call.shapes + ", \"Input type\": [" + typeList + "]" +
            (call.values.empty() ? "" : ", \"Concrete Inputs\": [" + valueList + "]") + call.moreArgs);
}

std::string EfficiencyTest::amountsOf(const Call& call)
{
    HostProgram program;
    add(program, call);
    return columnsOf(*jobOf({program.trace()}), "operator_efficiency", {"flops", "bytes"});
}

HostProgram EfficiencyTest::on(const std::string& device)
{
    return HostProgram(
        {.device = 1,
         .more = R"("deviceProperties": [{"id": 0, "name": "T400"}, {"id": 1, "name": ")" + device + "\"}]"});
}

void EfficiencyTest::countsMatrices()
{
    QCOMPARE(amountsOf({"aten::mm", "[[8944,1024],[1024,2816]]", "c10::BFloat16"}), "51581550592,74457088");
    QCOMPARE(amountsOf({"aten::mm", "[[2,3],[3,4],[]]", "c10::Half", {{2, "6"}}}), "48,68");
    QCOMPARE(amountsOf({"aten::bmm", "[[5,2,3],[5,3,4]]", "float", {}, ", \"Input Strides\": [[6,3,1],[0,4,1]]"}),
             "240,328");
    QCOMPARE(amountsOf({"aten::addmm", "[[4],[2,3],[3,4],[],[]]"}), "48,120");
    QCOMPARE(amountsOf({"aten::addmm", "[[4],[2,3],[3,4],[],[]]", "float", {{3, "0."}}}), "48,104");
    QCOMPARE(
        amountsOf(
            {"aten::addmm", "[[4],[2,3],[3,4],[],[],[]]", "float float float Scalar", {{3, "7"}, {4, "1"}, {5, "1"}}}),
        "48,152");
    QCOMPARE(amountsOf({"aten::_int_mm", "[[2,3],[3,4]]", "bool"}), "48,50");
    QCOMPARE(amountsOf({"aten::_scaled_mm", "[[2,3],[3,4]]", "c10::Float4_e2m1fn_x2", {{6, "15"}}}), "96,34");
    QCOMPARE(amountsOf({"aten::_grouped_mm", "[[2,3],[5,3,4],[5]]"}), "48,296");
    QCOMPARE(amountsOf({"aten::_scaled_grouped_mm", "[[2,3],[3,4],[],[],[5]]", "c10::Float8_e4m3fn"}), "48,98");
}

void EfficiencyTest::countsConvolutions()
{
    const std::string shapes = "[[1,4,8,8],[6,2,3,3],[6]]";
    std::map<int, std::string> values{{3, "[2, 2]"}, {4, "[1]"}, {5, "[1, 1]"}, {6, "False"}, {7, "[0, 0]"}, {8, "2"}};
    QCOMPARE(amountsOf({"aten::convolution", shapes, "float", values}), "3456,1864");
    values[6] = "True";
    QCOMPARE(amountsOf({"aten::convolution", "[[1,4,8,8],[4,2,3,3],[]]", "float", values}), "9216,4912");
    QCOMPARE(amountsOf({"aten::convolution", shapes}), ",");
    QCOMPARE(amountsOf({"aten::convolution_backward",
                        "[[1,6,4,4],[1,4,8,8],[6,2,3,3]]",
                        "float",
                        {{7, "False"}, {10, "[False, True, True]"}}}),
             "3456,1864");
}

void EfficiencyTest::countsAttention()
{
    const std::string flash = "aten::_scaled_dot_product_flash_attention";
    const std::string longerKeys = "[[1,4,8,16],[1,2,32,16],[1,2,32,16]]";
    QCOMPARE(amountsOf({flash, longerKeys, "float", {{4, "False"}}}), "65536,12288");
    QCOMPARE(amountsOf({flash, longerKeys, "float", {{4, "True"}}}), "57344,12288");
    QCOMPARE(amountsOf({"aten::_scaled_dot_product_cudnn_attention", longerKeys, "float", {{6, "True"}}}),
             "8192,12288");
    QCOMPARE(amountsOf({flash, longerKeys}), ",");
    QCOMPARE(amountsOf({flash, "[[1,4,8,16],[1,-1,32,16],[1,2,32,16]]", "float", {{4, "False"}}}), ",");
    QCOMPARE(amountsOf({flash + "_backward", "[[1,1,8,2],[1,1,8,2],[1,1,8,2],[1,1,8,2]]", "float", {{11, "True"}}}),
             "640,512");

    const std::string equal = "[[1,8,1,2],[1,8,1,2],[1,8,1,2]]";
    QCOMPARE(amountsOf({"flash_attn::_flash_attn_forward", equal, "float", {{5, "True"}, {6, "3"}}}), "192,256");
    QCOMPARE(amountsOf({"flash_attn::_flash_attn_forward", equal, "float", {{5, "False"}, {6, "-1"}, {7, "3"}}}), ",");
    HostProgram packed;
    add(packed, {"flash_attn::_flash_attn_varlen_forward",
                 "[[10,1,2],[10,1,2],[10,1,2],[4]]",
                 "float",
                 {{5, "6"}, {6, "6"}, {9, "False"}}});
    QCOMPARE(columnsOf(*jobOf({packed.trace()}), "operator_efficiency", {"flops", "estimate"}), "352,true");
    QCOMPARE(amountsOf({"flash_attn_3::fwd", "[[1,8,1,2],[1,8,1,2],[1,8,1,2],[1,8,1,2]]", "float", {{24, "True"}}}),
             ",");
}

void EfficiencyTest::countsWhatMemoryBounds()
{
    QCOMPARE(amountsOf({"aten::native_layer_norm", "[[10,4],[],[4],[4]]"}), "200,352");
    QCOMPARE(amountsOf({"aten::cudnn_batch_norm", "[[10,4]]", "float", {{5, "False"}}}), "80,320");
    QCOMPARE(amountsOf({"aten::native_batch_norm_backward", "[[10,4],[10,4],[4],[4]]"}), "360,496");
    QCOMPARE(amountsOf({"aten::_softmax", "[[10,4],[],[],[10,4]]"}), "200,320");
    QCOMPARE(amountsOf({"triton_poi_fused_0", "[[],[]]"}), ",");
    QCOMPARE(amountsOf({"aten::silu_", "[[10]]"}), "10,80");
    QCOMPARE(amountsOf({"aten::pow", "[[10],[10]]"}), ",");
    QCOMPARE(amountsOf({"aten::mul", "[[5,1],[4]]", "c10::Half float"}), "20,106");
    QCOMPARE(amountsOf({"aten::mul_", "[[5,4],[4]]", "c10::Half float"}), "20,96");
    QCOMPARE(amountsOf({"aten::add", "[[5],[]]", "c10::Half double"}), "5,20");
    QCOMPARE(amountsOf({"aten::copy_", "[[5],[5]]", "c10::Half float"}), "0,30");
    QCOMPARE(amountsOf({"aten::sum", "[[5,4],[],[],[]]", "float", {{1, "[-1]"}}}), "20,100");
    QCOMPARE(amountsOf({"aten::sum", "[[5,4],[]]", "float", {{1, "6"}}}), "20,84");
    QCOMPARE(amountsOf({"aten::sum", "[[5,4],[],[],[]]"}), "20,");
    QCOMPARE(amountsOf({"triton_poi_fused_0", "[[5],[5],[]]"}), ",40");
    QCOMPARE(amountsOf({"triton_tem_fused_0", "[[5]]", "float", {}, ", \"kernel_flop\": 70, \"kernel_num_gb\": 0.5"}),
             "70,500000000");
}

void EfficiencyTest::oddShapesAreUnknown()
{
    for (const char* shapes :
         {"[]", "[[],[]]", "[[2,3]]", "[[2,3],[4,5]]", "[[-2,3],[3,5]]", "[[2.5,3],[3,5]]", "[[[2,3]],[3,5]]",
          "[[2,3],[7,3,5]]", "[[4000000000,4000000000],[4000000000,4000000000]]", "[[99999999999999999999,1],[1,1]]",
          "[null,\"x\"]", "\"text\"", "7", "{\"a\":1}"})
        QVERIFY2(amountsOf({"aten::mm", shapes}) == ",", shapes);
    QCOMPARE(amountsOf({"aten::mm", "[[2,3],[3,4]]", "mystery"}), "48,");
    QCOMPARE(amountsOf({"aten::add", "[[2,3],[4]]"}), ",");
    QCOMPARE(
        amountsOf(
            {"aten::convolution", "[[1,1,8],[1,1,3],[]]", "float", {{3, "[0]"}, {4, "[0]"}, {5, "[1]"}, {6, "False"}}}),
        ",");
}

void EfficiencyTest::randomArgumentsNeverGiveNonsense()
{
    constexpr std::array names{"aten::mm",
                               "aten::baddbmm",
                               "aten::_grouped_mm",
                               "aten::convolution",
                               "aten::convolution_backward",
                               "aten::_flash_attention_forward",
                               "aten::_efficient_attention_backward",
                               "aten::native_batch_norm",
                               "aten::div",
                               "aten::mean",
                               "aten::copy_"};
    constexpr std::array sides{"0", "1", "2", "2", "2", "2", "-1", "9223372036854775807", "[]"};
    constexpr std::array values{"",      "True",   "0",  "1", "[1]", "[-9, 1e300]", "[True, True, False]",
                                "1e308", "[-0.5]", "nan"};
    std::mt19937 random(3);
    HostProgram program = on("NVIDIA H200");
    for (int i = 0; i < 3000; ++i) {
        Call call{names[random() % names.size()], "["};
        const auto rank = random() % 6;
        for (int place = 0, count = int(random() % 16); place < count; ++place) {
            call.shapes += place > 0 ? ",[" : "[";
            for (auto side = random() % 4 == 0 ? 0 : rank; side > 0; --side)
                call.shapes += std::string(sides[random() % sides.size()]) + (side > 1 ? "," : "");
            call.shapes += "]";
            call.values[place] = values[random() % values.size()];
        }
        call.shapes += "]";
        add(program, call);
    }
    const JobPtr job = jobOf({program.trace()});
    for (const char* name : {"operator_efficiency", "efficiency_summary"}) {
        const Table table = answerOf(*findAnalysis(name), {*job, {}, {}, {}}).table;
        QVERIFY(!table.rows.empty());
        for (const Row& row : table.rows) {
            QVERIFY(numberIn(row[table.columnIndex("flops")]) >= 0);
            QVERIFY(std::ranges::all_of(row, [](const Cell& cell) { return std::isfinite(numberIn(cell)); }));
        }
    }
}

void EfficiencyTest::theOutermostOperatorHasAllItsWork()
{
    HostProgram program;
    for (int call = 0; call < 2; ++call) {
        program.range(
            "aten::linear",
            [&] {
                program.range(
                    "aten::mm",
                    [&] {
                        add(program, {"aten::copy_", "[[5],[5]]"}, "transpose", 10);
                        program.kernel("gemm", 30);
                    },
                    "cpu_op", R"("Input Dims": [[2, 3], [3, 4]], "Input type": ["float", "float"])");
            },
            "cpu_op");
    }
    program
        .range(
            "aten::bmm", [] {}, "cpu_op")
        .kernel("alone", 20);
    const JobPtr job = jobOf({program.trace()});
    QCOMPARE(columnsOf(*job, "operator_efficiency", {"operator", "input_dims", "count", "kernel_us"}),
             "aten::mm,\"[[2,3],[3,4]]\",2,80");
    QCOMPARE(columnsOf(*job, "efficiency_summary", {"flops", "covered_pct"}), "96,80");
}

void EfficiencyTest::ratesAgainstTheRoofline()
{
    HostProgram program = on("NVIDIA A100-SXM4-40GB");
    add(program, {"aten::mm", "[[5000,3120],[3120,5000]]", "c10::Half"}, "gemm", 1000);
    add(program, {"aten::neg", "[[155500000]]"}, "neg", 2000);
    add(program, {"aten::copy_", "[[1000],[1000]]"}, "Memcpy HtoD (Pinned -> Device)", 5000);
    const JobPtr job = jobOf({program.trace()});
    QCOMPARE(columnsOf(*job, "operator_efficiency", {"operator", "tflops", "gbps", "bound_by", "peak_pct", "lost_us"}),
             "aten::neg,0.07775,622,memory,40,1200 aten::mm,156,112.4,compute,50,500 aten::copy_,0,0.0016,,,");

    const Answer answer = answerOf(*findAnalysis("operator_efficiency"), {*job, {}, {}, {}});
    const Dots& roofline = std::get<Dots>(answer.charts.at(0).chart);
    QCOMPARE(roofline.lines.at(0).name, "FP16 312 T");
    const HighlightPtr highlight =
        resolveHighlight(rowQuery(*answer.analysis, {}, roofline.dots.at(1).filter, ""), *job, {});
    QCOMPARE(highlight->ranks.at(0).matches, PackedColumn<SliceId>{sliceNamed(*job->ranks.front().data, "gemm")});
    QCOMPARE(answer.litRows(highlight.get()), (std::vector<char>{0, 1, 0}));
}

void EfficiencyTest::aFloatMayRunAsTf32()
{
    const auto shareOf = [](const char* device, const char* kernel, Nanos length) {
        HostProgram program = on(device);
        add(program, {"aten::mm", "[[5000,1560],[1560,5000]]"}, kernel, length);
        return columnsOf(*jobOf({program.trace()}), "operator_efficiency", {"peak_pct"});
    };
    QCOMPARE(shareOf("NVIDIA A100-SXM4-40GB", "sgemm", 8000), "50");
    QCOMPARE(shareOf("NVIDIA A100-SXM4-40GB", "tensorop_gemm", 8000), "6.25");
    QCOMPARE(shareOf("NVIDIA A100-SXM4-40GB", "sgemm", 1000), "50");
    QCOMPARE(shareOf("Tesla V100-PCIE-16GB", "sgemm", 1000), "557.142857");
}

void EfficiencyTest::devicesMatchByWholeNameOrHardware()
{
    QCOMPARE(peaksOf({.name = "NVIDIA H20"}).rateOf(Precision::Bf16), 148.0);
    for (const char* other : {"NVIDIA H20-3e", "NVIDIA GB200", "NVIDIA H100 NVL", "NVIDIA L4", ""})
        QVERIFY2(!peaksOf({.name = other}).gigabytesPerSecond, other);
    QVERIFY(!peaksOf({.name = "Tesla V100-SXM2-16GB"}).rateOf(Precision::Bf16));
    QCOMPARE(peaksOf({"0", "", "9.4", 304, 206141652992}).device, "AMD Instinct MI300X");
    QCOMPARE(peaksOf({"0", "AMD Radeon Graphics", "9.4", 304, 274.8e9}).gigabytesPerSecond, 6000.0);
    QVERIFY(!peaksOf({"0", "", "9.5", 256, 309e9}).gigabytesPerSecond);
    QVERIFY(!peaksOf({"0", "NVIDIA Other", "9.0", 104, 64e9}).gigabytesPerSecond);
}

void EfficiencyTest::theUserStatesAPeak()
{
    HostProgram program = on("Homemade GPU");
    add(program, {"aten::mm", "[[5000,1000],[1000,5000]]", "c10::BFloat16"}, "gemm", 1000);
    const JobPtr job = jobOf({program.trace()});
    QCOMPARE(columnsOf(*job, "operator_efficiency", {"tflops", "peak_pct"}), "50,");
    QCOMPARE(codesOf(runAnalysis("efficiency_summary", *job).notes), "peak-unknown");
    Parameters parameters;
    QVERIFY(parameters.set(peakBandwidth, "1000"));
    for (const char* peak : {"200", "fp8=1, BF16=200"}) {
        QVERIFY(parameters.set(peakFlops, peak));
        QVERIFY(
            rowsOf(runAnalysis("operator_efficiency", *job, {}, {}, parameters)).ends_with(",compute,25,750,false\n"));
        QCOMPARE(rowsOf(runAnalysis("efficiency_summary", *job, {}, {}, parameters)),
                 "0,Homemade GPU,50000000000,50,25,100\n");
    }
    for (const char* peak : {"0", "-1", "fast", "bf16", "bf17=2", "bf16=1,bf16=2", "inf"})
        QVERIFY2(!parameters.set(peakFlops, peak), peak);
}

void EfficiencyTest::aRangeKeepsTheRate()
{
    HostProgram program;
    add(program, {"aten::mm", "[[5000,1000],[1000,5000]]"}, "gemm", 1000);
    const JobPtr job = jobOf({program.trace()});
    const Scope part{.range = TimeRange{job->extent.start + 100'000, job->extent.start + 350'000}};
    QCOMPARE(rowsOf(runAnalysis("efficiency_summary", *job, part)), "0,,12500000000,50,,100\n");
}

void EfficiencyTest::withoutShapesNothingIsZero()
{
    HostProgram program = on("NVIDIA H200");
    program.range(
        "aten::mm", [&] { program.kernel("gemm", 30); }, "cpu_op");
    const JobPtr job = jobOf({program.trace()});
    const Table table = runAnalysis("operator_efficiency", *job);
    QCOMPARE(rowsOf(table), "0,aten::mm,,,1,,,30,,,,,,false\n");
    QVERIFY(mentions(table.notes.at(0).message, "record_shapes=True"));
    QCOMPARE(rowsOf(runAnalysis("efficiency_summary", *job)), "0,NVIDIA H200,,,,0\n");
}

} // namespace traceloom::test

#include "efficiency_test.moc"
