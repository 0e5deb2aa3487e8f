#include "core/base/text.h"
#include "core/producers/passes/passes.h"

#include <map>
#include <numeric>
#include <set>

namespace traceloom {
namespace {

constexpr std::array commonStepArgs{"step", "iteration", "step_num", "global_step", "iter"};

bool markByPrefix(RankBuilder& draft, std::string_view prefix)
{
    Rank& rank = draft.draft();
    // As an NVTX range, it has more text after a comma.
    const auto numberIn = [&](std::string_view name) {
        return name.starts_with(prefix) && name.size() > prefix.size() && isDigit(name[prefix.size()])
                   ? parseInteger(name.substr(prefix.size(), name.find(',') - prefix.size()))
                   : std::nullopt;
    };
    const std::vector<char> isMarker = rank.typesWhere([&](const SliceType& type, std::string_view name) {
        return (type.role == Role::Annotation || type.role == Role::Operator || type.role == Role::OtherHost) &&
               numberIn(name);
    });
    StepMarks steps{.source = "the slices named “" + std::string(prefix) + "N”", .kind = StepSource::ProfilerStep};
    for (const SliceId row : draft.rowsOfTypes(isMarker)) {
        SliceType& type = rank.types[rank.type[row]];
        type.role = Role::Annotation; // old traces call it an operator
        type.frame = rank.strings.intern(prefix.substr(0, prefix.find_last_not_of("# ") + 1));
        steps.marks.push_back({numberIn(rank.name(row)).value_or(0), rank.range(row), row});
    }
    if (steps.marks.empty())
        return false;
    rank.stepMarks = std::move(steps);
    return true;
}

// visit(row, value) for the rows that have a whole number under this key.
template <class Visit>
void forEachValue(RankBuilder& draft, std::string_view name, Visit visit)
{
    const Rank& rank = draft.draft();
    if (const std::optional<StringId> key = rank.strings.find(name)) {
        draft.forEachRow([&](SliceId row, TrackId) {
            if (const std::optional<std::int64_t> value = rank.integerArg(row, key); value && *value >= 0)
                visit(row, *value);
        });
    }
}

std::vector<StepMark> marksByArg(RankBuilder& draft, std::string_view name)
{
    std::map<std::int64_t, TimeRange> ranges;
    forEachValue(draft, name, [&](SliceId row, std::int64_t number) {
        TimeRange& range = ranges.try_emplace(number, TimeRange::nothing()).first->second;
        range = range.united(draft.draft().range(row));
    });
    std::vector<StepMark> marks;
    marks.reserve(ranges.size());
    for (const auto& [number, range] : ranges)
        marks.push_back({number, range});
    return marks;
}

// An arg of such a name may as well count something within a step, and start again in the next.
bool followEachOther(const std::vector<StepMark>& marks)
{
    const auto overlapsMuch = [](const StepMark& a, const StepMark& b) {
        return b.range.start <= std::midpoint(a.range.start, a.range.end);
    };
    return marks.size() > 1 && std::ranges::adjacent_find(marks, overlapsMuch) == marks.end();
}

void addMarks(RankBuilder& draft, std::vector<StepMark> marks, const std::string& arg, bool areSamples)
{
    for (std::size_t i = 0; i < marks.size(); ++i) {
        if (!areSamples && i + 1 < marks.size() && marks[i + 1].number == marks[i].number + 1)
            marks[i].range.end = std::max(marks[i].range.end, marks[i + 1].range.start);
        draft.addStep(marks[i], "the arg “" + arg + "”");
    }
    draft.draft().stepMarks.areSamples = areSamples;
}

} // namespace

void markSteps(RankBuilder& draft, const Producer& producer)
{
    for (const Producer& library : producers()) {
        if (!library.stepPrefix.empty() && markByPrefix(draft, library.stepPrefix))
            return;
    }
    if (!producer.stepArg.empty())
        addMarks(draft, marksByArg(draft, producer.stepArg), producer.stepArg, producer.hasSampledSteps);
    for (const char* arg : commonStepArgs) {
        if (!draft.draft().stepMarks.marks.empty())
            return;
        if (std::vector<StepMark> marks = marksByArg(draft, arg); followEachOther(marks))
            addMarks(draft, std::move(marks), arg, false);
    }
}

void readCoordinates(RankBuilder& draft)
{
    for (const Parallelism axis : allAxes) {
        std::set<std::int64_t> places;
        forEachValue(draft, std::string(axisWords[std::size_t(axis)]) + "_rank",
                     [&](SliceId, std::int64_t place) { places.insert(place); });
        if (places.size() == 1 && *places.begin() < 10'000'000)
            draft.info().coordinates[axis] = int(*places.begin());
    }
}

} // namespace traceloom
