#include "core/analysis/highlight/remote_matches.h"

#include <utility>

namespace traceloom {

auto fieldsOf(MaybeConst<PathLeg> auto& it)
{
    return std::tie(it.slice, it.range);
}

namespace {

auto plainPartsOf(MaybeConst<RankMatches> auto& it)
{
    return std::tie(it.extent, it.path, it.isPathOfJob, it.litNames, it.litSteps, it.litPicture.extent,
                    it.litPicture.cells, it.matchPicture.extent, it.matchPicture.cells);
}

// As steps from one value to the next, which are short.
template <class Value>
void putSteps(Encoder& out, const PackedColumn<Value>& values)
{
    out.put(values.size());
    for (std::int64_t last = 0; const Value value : values)
        out.put(wrappedDifference(value, std::exchange(last, value)));
}

template <class Value>
std::vector<Value> takeSteps(Decoder& in)
{
    std::vector<Value> values(in.takeCount());
    for (std::int64_t last = 0; Value & value : values)
        value = Value(last = wrappedSum(last, in.take<std::int64_t>()));
    return values;
}

RankMatches takeMatches(Decoder& in, TimeRange extentOfRank)
{
    RankMatches found;
    auto parts = plainPartsOf(found);
    in.get(parts);
    found.matches = PackedColumn<SliceId>(takeSteps<SliceId>(in));
    const std::vector<Nanos> starts = takeSteps<Nanos>(in);
    auto litTime = in.take<std::vector<TimeRange>>();

    const auto isTime = [](Nanos time) { return time >= -maxTime && time <= maxTime; };
    const auto isRange = [&](TimeRange range) { return isTime(range.start) && isTime(range.end) && range.isValid(); };
    const auto isPicture = [&](const CoarsePicture& picture) {
        return picture.cells.empty() || (picture.isSound() && picture.extent == extentOfRank);
    };
    requireSense(starts.size() == found.matches.size() && std::ranges::is_sorted(starts) &&
                 std::ranges::all_of(starts, isTime) && std::ranges::all_of(litTime, isRange) &&
                 std::ranges::all_of(found.path, isRange, &PathLeg::range) &&
                 (!found.extent.isValid() || isRange(found.extent)) && isPicture(found.litPicture) &&
                 isPicture(found.matchPicture));
    found.starts = PackedColumn<Nanos>(starts);
    found.litTime = Intervals(std::move(litTime));
    return found;
}

} // namespace

MatchesByRank matchesFromHost(const HighlightOrigin& origin, const Job& job, std::span<const JobRank* const> ranks,
                              const Execution& execution)
{
    const std::optional<RemoteCaller> caller = RemoteCaller::ifNeeded(job, origin.scope, execution, {}, origin);
    if (!caller || origin.recipe.empty())
        return {};
    std::vector<int> numbers;
    for (const JobRank* rank : ranks) {
        if (rank->number < comparedRankBase || !caller->lacksComparison())
            numbers.push_back(rank->number);
    }
    MatchesByRank found;
    const auto read = [&](Decoder& in) {
        for (const int number : numbers) {
            if (in.take<bool>())
                found[number] =
                    std::make_shared<const RankMatches>(takeMatches(in, job.findRank(number)->data->extent));
        }
    };
    if (!numbers.empty())
        caller->call(RemoteTask::Matches, encoded(numbers), execution, read);
    return found;
}

void serveMatches(Decoder& arguments, const Highlight* highlight, Encoder& result)
{
    requireSense(highlight != nullptr);
    for (const int number : arguments.take<std::vector<int>>()) {
        const auto entry = highlight->ranks.find(number);
        result.put(entry != highlight->ranks.end());
        if (entry == highlight->ranks.end())
            continue;
        const RankMatches& found = entry->second;
        result.put(plainPartsOf(found));
        putSteps(result, found.matches);
        putSteps(result, found.starts);
        result.put(found.litTime.ranges());
    }
}

} // namespace traceloom
