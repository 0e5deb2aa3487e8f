#include "core/producers/advice.h"

#include "core/base/text.h"
#include "core/producers/producer.h"

#include <algorithm>

namespace traceloom {
namespace {

constexpr Advice adviceOfAnyProducer[]{
    {Recording::DeviceWork, "In this trace format, classification rules decide which slices count as GPU work."},
    {Recording::CallsInWindow, "Check the settings “annotation” and “instance”."},
    {Recording::Iterations,
     "TensorRT-LLM marks iterations with NVTX ranges, which may need TLLM_LLMAPI_ENABLE_NVTX=1."},
    {Recording::Steps, "Choose as the step marker an event that occurs once per step (the setting step_marker)."},
    {Recording::SeveralSteps, "Record three or more steps."},
    {Recording::StepsOfEveryRank, "Record every rank."},
};

std::span<const Advice> ownAdviceOf(std::string_view producer)
{
    return producerNamed(producer).advice;
}

} // namespace

std::string_view adviceOn(Recording recording, const Job& job)
{
    // The files that open without a rank are all PyTorch's. Of several producers, one that has advice speaks.
    std::string_view producer = job.ranks.empty() ? "PyTorch" : "";
    for (const JobRank& rank : job.ranks) {
        if (ownAdviceOf(producer).empty())
            producer = rank.data->info.producer;
    }
    for (const std::span<const Advice> table : {ownAdviceOf(producer), std::span<const Advice>(adviceOfAnyProducer)}) {
        if (const auto found = std::ranges::find(table, recording, &Advice::recording); found != table.end())
            return found->sentence;
    }
    return {};
}

std::string withAdvice(const Absence& absence, const Job& job)
{
    const std::string_view advice = adviceOn(absence.needs, job);
    return std::string(absence.why).append(advice.empty() ? "" : " ").append(advice);
}

std::string_view remedyFor(std::string_view topic, std::string_view name, std::string_view producer,
                           std::optional<std::uint64_t> traits)
{
    const auto holds = [&](const Remedy& remedy) {
        const bool fitsTraits = traits ? (*traits & remedy.with) == remedy.with && (*traits & remedy.without) == 0
                                       : (remedy.with | remedy.without) == 0;
        return fitsTraits && std::ranges::count(remedy.topics, topic) > 0 &&
               (remedy.nameParts.empty() ||
                std::ranges::any_of(remedy.nameParts, [&](const std::string& part) { return mentions(name, part); }));
    };
    std::vector<const Producer*> advisers{&producerNamed(producer)};
    for (const Producer& library : producers()) {
        if (library.advisesAll)
            advisers.push_back(&library);
    }
    for (const Producer* adviser : advisers) {
        if (const auto remedy = std::ranges::find_if(adviser->remedies, holds); remedy != adviser->remedies.end())
            return remedy->sentence;
    }
    return {};
}

} // namespace traceloom
