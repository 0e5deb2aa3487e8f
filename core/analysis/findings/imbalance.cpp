#include "core/analysis/findings/finding.h"
#include "core/base/format.h"
#include "core/base/text.h"

#include <map>
#include <set>

namespace traceloom {

void joinPausesInTurn(std::vector<Finding>& culprits, std::size_t rankCount, std::size_t stepCount)
{
    std::map<std::optional<std::int64_t>, const Finding*> worstOfStep;
    std::map<std::optional<std::string>, double> byName;
    std::set<std::optional<int>> ranks;
    for (const Finding& culprit : culprits) {
        if (culprit.kind != "pause")
            continue;
        const Finding*& worst = worstOfStep[culprit.step];
        worst = worst == nullptr || culprit.saving > worst->saving ? &culprit : worst;
        byName[culprit.name] += *culprit.saving;
        ranks.insert(culprit.rank);
    }
    if (worstOfStep.size() < 3 || worstOfStep.size() * 4 < stepCount ||
        ranks.size() < std::min<std::size_t>(rankCount, 3))
        return;
    Finding imbalance{.kind = "imbalance", .saving = 0, .shownStep = worstOfStep.begin()->first};
    for (const auto& [step, worst] : worstOfStep)
        *imbalance.saving += *worst->saving;
    imbalance.name = std::ranges::max_element(byName, {}, [](const auto& entry) { return entry.second; })->first;
    imbalance.message = counted(std::ssize(ranks), "rank") + " take turns to be the slow one, in " +
                        formatCount(std::ssize(worstOfStep)) + " of " + counted(std::int64_t(stepCount), "step") +
                        ", mostly in “" + printable(imbalance.name.value_or("")) + "”. " +
                        savingSentence(*imbalance.saving) +
                        " Give the ranks equal work in each step, as by packing sequences to one length.";
    std::erase_if(culprits, [](const Finding& culprit) { return culprit.kind == "pause"; });
    culprits.push_back(std::move(imbalance));
}

} // namespace traceloom
