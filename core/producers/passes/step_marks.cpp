#include "core/producers/passes/passes.h"

#include "core/base/text.h"

namespace traceloom {
namespace {

void markByPrefix(RankBuilder& draft, std::string_view prefix)
{
    Rank& rank = draft.draft();
    const auto numberIn = [&](std::string_view name) {
        return name.starts_with(prefix) && name.size() > prefix.size() && isDigit(name[prefix.size()])
                   ? parseInteger(name.substr(prefix.size()))
                   : std::nullopt;
    };
    const std::vector<char> isMarker = rank.typesWhere([&](const SliceType& type, std::string_view name) {
        return (type.role == Role::Annotation || type.role == Role::Operator || type.role == Role::OtherHost) &&
               numberIn(name);
    });
    const std::string source = "the slices named " + std::string(prefix) + "N";
    for (const SliceId row : draft.rowsOfTypes(isMarker)) {
        SliceType& type = rank.types[rank.type[row]];
        type.role = Role::Annotation; // old traces call it an operator
        type.frame = rank.strings.intern(prefix.substr(0, prefix.find_last_not_of("# ") + 1));
        draft.addStep({numberIn(rank.name(row)).value_or(0), rank.range(row), row}, source);
    }
}

void markByArg(RankBuilder& draft, const std::string& name)
{
    const Rank& rank = draft.draft();
    const std::optional<StringId> key = rank.strings.find(name);
    std::map<std::int64_t, TimeRange> steps;
    draft.forEachRow([&](SliceId row, TrackId) {
        if (const std::optional<std::int64_t> number = rank.integerArg(row, key)) {
            TimeRange& range = steps.try_emplace(*number, TimeRange::nothing()).first->second;
            range = range.united(rank.range(row));
        }
    });
    for (const auto& [number, range] : steps)
        draft.addStep({number, range}, "the arg “" + name + "”");
}

} // namespace

void markSteps(RankBuilder& draft, const Producer& producer)
{
    if (!producer.stepPrefix.empty())
        markByPrefix(draft, producer.stepPrefix);
    if (!producer.stepArg.empty())
        markByArg(draft, producer.stepArg);
}

} // namespace traceloom
