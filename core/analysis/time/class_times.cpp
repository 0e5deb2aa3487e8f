#include "core/analysis/time/class_times.h"

#include "core/analysis/engine/kept_answers.h"
#include "core/analysis/highlight/highlight.h"

#include <map>

namespace traceloom {

auto fieldsOf(MaybeConst<ClassTimes> auto& it)
{
    return std::tie(it.byCombination, it.workCount);
}

namespace {

constexpr const char* wholeTimesKey = "class times";
constexpr const char* stepTimesKey = "class times by step";
constexpr const char* stepSpansKey = "work by step"; // absent if there are several captures

std::optional<std::vector<ClassTimes>> keptTimesByStep(const ScopedRank& scoped)
{
    auto steps = scoped.hasAllTime() ? keptAnswer<std::vector<ClassTimes>>(scoped, stepTimesKey) : std::nullopt;
    if (!steps)
        return std::nullopt;
    steps->resize(scoped.place().data->steps.size());
    for (StepId step = 0; step < steps->size(); ++step)
        (*steps)[step] = scoped.hasStep(step) ? (*steps)[step] : ClassTimes();
    return steps;
}

std::optional<ClassTimes> keptTimes(const ScopedRank& scoped)
{
    const auto whole = scoped.hasAllTime() ? keptAnswer<ClassTimes>(scoped, wholeTimesKey) : std::nullopt;
    const auto steps = whole && !scoped.isWhole() ? keptTimesByStep(scoped) : std::nullopt;
    if (!steps)
        return scoped.isWhole() ? whole : std::nullopt;
    const auto spans = keptAnswer<std::vector<TimeRange>>(scoped, stepSpansKey).value_or(std::vector<TimeRange>());
    ClassTimes sum;
    bool isExact = true;
    for (std::size_t step = 0, previous = 0; step < steps->size(); ++step) {
        if ((*steps)[step].workCount == 0)
            continue;
        if (sum.workCount > 0) {
            isExact = isExact && step < spans.size() && spans[previous].end <= spans[step].start;
            sum.byCombination[0] += isExact ? spans[step].start - spans[previous].end : 0;
        }
        sum += (*steps)[step];
        previous = step;
    }
    return sum.workCount == whole->workCount ? whole : isExact ? std::optional(sum) : std::nullopt;
}

// Sweeps the work in groups; groupOf(slice) is below `groupCount`, or that count for work to leave out.
template <class GroupOf>
std::vector<ClassTimes> sweepGroups(const ScopedRank& scoped, const RankHighlight* highlight, std::size_t groupCount,
                                    GroupOf groupOf)
{
    const Rank& rank = scoped.rank();
    std::vector<ClassTimes> times(groupCount);
    const auto recorder = [&](std::size_t group) {
        return [&own = times[group]](TimeRange stretch, ClassSet running) {
            own.byCombination[running] += stretch.length();
        };
    };
    using Key = std::pair<std::size_t, std::uint32_t>; // group and capture
    std::map<Key, ClassSweep> sweeps;
    auto current = sweeps.end();
    scoped.forEachWork([&](SliceId slice, TimeRange range) {
        const Key key(groupOf(slice), rank.captureOf(slice));
        if (key.first == groupCount)
            return;
        if (current == sweeps.end() || current->first != key)
            current = sweeps.try_emplace(key).first;
        const bool isLit = highlight != nullptr && highlight->isLit(slice);
        current->second.add(range, bitOf(rank.typeOf(slice).workClass) | (isLit ? litBit : 0), recorder(key.first));
        ++times[key.first].workCount;
    });
    for (auto& [key, sweep] : sweeps)
        sweep.finish(recorder(key.first));
    return times;
}

} // namespace

Nanos ClassTimes::where(ClassCondition condition) const
{
    Nanos total = 0;
    for (ClassSet running = 0; running < byCombination.size(); ++running)
        total += condition.holdsFor(running) ? byCombination[running] : 0;
    return total;
}

ClassTimes& ClassTimes::operator+=(const ClassTimes& other)
{
    for (std::size_t i = 0; i < byCombination.size(); ++i)
        byCombination[i] += other.byCombination[i];
    workCount += other.workCount;
    return *this;
}

ClassTimes classTimes(const ScopedRank& scoped, const RankHighlight* highlight)
{
    if (const std::optional<ClassTimes> kept = keptTimes(scoped))
        return *kept;
    return sweepGroups(scoped, highlight, 1, [](SliceId) { return std::size_t(0); }).front();
}

std::vector<ClassTimes> classTimesByStep(const ScopedRank& scoped, const RankHighlight* highlight)
{
    if (auto kept = keptTimesByStep(scoped))
        return std::move(*kept);
    const Rank& rank = scoped.rank();
    return sweepGroups(scoped, highlight, rank.steps.size(),
                       [&](SliceId slice) { return std::min<std::size_t>(rank.step[slice], rank.steps.size()); });
}

void keepClassTimes(const ScopedRank& whole, RankSummary& summary)
{
    const Rank& rank = whole.rank();
    keepAnswer(summary, wholeTimesKey, classTimes(whole));
    keepAnswer(summary, stepTimesKey, classTimesByStep(whole));
    std::vector<TimeRange> spans(rank.steps.size(), TimeRange::nothing());
    for (const SliceId work : rank.work) {
        if (const StepId step = rank.step[work]; step != noStep)
            spans[step] = spans[step].united(rank.range(work));
    }
    if (rank.capture.empty())
        keepAnswer(summary, stepSpansKey, spans);
}

std::string combinationName(ClassSet named)
{
    std::string name;
    for (const WorkClass workClass : {WorkClass::Computation, WorkClass::Communication, WorkClass::Memory}) {
        if ((named & bitOf(workClass)) != 0)
            name.append(name.empty() ? "" : " overlapping ").append(workClassName(workClass));
    }
    return name;
}

} // namespace traceloom
