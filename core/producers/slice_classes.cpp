#include "core/producers/slice_classes.h"

#include "core/producers/host_work.h"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace traceloom {
namespace {

// Made by the build from resources/producers.json.
constexpr std::string_view producersText =
#include "generated/producers.inc"
    ;

WorkTraits traitsOn(const Track& track, const SliceType& type, const StringPool& strings)
{
    return {strings[type.name], strings[type.category], type.namesCollective,
            track.processName.empty() ? track.process : track.processName,
            track.title.empty() ? track.thread : track.title};
}

class SliceClassifier {
public:
    SliceClassifier(RankBuilder& out, const Producer* producer) : m_out(out), m_rank(out.draft()), m_producer(producer)
    {
        // Beside a format's own kernels, a rule for them must not catch the host slices that share their names.
        m_userClassesHost = std::ranges::count(m_rank.types, Role::Work, &SliceType::role) == 0;
        WorkRules rules = out.userRules();
        for (std::size_t i = 0; producer != nullptr && i < producer->rules.size(); ++i)
            rules.push_back(producer->rules[i].first);
        m_needsArgs = std::ranges::any_of(rules, [](const WorkRule& rule) { return !rule.args.empty(); });
    }

    void applyRules()
    {
        std::vector<std::unordered_map<std::uint64_t, TypeId>> known(m_rank.tracks.size());
        for (SliceId row = 0; row < m_rank.size(); ++row) {
            const TrackId track = m_out.trackOfRow()[row];
            const ArgSetId set = m_needsArgs ? m_rank.args[row].set : 0;
            const auto [entry, isNew] = known[track].try_emplace(std::uint64_t(set) << 32 | m_rank.type[row]);
            if (isNew)
                entry->second = classedType(m_rank.tracks[track], m_rank.type[row], set);
            m_rank.type[row] = entry->second;
        }
    }

    void findDeviceTracks()
    {
        std::vector<char> hasPlainSlices(m_rank.tracks.size());
        for (SliceId row = 0; row < m_rank.size(); ++row) {
            if (const SliceType& type = m_rank.typeOf(row); isHostSlice(type.role) && type.hostClass == WorkClass::None)
                hasPlainSlices[m_out.trackOfRow()[row]] = 1;
        }
        std::vector<std::optional<TypeId>> asWork(m_rank.types.size());
        for (SliceId row = 0; row < m_rank.size(); ++row) {
            const TrackId track = m_out.trackOfRow()[row];
            if (hasPlainSlices[track] == 0 && m_rank.typeOf(row).hostClass != WorkClass::None) {
                std::optional<TypeId>& type = asWork[m_rank.type[row]];
                type = type ? *type : m_out.addType(workLike(m_rank.typeOf(row)));
                m_rank.type[row] = *type;
            }
            m_rank.tracks[track].isOnDevice |= isOnDevice(m_rank.role(row));
        }
    }

private:
    std::optional<std::pair<Role, Classification>> verdictOn(const SliceType& type, const WorkTraits& traits) const
    {
        if (type.role != Role::Work && (!m_userClassesHost || !isHostSlice(type.role)))
            return std::nullopt;
        if (const auto found = classifyBy(m_out.userRules(), traits))
            return std::pair(Role::Work, *found);
        for (std::size_t i = 0; m_producer != nullptr && i < m_producer->rules.size(); ++i) {
            const auto& [rule, role] = m_producer->rules[i];
            if (const auto matched = matchOf(rule, traits))
                return std::pair(role, role == Role::Work && rule.result == WorkClass::None
                                           ? classifyWork(traits)
                                           : Classification{rule.result, *matched + " (" + rule.origin + ")"});
        }
        return std::nullopt;
    }

    TypeId classedType(const Track& track, TypeId id, ArgSetId set)
    {
        SliceType type = m_rank.types[id];
        std::vector<std::string> args;
        for (const Arg& arg : m_rank.argStore.set(set))
            args.push_back(std::string(m_rank.strings[arg.key]).append("=").append(m_rank.strings[arg.text]));
        WorkTraits traits = traitsOn(track, type, m_rank.strings);
        traits.args = args;
        const auto verdict = verdictOn(type, traits);
        if (!verdict)
            return id;
        const auto& [role, found] = *verdict;
        type.classReason = m_rank.strings.intern(found.reason);
        if (role != Role::Work)
            type.role = role;
        else
            (type.role == Role::Work ? type.workClass : type.hostClass) = found.workClass;
        const auto [entry, isNew] = m_types.try_emplace({id, type.classReason, found.workClass});
        return entry->second = isNew ? m_out.addType(type) : entry->second;
    }

    RankBuilder& m_out;
    Rank& m_rank;
    const Producer* m_producer;
    bool m_userClassesHost = false;
    bool m_needsArgs = false;
    std::map<std::tuple<TypeId, StringId, WorkClass>, TypeId> m_types;
};

void markStepsByArg(RankBuilder& out, const std::string& name)
{
    const Rank& rank = out.draft();
    const std::optional<StringId> key = rank.strings.find(name);
    std::map<std::int64_t, TimeRange> steps;
    for (SliceId row = 0; row < rank.size(); ++row) {
        if (const std::optional<std::int64_t> number = rank.integerArg(row, key)) {
            TimeRange& range = steps.try_emplace(*number, TimeRange::nothing()).first->second;
            range = range.united(rank.range(row));
        }
    }
    for (const auto& [number, range] : steps)
        out.addStep(number, range);
}

} // namespace

const Producer* producerOf(RankBuilder& draft)
{
    static const std::vector<Producer> producers = parseProducers(producersText);
    const Rank& rank = draft.draft();
    // A sign is about a type or about a track, so each of both is tried once.
    const auto isShown = [&](const WorkRule& sign) {
        if (sign.processes.empty() && sign.threads.empty())
            return std::ranges::any_of(rank.types, [&](const SliceType& type) {
                return matchOf(sign, traitsOf(type, rank.strings)).has_value();
            });
        return std::ranges::any_of(rank.tracks, [&](const Track& track) {
            return !track.processName.empty() && matchOf(sign, traitsOn(track, {}, rank.strings));
        });
    };
    const auto found = std::ranges::find_if(
        producers, [&](const Producer& producer) { return std::ranges::all_of(producer.signs, isShown); });
    return found != producers.end() ? &*found : nullptr;
}

void classifySlices(RankBuilder& out, const Producer* producer)
{
    if (producer != nullptr || !out.userRules().empty()) {
        SliceClassifier classifier(out, producer);
        classifier.applyRules();
        classifier.findDeviceTracks();
    }
    if (producer != nullptr && !producer->stepArg.empty())
        markStepsByArg(out, producer->stepArg);
    deriveHostWork(out);
}

} // namespace traceloom
