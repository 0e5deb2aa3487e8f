#include "core/producers/pytorch/pytorch.h"

namespace traceloom::pytorch {

std::span<const Advice> advice()
{
    static constexpr Advice all[]{
        {Recording::DeviceWork, "To record it, pass ProfilerActivity.CUDA in the profiler's activities."},
        {Recording::Streams, "To record GPU work, pass ProfilerActivity.CUDA in the profiler's activities."},
        {Recording::HostSlices, "To record them, pass ProfilerActivity.CPU in the profiler's activities."},
        {Recording::PythonFrames, "For Python frames too, record with with_stack=True."},
        {Recording::Launches,
         "To record both, pass ProfilerActivity.CPU and ProfilerActivity.CUDA in the profiler's activities."},
        {Recording::KernelsOfOperators, "It takes ProfilerActivity.CPU and ProfilerActivity.CUDA."},
        {Recording::CallsInWindow, "Check the settings annotation and instance, and record with ProfilerActivity.CPU."},
        {Recording::Queues,
         "Queues are known where the trace has both ProfilerActivity.CPU and ProfilerActivity.CUDA."},
        {Recording::SyncEvents,
         "To record them, pass experimental_config=_ExperimentalConfig(enable_cuda_sync_events=True)."},
        {Recording::Steps, "To mark steps, give the profiler a schedule and call its step() after each."},
        {Recording::SeveralSteps, "Record three or more, with the profiler's schedule."},
        {Recording::StepsOfEveryRank, "Record every rank, with ProfilerActivity.CUDA and a schedule."},
        {Recording::ProcessGroups, "PyTorch names them from version 2.2 on."},
        {Recording::HostAnnotations, "To record some, wrap code in torch.profiler.record_function."},
        {Recording::DeviceAnnotations, "To record some, wrap code in torch.profiler.record_function, with a recent "
                                       "PyTorch and ProfilerActivity.CUDA."},
        {Recording::CopyBandwidth, "ProfilerActivity.CUDA records it on NVIDIA GPUs."},
        {Recording::TensorMemory,
         "To record one, profile with profile_memory, record_shapes and with_stack, call "
         "export_memory_timeline(\"rank0.raw.json.gz\"), and keep that file beside the trace."},
        {Recording::Counters, "PyTorch records those of memory with profile_memory=True."},
        {Recording::HardwareCounters,
         "To record them, pass experimental_config=_ExperimentalConfig("
         "profiler_metrics=[\"kineto__cuda_core_flops\"], profiler_measure_per_kernel=True) to the profiler."},
        {Recording::ExecutionTrace, "To record one, pass execution_trace_observer=ExecutionTraceObserver()"
                                    ".register_callback(FILE) to the profiler, and keep the file beside the trace."},
        {Recording::OperatorLinks,
         "To record one, pass an ExecutionTraceObserver to the profiler, and keep its file beside the trace."},
        {Recording::Shapes,
         "To record them, profile with record_shapes=True, ProfilerActivity.CPU and ProfilerActivity.CUDA."},
        {Recording::Modules, "To record modules, profile with with_stack=True, ProfilerActivity.CPU and "
                             "ProfilerActivity.CUDA. Compiled code and graph replays call none."},
        {Recording::Allocations, "Profile with profile_memory=True and with_stack=True, or call "
                                 "torch.cuda.memory._record_memory_history() before the work and "
                                 "_dump_snapshot(\"rank0.pickle\") after it, and open that file."},
        {Recording::AllocationSites,
         "It takes a memory snapshot, or a trace with profile_memory=True from a PyTorch of 2022 or later."},
        {Recording::Iterations, "vLLM and SGLang mark them when their own profiler records with ProfilerActivity.CPU."},
    };
    return all;
}

} // namespace traceloom::pytorch
