#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "core/model/names/demangle.h"
#include "core/model/names/labels.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

class NamesTest : public QObject {
    Q_OBJECT

    static std::vector<std::string> labelsOf(const std::vector<std::string>& names)
    {
        std::vector<std::string> labels(names.size());
        std::ranges::transform(names, labels.begin(),
                               [](const std::string& name) { return displayName(name, Role::Work); });
        tellApart(std::vector<std::string_view>(names.begin(), names.end()), labels);
        return labels;
    }

private slots:
    void demanglesWhatTheLibraryRefuses();
    void aShortNameKeepsTheFunctorAndTheTile();
    void lookAlikesGetWhatTellsThemApart();
    void noTwoRandomNamesReadTheSame();
    void chartsAndTablesTellNamesApart();
    void aFrameKeepsItsFileAndFunction();
    void countersDoNotTellNamesApart();
};

TRACELOOM_TEST(NamesTest)

void NamesTest::demanglesWhatTheLibraryRefuses()
{
    QCOMPARE(demangled("_Z6vecAddPfS_i"), "vecAdd");
    QCOMPARE(demangled("_ZL4stepv"), "step");
    QCOMPARE(demangled("_ZN2ck12_GLOBAL__N_14gemmIDF16bLi128ELb1EfEEvPT_"), "ck::gemm<bfloat16, 128, true, float>");
    QCOMPARE(demangled("_ZN4tile6kentryILin1ENS_4NormINS_5ShapeIJLi1ELi64EEEES2_EELNS_4KindE3EEEvv"),
             "tile::kentry<-1, Norm<Shape<1, 64>, …>, 3>");
    QCOMPARE(demangled("_ZN2ck4gemmILi12"), "ck::gemm<12>");
    for (const char* plain : {"_Z", "_Zoo", "gemm", "_ZNE"})
        QCOMPARE(demangled(plain), plain);
}

void NamesTest::aShortNameKeepsTheFunctorAndTheTile()
{
    const std::pair<const char*, const char*> cases[] = {
        {"void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<c10::BFloat16, float, "
         "at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> >(int)",
         "MulFunctor (vectorized_elementwise)"},
        {"void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl<at::native::(anonymous namespace)::"
         "direct_copy(at::TensorIteratorBase&)::{lambda()#3}> >(int)",
         "direct_copy (elementwise)"},
        {"void cutlass::Kernel2<cutlass_80_gemm_64x64>(cutlass_80_gemm_64x64::Params)", "cutlass_80_gemm_64x64"},
        {"Cijk_Alik_Bljk_BBS_BH_UserArgs_MT256x128x64_MI16x16x1_SN_LDSB0_AFC1_AFEM1_ASEM1",
         "Cijk_Alik_Bljk_BBS_BH_UserArgs_MT256x128x64…"},
        {"_ZN4tile6kentryILi1ENS_4NormIDF16bEEEEvv", "Norm"},
        {"void vllm::(anonymous namespace)::rotary<float>(long const*)", "vllm::rotary"},
        {"Memcpy HtoD (Pinned -> Device)", "Memcpy HtoD (Pinned -> Device)"},
        {"", "(unnamed)"}};
    for (const auto& [name, label] : cases)
        QCOMPARE(displayName(name, Role::Work), label);
}

void NamesTest::lookAlikesGetWhatTellsThemApart()
{
    QCOMPARE(
        labelsOf({"void f<4, c10::Half>()", "void f<2, float>()", "void f<8, float>()", "void f<4, c10::Half>()", "g"}),
        (std::vector<std::string>{"f · Half", "f · float · 2", "f · float · 8", "f · Half", "g"}));
    QCOMPARE(labelsOf({"f(int)", "f(int&)"}), (std::vector<std::string>{"f #2", "f #1"}));
}

void NamesTest::noTwoRandomNamesReadTheSame()
{
    constexpr std::array pieces{"_Z", "N", "I", "E", "L",  "i",      "3foo",  "S_",   "9",
                                "<",  ">", "(", ")", "::", "Kernel", "_8x8_", "\xff", " "};
    std::mt19937 random(17);
    std::set<std::string> distinct;
    while (distinct.size() < 5000) {
        std::string name = distinct.size() % 2 == 0 ? "_ZN" : "Kernel<";
        for (auto count = random() % 14; count > 0; --count)
            name += pieces[random() % pieces.size()];
        distinct.insert(name);
    }
    const std::vector<std::string> labels = labelsOf({distinct.begin(), distinct.end()});
    QCOMPARE(std::set(labels.begin(), labels.end()).size(), distinct.size());
}

void NamesTest::chartsAndTablesTellNamesApart()
{
    const std::string shared = "void apply<" + std::string(80, 'x');
    const JobPtr job = jobOf({Trace().kernel(shared + ", float>()", 1, 30).kernel(shared + ", double>()", 50, 20)});
    const Answer answer = answerOf(*findAnalysis("slice_stats"), {*job, {}, {}, {}});
    QCOMPARE(answer.barsAt(0).bars.at(0).label, "apply · float");
    QCOMPARE(shownText(answer.table.rows.at(1)[1], answer.table.columns[1]), "apply · double");
    QVERIFY(tableAsText(runAnalysis("kernel_stats", *job)).find("apply · double") != std::string::npos);
    QVERIFY(tableAsCsv(answer.table).find(shared) != std::string::npos);
}

void NamesTest::aFrameKeepsItsFileAndFunction()
{
    const std::string frame = "/" + std::string(120, 'a') + "/site-packages/models/llama.py(12): forward";
    QCOMPARE(displayName(frame, Role::PythonFrame), "…/site-packages/models/llama.py(12): forward");
    const JobPtr job = jobOf({Trace().host("python_function", std::string(90, 'a') + ".py(3): run", 1, 5)});
    QVERIFY(tableAsText(runAnalysis("slice_stats", *job)).find(" …aaa") != std::string::npos);
    QVERIFY(tableAsText(runAnalysis("slice_stats", *job)).find("a.py(3): run") != std::string::npos);
}

void NamesTest::countersDoNotTellNamesApart()
{
    QCOMPARE(stableName("model.py(120): forward"), "model.py: forward");
    QCOMPARE(stableName("<built-in method to of Tensor object at 0x7f01ab>"), "<built-in method to of Tensor object>");
    QCOMPARE(stableName("aten::mm, seq = 3, op_id = 7"), "aten::mm");
    QCOMPARE(stableName("ProfilerStep#12"), "ProfilerStep");
    for (const char* kept : {"Optimizer.step#SGD.step", "nn.Module: Linear_4", "f<(int)3>(4)", "#1", "12"})
        QCOMPARE(stableName(kept), kept);
}

} // namespace traceloom::test

#include "names_test.moc"
