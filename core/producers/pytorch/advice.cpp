#include "core/producers/pytorch/pytorch.h"

namespace traceloom::pytorch {

std::span<const Advice> advice()
{
    static constexpr Advice all[]{
        {Recording::DeviceWork, "To record GPU work, pass ProfilerActivity.CUDA in the profiler's activities."},
        {Recording::Streams, "To record GPU work, pass ProfilerActivity.CUDA in the profiler's activities."},
        {Recording::HostSlices, "To record CPU events, pass ProfilerActivity.CPU in the profiler's activities."},
        {Recording::PythonFrames, "For Python frames too, record with with_stack=True."},
        {Recording::Launches, "To record launches and their kernels, pass ProfilerActivity.CPU and "
                              "ProfilerActivity.CUDA in the profiler's activities."},
        {Recording::KernelsOfOperators, "Record with both ProfilerActivity.CPU and ProfilerActivity.CUDA."},
        {Recording::CallsInWindow,
         "Check the settings “annotation” and “instance”, and record with ProfilerActivity.CPU."},
        {Recording::Queues,
         "Queue lengths need a trace recorded with both ProfilerActivity.CPU and ProfilerActivity.CUDA."},
        {Recording::SyncEvents,
         "To record them, pass experimental_config=_ExperimentalConfig(enable_cuda_sync_events=True)."},
        {Recording::Steps, "To mark steps, give the profiler a schedule and call prof.step() after each iteration."},
        {Recording::SeveralSteps, "Record three or more steps, as with torch.profiler.schedule(..., active=3)."},
        {Recording::StepsOfEveryRank, "Record every rank, with ProfilerActivity.CUDA and a schedule."},
        {Recording::ProcessGroups, "PyTorch 2.2 and later record process groups."},
        {Recording::HostAnnotations, "To add annotations, wrap code in torch.profiler.record_function."},
        {Recording::DeviceAnnotations, "To add annotations, wrap code in torch.profiler.record_function, with a recent "
                                       "PyTorch and ProfilerActivity.CUDA."},
        {Recording::CopyBandwidth, "ProfilerActivity.CUDA records memcpy bandwidth on NVIDIA GPUs."},
        {Recording::TensorMemory,
         "To record one, profile with profile_memory, record_shapes and with_stack, call "
         "export_memory_timeline(\"rank0.raw.json.gz\"), and keep that file next to the trace."},
        {Recording::Counters, "PyTorch records memory counters with profile_memory=True."},
        {Recording::HardwareCounters,
         "To record them, pass experimental_config=_ExperimentalConfig("
         "profiler_metrics=[\"kineto__cuda_core_flops\"], profiler_measure_per_kernel=True) to the profiler."},
        {Recording::ExecutionTrace,
         "To record one, pass execution_trace_observer=ExecutionTraceObserver().register_callback(FILE) to the "
         "profiler, and keep the file next to the trace."},
        {Recording::OperatorLinks,
         "To record one, pass an ExecutionTraceObserver to the profiler, and keep its file next to the trace."},
        {Recording::Shapes,
         "To record input shapes, profile with record_shapes=True, ProfilerActivity.CPU and ProfilerActivity.CUDA."},
        {Recording::Modules, "To record modules, profile with with_stack=True, ProfilerActivity.CPU and "
                             "ProfilerActivity.CUDA. Compiled code and CUDA graph replays do not call modules."},
        {Recording::Allocations, "Profile with profile_memory=True and with_stack=True, or call "
                                 "torch.cuda.memory._record_memory_history() before the work and "
                                 "_dump_snapshot(\"rank0.pickle\") after it, and open that file."},
        {Recording::AllocationSites, "This needs a memory snapshot, or a trace recorded with profile_memory=True by a "
                                     "PyTorch release from 2022 or later."},
        {Recording::Iterations,
         "vLLM and SGLang mark iterations when their own profiler records with ProfilerActivity.CPU."},
    };
    return all;
}

} // namespace traceloom::pytorch
