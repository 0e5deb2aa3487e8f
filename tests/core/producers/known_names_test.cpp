#include "core/analysis/registry.h"
#include "core/model/rules/work_rules.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

// What the producers' data and the built-in rules make of the names of libraries and profilers.
class KnownNamesTest : public QObject {
    Q_OBJECT

    // Those of the API calls that have the trait, or that lack it.
    static std::string callsWhere(Trait trait, bool isHad, const std::vector<std::string>& names)
    {
        Trace trace;
        Nanos time = 0;
        for (const std::string& name : names)
            trace.host("cuda_runtime", name, time += 10, 5);
        const JobPtr job = jobOf({trace});
        const Rank& rank = *job->ranks.front().data;
        std::string found;
        for (const std::string& name : names)
            found += rank.typeOf(sliceNamed(rank, name)).has(trait) == isHad ? name + " " : "";
        return found;
    }

private slots:
    void callsThatBlock();
    void callsThatLaunch();
    void kernelsThatCommunicate();
    void theirNeighboursCompute();
    void otherDevicesHaveLaunches();
    void instantsWrittenAsSpans();
    void ascendUnderPyTorch();
};

TRACELOOM_TEST(KnownNamesTest)

} // namespace traceloom::test

namespace traceloom::test {

void KnownNamesTest::callsThatBlock()
{
    const std::vector<std::string> always{"cuStreamSynchronize",
                                          "cuCtxSynchronize_v2",
                                          "cuEventSynchronize",
                                          "cudaStreamSynchronize_ptsz",
                                          "cudaStreamSynchronize_ptsz_v7000",
                                          "cudaDeviceSynchronize_v3020",
                                          "cudaMemcpy",
                                          "cudaMemcpy_ptds",
                                          "cuMemcpyDtoH_v2_ptds",
                                          "hipStreamSynchronize_spt",
                                          "hipMemcpy_spt",
                                          "hipMemcpyDtoH",
                                          "urQueueFinish",
                                          "urEventWait",
                                          "zeEventHostSynchronize"};
    const std::vector<std::string> atTimes{"cudaMemcpyAsync_ptsz", "cuMemcpyDtoHAsync_v2", "hipMemcpyAsync_spt",
                                           "cuEventQuery"};
    const std::vector<std::string> never{"cudaStreamWaitEvent", "cuMemcpyDtoD_v2", "cudaGraphAddMemcpyNode",
                                         "urEnqueueEventsWait"};
    QCOMPARE(callsWhere(Trait::Blocking, false, always), "");
    QCOMPARE(callsWhere(Trait::MayBlock, false, always), "");
    QCOMPARE(callsWhere(Trait::Blocking, true, atTimes), "");
    QCOMPARE(callsWhere(Trait::MayBlock, false, atTimes), "");
    QCOMPARE(callsWhere(Trait::MayBlock, true, never), "");
}

void KnownNamesTest::callsThatLaunch()
{
    QCOMPARE(callsWhere(Trait::Launch, false,
                        {"cuLaunchKernelEx_ptsz", "cudaLaunch_v3020", "cuLaunchGridAsync", "hipGraphLaunch_spt",
                         "urEnqueueKernelLaunch", "zeCommandListAppendLaunchKernel", "cudaLaunchHostFunc"}),
             "cudaLaunchHostFunc ");
    QCOMPARE(
        callsWhere(Trait::MeasuredLaunch, false, {"cuLaunchKernel", "cudaLaunchCooperativeKernel", "cudaGraphLaunch"}),
        "cudaGraphLaunch ");
    QCOMPARE(callsWhere(Trait::DriverLock, false, {"cudaLaunchKernel_ptsz", "cudaHostAlloc_v3020", "cudaMalloc"}),
             "cudaMalloc ");
    QCOMPARE(callsWhere(Trait::GraphCapture, false,
                        {"cuStreamBeginCapture_v2", "urCommandBufferAppendKernelLaunchExp", "cudaStreamIsCapturing"}),
             "cudaStreamIsCapturing ");
}

void KnownNamesTest::kernelsThatCommunicate()
{
    for (const char* name :
         {"oneccl_allreduce_small_kernel_block<float>",
          "_ZTS21oneccl_invoke_barrier",
          "AllreduceMediumKernel_2rank<float>",
          "void mscclpp::collective::allreducePacket<float>(float*)",
          "_ZN7mscclpp10collective18allgatherFullmesh2EPv",
          "EpDispatchInterNodeV1Kernel_fp8_ocp",
          "_ZN4mori3moe24EpCombineIntraNodeKernelIfEEvNS0_21EpDispatchCombineArgsIT_EE",
          "void (anonymous namespace)::dispatchKernel<10u, true, false>(int*, unsigned long, std::byte*)",
          "void <unnamed>::combineKernel<float, __half, (unsigned long)32, (bool)0, (bool)1>(T2 *)",
          "_ZN12_GLOBAL__N_114dispatchKernelILj10ELb1ELb1EEEvPimPSt4byte",
          "void a2a_combine_recv_kernel<16u>(unsigned long)",
          "_ZN7deep_ep9intranode8dispatchILi8ELi768EEEvP4int4",
          "void hybrid_ep::combine_kernel<4>(int)",
          "void tensorrt_llm::kernels::moe_comm::moeA2ADispatchKernel<8>(int const*)",
          "flashinfer::trtllm_alltoall::moeAllToAllKernel(MoeEpWorldInfo)",
          "void flashinfer::trtllm_mnnvl_allreduce::twoshotAllreduceKernel<2, __half>(int)",
          "void tensorrt_llm::kernels::oneShotAllReduceKernel<__half, 8>(AllReduceParams)",
          "void (anonymous namespace)::all_reduce_one_shot_push_kernel<__half, 4u, true>(int)",
          "void quickreduce::allreduce_prototype_twoshot<Codec, __half>(__half const*)",
          "_ZN5aiter33reduce_scatter_cross_device_storeIDF16bLi8EEEvPNS_8RankDataENS_11RankSignalsE",
          "void aiter::any_collective<float, 8>(aiter::RankData*, aiter::RankSignals, int)",
          "c10d::symmetric_memory::barrier_kernel(unsigned int**, int, int, int, unsigned long)"})
        QVERIFY2(classifyWork({name, "kernel"}).workClass == WorkClass::Communication, name);
}

void KnownNamesTest::theirNeighboursCompute()
{
    for (const char* name :
         {"void mori::moe::EpDispatchCopyToStaging<float>(mori::moe::EpDispatchCombineArgs<float>)",
          "mori_ConvertDispatchOutputKernel", "void vllm::moe::moe_align_block_size_kernel<int>(int const*)",
          "void tensorrt_llm::kernels::cutlass_kernels::finalizeMoeRoutingKernel<__half>(__half const*)",
          "tensorrt_llm::kernels::moe_comm::moeA2APrepareDispatchKernel(int*)",
          "tensorrt_llm::kernels::moe_prepare::computeCumsumDevice(int*, int*, int)",
          "void hybrid_ep::scan<256, 108>(void const*)", "deepep_permute_triton_kernel",
          "void aiter::local_device_load_rmsnorm<float, 512, 2>(aiter::RankSignals, float*)",
          "void flash::flash_fwd_splitkv_combine_kernel<Traits, 4, true, true>(Params)",
          "void splitKCombineKernel<float, true, true>(float*)", "void dispatchKernel<float>(float*)",
          "triton_poi_fused_symmetric_memory_add_0"})
        QVERIFY2(classifyWork({name, "kernel"}).workClass == WorkClass::Computation, name);
}

void KnownNamesTest::otherDevicesHaveLaunches()
{
    for (const char* category : {"xpu_runtime", "xpu_driver", "privateuse1_runtime", "privateuse1_driver", "hpu_op"}) {
        // A wait within a call may repeat its correlation, and come first.
        Trace trace;
        trace.slice("xpu_sync", "zeEventHostSynchronize", -1, 1, 1500, 100, R"("correlation": 1)");
        trace.host(category, "enqueue", 1000, 2000, R"("correlation": 1)").kernel("gemm", 5000, 7000, 1);
        const JobPtr job = jobOf({trace});
        QCOMPARE(rowsOf(runAnalysis("launch_stats", *job)), "0,1,2,7,2\n");
        const Rank& rank = *job->ranks.front().data;
        QVERIFY(rank.typeOf(sliceNamed(rank, "zeEventHostSynchronize")).has(Trait::Blocking));
    }
}

void KnownNamesTest::instantsWrittenAsSpans()
{
    Trace trace;
    trace.op("aten::empty", 1000, 4000).op("aten::mm", 6000, 2000);
    trace.host("cpu_instant_event", "[memory]", 2000, 90'000, R"("Device Id": 0, "Total Allocated": 512)");
    trace.host("cpu_instant_event", "[OutOfMemory]", 7000, 85'000);
    const JobPtr job = jobOf({trace});
    QCOMPARE(rowsOf(runAnalysis("slice_stats", *job)),
             "0,aten::empty,1,4,4,host\n0,aten::mm,1,2,2,host\n0,[OutOfMemory],1,0,0,host\n0,[memory],1,0,0,host\n");
    QCOMPARE(rowsOf(runAnalysis("counter_stats", *job)), "0,GPU 0 · allocated memory,1,512,512\n");
    QCOMPARE(codesOf(importText(trace.json()).diagnostics), "instants-with-duration");
}

void KnownNamesTest::ascendUnderPyTorch()
{
    const Folder folder;
    folder.write("trace_view.json", R"([
{"ph": "X", "cat": "cpu_op", "name": "ProfilerStep#3", "pid": 1, "tid": 1, "ts": "0", "dur": 900},
{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": "5", "dur": 10},
{"ph": "X", "name": "Node@launch", "pid": 2, "tid": 1, "ts": "20", "dur": 5},
{"ph": "X", "name": "AscendCL@aclrtSynchronizeStreamWithTimeout", "pid": 2, "tid": 1, "ts": "30", "dur": 800},
{"ph": "s", "cat": "HostToDevice", "name": "HostToDevice7", "id": "7", "pid": 2, "tid": 1, "ts": "20"},
{"ph": "f", "cat": "HostToDevice", "name": "HostToDevice7", "id": "7", "pid": 3, "tid": 2, "ts": "100", "bp": "e"},
{"ph": "X", "name": "MatMul", "pid": 3, "tid": 2, "ts": "100", "dur": 70, "args": {"Task Type": "KERNEL_AICORE"}},
{"ph": "X", "name": "Attention", "pid": 3, "tid": 2, "ts": "200", "dur": 60, "args": {"Task Type": "KERNEL_MIX_AIC"}},
{"ph": "X", "name": "copy", "pid": 3, "tid": 2, "ts": "300", "dur": 50, "args": {"Task Type": "PCIE_DMA_SQE"}},
{"ph": "X", "name": "wait", "pid": 3, "tid": 2, "ts": "400", "dur": 300, "args": {"Task Type": "EVENT_WAIT"}},
{"ph": "X", "name": "allreduceAicpuKernel", "pid": 3, "tid": 2, "ts": "710", "dur": 99, "args": {"Task Type": "AI_CPU"}},
{"ph": "X", "name": "hcom_allReduce__1", "pid": 4, "tid": 0, "ts": "715", "dur": 90},
{"ph": "X", "name": "Communication", "pid": 5, "tid": 0, "ts": "715", "dur": 90},
{"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "CANN"}},
{"ph": "M", "name": "process_name", "pid": 3, "args": {"name": "Ascend Hardware"}},
{"ph": "M", "name": "process_name", "pid": 4, "args": {"name": "Communication"}},
{"ph": "M", "name": "process_name", "pid": 5, "args": {"name": "Overlap Analysis"}},
{"ph": "M", "name": "thread_name", "pid": 3, "tid": 2, "args": {"name": "Stream 2"}},
{"ph": "M", "name": "thread_name", "pid": 4, "tid": 0, "args": {"name": "Group 0 Communication"}},
{"ph": "M", "name": "thread_name", "pid": 5, "tid": 0, "args": {"name": "Communication"}}])");
    const JobPtr job = folder.load();
    const Rank& rank = *job->ranks.front().data;
    std::string work;
    for (const SliceId slice : rank.work)
        work.append(rank.name(slice)).append("=").append(workClassName(rank.typeOf(slice).workClass)).append(" ");
    QCOMPARE(work, "MatMul=COMPUTATION Attention=COMPUTATION copy=MEMORY hcom_allReduce__1=COMMUNICATION ");
    QCOMPARE(rank.role(sliceNamed(rank, "aten::mm")), Role::Operator);
    QCOMPARE(rank.launch[sliceNamed(rank, "MatMul")], sliceNamed(rank, "Node@launch"));
    QCOMPARE(rank.steps.at(rank.step[sliceNamed(rank, "MatMul")]).number, 3);
    QVERIFY(rank.typeOf(sliceNamed(rank, "AscendCL@aclrtSynchronizeStreamWithTimeout")).has(Trait::Blocking));
}

} // namespace traceloom::test

#include "known_names_test.moc"
