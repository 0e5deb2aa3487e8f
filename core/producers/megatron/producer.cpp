#include "core/producers/producer.h"

#include "core/base/text.h"

#include <map>
#include <numeric>

namespace traceloom::megatron {
namespace {

// The timelines name no groups or peers. Both follow from a slice's name and its rank's place.
class ExchangeFinder {
public:
    explicit ExchangeFinder(Rank& rank) : m_rank(rank), m_groups(rank.info.groups) {}

    std::optional<Exchange> exchangeNamed(std::string_view name)
    {
        if (name.ends_with("-send") || name.ends_with("-recv"))
            return message(name.starts_with("forward"), name.ends_with("-send"));
        const char* operation = name.ends_with("all-gather")       ? "all_gather"
                                : name.ends_with("reduce-scatter") ? "reduce_scatter"
                                                                   : "all_reduce";
        std::optional<ProcessGroup> group;
        if (name.starts_with("embedding-grads")) {
            const std::vector<int>& stages = along("pp").members;
            group = {"embedding " + std::to_string(stages.front()), "embedding", 2, {stages.front(), stages.back()}};
        } else if (name.starts_with("optimizer-clip")) {
            group = {"all", {}, *m_rank.info.worldSize, std::vector<int>(std::size_t(*m_rank.info.worldSize))};
            std::iota(group->members.begin(), group->members.end(), 0);
        } else if (name.starts_with("layernorm-grads")) {
            group = along("tp");
        } else if (name.starts_with("params-") || name.starts_with("grads-") || mentions(name, "-grads-all-reduce")) {
            group = along("dp");
        }
        if (!group || group->members.front() == group->members.back())
            return std::nullopt;
        return Exchange{.operation = m_rank.strings.intern(operation), .group = placeOf(*group)};
    }

private:
    const ProcessGroup& along(std::string_view axis) const
    {
        return *std::ranges::find(m_groups, axis, &ProcessGroup::description);
    }

    std::uint32_t placeOf(const ProcessGroup& group)
    {
        const auto place =
            std::uint32_t(std::ranges::find(m_groups, group.name, &ProcessGroup::name) - m_groups.begin());
        if (place == m_groups.size())
            m_groups.push_back(group);
        return place;
    }

    // With interleaved stages, the last sends forward to the first.
    Exchange message(bool isForward, bool sends)
    {
        const ProcessGroup& pipeline = along("pp");
        const std::size_t count = pipeline.members.size();
        const auto own =
            std::size_t(std::ranges::find(pipeline.members, m_rank.info.declaredRank) - pipeline.members.begin());
        return {.kind = sends ? CallKind::Send : CallKind::Receive,
                .group = placeOf(pipeline),
                .peer = pipeline.members[(own + (isForward == sends ? 1 : count - 1)) % count]};
    }

    Rank& m_rank;
    std::vector<ProcessGroup>& m_groups;
};

void findExchanges(RankBuilder& draft)
{
    Rank& rank = draft.draft();
    if (rank.info.groups.empty())
        return;
    ExchangeFinder finder(rank);
    const std::optional<StringId> stepKey = rank.strings.find("step");
    const std::optional<StringId> sequenceKey = rank.strings.find("seq_id");
    std::map<TypeId, std::optional<Exchange>> known;
    draft.forEachRow([&](SliceId row, TrackId track) {
        if (!rank.tracks[track].name.ends_with("-comm"))
            return;
        const std::string name(rank.name(row));
        const auto [entry, isNew] = known.try_emplace(rank.type[row]);
        if (isNew)
            entry->second = finder.exchangeNamed(name);
        if (!entry->second)
            return;
        Exchange exchange = *entry->second;
        exchange.slice = row;
        // Each direction counts for itself, from the start of the step.
        const auto step = std::uint64_t(rank.integerArg(row, stepKey).value_or(0)) % (1U << 23);
        const auto nth = std::uint64_t(rank.integerArg(row, sequenceKey).value_or(0)) % (1U << 16);
        exchange.sequence = std::int64_t(step << 17 | nth << 1 | (name.starts_with("backward") ? 1 : 0));
        rank.exchanges.push_back(exchange);
    });
}

} // namespace

void addCode(Producer& producer)
{
    producer.prepareRank = findExchanges;
}

} // namespace traceloom::megatron
