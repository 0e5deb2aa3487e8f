#include "core/producers/advice.h"

#include "core/producers/producer.h"

#include <algorithm>

namespace traceloom {
namespace {

constexpr Advice adviceOfAnyProducer[]{
    {Recording::DeviceWork, "In this format, classification rules say which slices count as such."},
    {Recording::CallsInWindow, "Check the settings annotation and instance."},
    {Recording::SeveralSteps, "Record three or more."},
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

} // namespace traceloom
