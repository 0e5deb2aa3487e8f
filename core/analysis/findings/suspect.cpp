#include "core/analysis/findings/suspect.h"

#include "core/analysis/replay/code_place.h"
#include "core/base/text.h"

namespace traceloom {

const RankEvidence* Inquiry::evidenceOf(const JobRank& rank) const
{
    return replayer != nullptr ? &replayer->graph().evidence[std::size_t(&rank - job.ranks.data())] : nullptr;
}

std::optional<std::string> Inquiry::placeOf(const JobRank& rank, std::string_view name) const
{
    std::string place;
    if (const RankEvidence* evidence = evidenceOf(rank); evidence != nullptr && evidence->places.contains(name)) {
        place = evidence->places.find(name)->second;
    } else if (const auto callers = rank.digest->callers.find(rank.digest->names.find(name).value_or(0));
               callers != rank.digest->callers.end()) {
        std::vector<std::string_view> stack{name};
        for (const StringId caller : callers->second)
            stack.push_back(rank.digest->names[caller]);
        place = placeAmong(stack);
    }
    return place.empty() ? std::nullopt : std::optional(std::move(place));
}

std::vector<RankStep> Inquiry::steps() const
{
    std::vector<RankStep> all;
    for (const std::vector<RankStep>& own : blame.steps) {
        if (!own.empty() && scope.hasRank(own.front().rank->number))
            all.insert(all.end(), own.begin(), own.end());
    }
    return all;
}

double valueFor(const std::vector<Nanos>& bySteps, const RankStep& step)
{
    const auto id = std::size_t(step.step - step.rank->digest->steps.data());
    return id < bySteps.size() ? double(bySteps[id]) : 0;
}

void setPlace(Finding& finding, const std::string& name, const std::string& where)
{
    finding.name = name;
    finding.where = where.empty() ? std::nullopt : std::optional(where);
}

std::string atPlace(const Finding& finding)
{
    std::string place = finding.where.value_or("");
    if (const std::string own = " > " + finding.name.value_or(""); place.ends_with(own))
        place.resize(place.size() - own.size() - (place.ends_with(" > …" + own) ? std::string_view(" > …").size() : 0));
    return !place.empty() && place != finding.name ? ", at " + printable(place) : "";
}

std::string atPlaceInBrackets(const Finding& finding)
{
    const std::string place = atPlace(finding);
    return place.empty() ? "" : " (" + place.substr(2) + ")";
}

} // namespace traceloom
