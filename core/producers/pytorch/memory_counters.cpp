#include "core/producers/pytorch/pytorch.h"

namespace traceloom::pytorch {

void countMemory(RankBuilder& draft)
{
    Rank& rank = draft.draft();
    const std::optional<StringId> deviceKey = rank.strings.find("Device Id");
    const std::optional<StringId> allocatedKey = rank.strings.find("Total Allocated");
    const std::optional<StringId> reservedKey = rank.strings.find("Total Reserved");
    std::map<std::tuple<std::string_view, std::int64_t, bool>, std::size_t> places;
    for (const SliceId row : draft.rowsOfTypes(rank.typesWhere(
             [](const SliceType&type, auto name) { return type.role == Role::Instant && name == "[memory]"; }))) {
        const std::string& process = rank.tracks[draft.trackOfRow()[row]].process;
        const std::int64_t device = std::max<std::int64_t>(rank.integerArg(row, deviceKey).value_or(-1), -1);
        for (const bool isReserved : {false, true}) {
            const std::optional<std::int64_t> bytes = rank.integerArg(row, isReserved ? reservedKey : allocatedKey);
            // The host's allocator reserves nothing, and says so with every event.
            if (!bytes || (isReserved && device < 0 && *bytes == 0))
                continue;
            const auto [place, isNew] = places.try_emplace({process, device, isReserved}, rank.counters.size());
            if (isNew)
                rank.counters.push_back({.name = (device < 0 ? "Host" : "GPU " + std::to_string(device)) +
                                                 (isReserved ? " · reserved memory" : " · allocated memory"),
                                         .isBytes = true,
                                         .process = process});
            rank.counters[place->second].times.push_back(rank.start[row]);
            rank.counters[place->second].values.push_back(double(*bytes));
        }
    }
}

} // namespace traceloom::pytorch
