#include "core/model/work_rules.h"

#include "core/support/text.h"

#include <algorithm>

namespace traceloom {
namespace {

// The loose tests see the name in lower case and without a leading "void ".
enum class RuleTest { Always, NamesCollective, StartsWith, LooselyStartsWith, LooselyContains };

struct WorkRule {
    WorkClass result;
    std::string_view category; // empty for any
    RuleTest test;
    std::vector<std::string_view> texts;
};

const std::vector<WorkRule>& workRules()
{
    using enum WorkClass;
    static const std::vector<WorkRule> rules{
        {Memory, "gpu_memcpy", RuleTest::Always},
        {Memory, "gpu_memset", RuleTest::Always},
        {Memory, "", RuleTest::StartsWith, {"__amd_rocclr_copy", "__amd_rocclr_fill"}},
        {Memory, "mtia_ccp_events", RuleTest::StartsWith, {"dma"}},
        {Other,
         "mtia_ccp_events",
         RuleTest::StartsWith,
         {"runFunction", "job_exe", "packet", "pe_exe", "cpum_exe_subgraph", "collective_subgraph_execution"}},
        {Communication, "", RuleTest::NamesCollective},
        // Fused kernels are named after their neighbours, collectives among them.
        {Computation, "", RuleTest::StartsWith, {"triton_"}},
        {Communication, "", RuleTest::LooselyStartsWith, {"nccl", "rccl", "msccl", "hccl"}},
        {Communication,
         "",
         RuleTest::LooselyContains,
         {"ncclkernel", "nccldevkernel", "nvshmem", "barrier_on_stream_kernel",
          "deep_ep::", "dpsk::ep::", "cross_device_reduce", "allreduce_fusion", "one_shot_all_reduce",
          "two_shot_all_reduce", "multimem_all_reduce", "multimem_all_gather"}},
    };
    return rules;
}

bool matchesRule(const WorkRule& rule, const WorkTraits& work, std::string_view looseName)
{
    if (!rule.category.empty() && rule.category != work.category)
        return false;
    const auto anyText = [&](auto test) { return std::any_of(rule.texts.begin(), rule.texts.end(), test); };
    switch (rule.test) {
    case RuleTest::Always: return true;
    case RuleTest::NamesCollective: return work.namesCollective;
    case RuleTest::StartsWith: return anyText([&](std::string_view text) { return work.name.starts_with(text); });
    case RuleTest::LooselyStartsWith:
        return anyText([&](std::string_view text) { return looseName.starts_with(text); });
    case RuleTest::LooselyContains:
        return anyText([&](std::string_view text) { return looseName.find(text) != std::string_view::npos; });
    }
    return false;
}

} // namespace

WorkClass classifyWork(const WorkTraits& work)
{
    std::string looseName = toLower(work.name);
    if (looseName.starts_with("void "))
        looseName.erase(0, 5);
    for (const WorkRule& rule : workRules()) {
        if (matchesRule(rule, work, looseName))
            return rule.result;
    }
    return WorkClass::Computation;
}

} // namespace traceloom
