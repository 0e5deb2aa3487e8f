#include "core/base/text.h"
#include "core/producers/passes/passes.h"

#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

constexpr TypeId unseenType = ~TypeId(0);

// As NVTX ranges, PyTorch's names go on with numbers that differ in every call.
std::string_view stemOf(std::string_view name)
{
    return name.substr(0, std::min(name.find(", seq = "), name.find(", op_id = ")));
}

// The ranks of a job have the same names, so each thread asks the built-in rules about a name once. Those look at no
// more than the name, the category and what `variant` stands for.
template <class Ask>
const auto& remembered(const WorkTraits& names, std::uint8_t variant, Ask ask)
{
    constexpr std::size_t mostNames = 1 << 14;
    thread_local std::unordered_map<std::string, decltype(ask())> known;
    thread_local std::string key;
    key.assign(1, char(variant)).append(names.category).append(1, '\0').append(names.name);
    if (const auto found = known.find(key); found != known.end())
        return found->second;
    if (known.size() >= mostNames)
        known.clear();
    return known.emplace(key, ask()).first->second;
}

void addTraits(SliceType& type, StringPool& strings)
{
    const std::string_view name = strings[type.name];
    const WorkTraits names{type.role == Role::Annotation ? stemOf(name) : name, strings[type.category]};
    const auto& [traits, modulePrefix] = remembered(names, std::uint8_t(type.role), [&] {
        SliceType found{.role = type.role};
        std::size_t prefix = 0;
        for (const Producer& library : producers()) {
            for (const NameRule& rule : library.traits) {
                if (!rule.holdsFor(found, names))
                    continue;
                found.traits |= rule.traits;
                if (found.has(Trait::Module) && prefix == 0 && !rule.condition.prefixes.empty())
                    prefix = rule.condition.prefixes.front().size();
            }
        }
        return std::pair(found.traits, prefix);
    });
    type.traits |= traits;
    if (names.name.size() < name.size())
        type.frame = strings.intern(names.name);
    if (modulePrefix > 0 && type.module == 0)
        type.module = strings.intern(names.name.substr(modulePrefix));
}

const Classification& builtInClassOf(const WorkTraits& names)
{
    return remembered(names, names.namesCollective ? 1 : 0, [&] { return classifyWork(names); });
}

// Replaces the recorded types by classed ones. One may become several, since rules can look at tracks and args.
class SliceClassifier {
public:
    SliceClassifier(RankBuilder& draft, const Producer& producer, const WorkRules& userRules)
        : m_draft(draft), m_rank(draft.draft()), m_producer(producer), m_userRules(userRules),
          m_recorded(m_rank.recorded.types = std::exchange(m_rank.types, {})),
          m_collectiveKey(producer.collectiveArg.empty() ? std::nullopt : m_rank.strings.find(producer.collectiveArg))
    {
        // Beside a format's own kernels, a rule for them must not catch the host slices that share their names.
        m_rank.recorded.rulesFindWork = m_rank.info.hasTimeAxis && !producer.recordsLaunches &&
                                        std::ranges::count(m_recorded, Role::Work, &SliceType::role) == 0;
        WorkRules rules = userRules;
        for (const NameRule& rule : producer.classes)
            rules.push_back(rule.condition);
        m_classesHost = m_rank.recorded.rulesFindWork && !rules.empty();
        for (const WorkRule& rule : rules) {
            m_argPatterns.insert(m_argPatterns.end(), rule.args.begin(), rule.args.end());
            m_needsTracks |= !rule.processes.empty() || !rule.threads.empty();
        }
    }

    void classify()
    {
        std::vector<TypeId> fixed(m_recorded.size(), unseenType); // for those that no rule is asked about
        std::vector<std::unordered_map<std::uint64_t, TypeId>> known(m_needsTracks ? m_rank.tracks.size() : 1);
        PackedColumn<TypeId> classed;
        const auto classifyRow = [&](SliceId row, TrackId track, TypeId type) {
            if (track == RankBuilder::droppedRow) {
                type = 0;
            } else if (fixed[type] != unseenType) {
                type = fixed[type];
            } else if (!takesClass(m_recorded[type].role)) {
                const TypeId recorded = type;
                type = fixed[recorded] = add(m_recorded[recorded], recorded);
            } else if (rulesSeeIdsOf(m_rank.args[row].set)) {
                type = classedType(m_rank.tracks[track], type, row);
            } else {
                const ArgSetId set = m_rank.args[row].set;
                const std::uint64_t args = !m_argPatterns.empty() ? set : namesCollective(set) ? 1 : 0;
                const auto [entry, isNew] = known[m_needsTracks ? track : 0].try_emplace(args << 32 | type);
                if (isNew)
                    entry->second = classedType(m_rank.tracks[track], type, row);
                type = entry->second;
            }
            classed.push_back(type);
        };
        scanColumns(SliceId(0), m_rank.size(), classifyRow, m_draft.trackOfRow(), m_rank.type);
        m_rank.type = std::move(classed);
    }

private:
    bool takesClass(Role role) const { return role == Role::Work || (m_classesHost && isHostSlice(role)); }

    // Then slices with that set may differ in their class.
    bool rulesSeeIdsOf(ArgSetId set) const
    {
        return std::ranges::any_of(m_argPatterns, [&](std::string_view pattern) {
            const std::string_view key = pattern.substr(0, pattern.find('='));
            return std::ranges::any_of(m_rank.argStore.set(set), [&](const Arg& arg) {
                return arg.isId && (m_rank.strings[arg.key] == key || mentions(key, "*"));
            });
        });
    }

    bool namesCollective(ArgSetId set) const
    {
        const std::string_view name = m_collectiveKey ? m_rank.textArg(set, m_collectiveKey).value_or("") : "";
        return !name.empty() && name != "null";
    }

    TypeId add(SliceType type, TypeId recorded)
    {
        type.recorded = recorded;
        addTraits(type, m_rank.strings);
        return m_draft.addType(type);
    }

    std::optional<std::pair<Role, Classification>> verdictOn(const SliceType& type, const WorkTraits& names) const
    {
        if (const auto found = classifyBy(m_userRules, names))
            return std::pair(Role::Work, *found);
        for (const NameRule& rule : m_producer.classes) {
            if (const std::optional<std::string> reason = reasonFor(rule.condition, names)) {
                const Role role = rule.role.value_or(Role::Work);
                return std::pair(role, role == Role::Work && rule.condition.result == WorkClass::None
                                           ? builtInClassOf(names)
                                           : Classification{rule.condition.result, *reason});
            }
        }
        if (type.role == Role::Work && type.workClass == WorkClass::None)
            return std::pair(Role::Work, builtInClassOf(names));
        return std::nullopt;
    }

    TypeId classedType(const Track& track, TypeId recorded, SliceId row)
    {
        SliceType type = m_recorded[recorded];
        std::vector<std::string> args;
        if (!m_argPatterns.empty()) {
            for (const auto& [key, value] : m_rank.argsOf(row))
                args.push_back(std::string(key).append("=").append(value));
        }
        WorkTraits names = traitsOn(track, type, m_rank.strings);
        names.args = args;
        names.namesCollective = namesCollective(m_rank.args[row].set);
        if (const auto verdict = verdictOn(type, names)) {
            const auto& [role, found] = *verdict;
            type.classReason = m_rank.strings.intern(found.reason);
            type.hasUsersClass = classifyBy(m_userRules, names).has_value();
            if (role != Role::Work)
                type.role = role;
            else
                (type.role == Role::Work ? type.workClass : type.hostClass) = found.workClass;
        }
        const auto [entry, isNew] = m_types.try_emplace({recorded, type.classReason, type.shownClass()});
        return entry->second = isNew ? add(type, recorded) : entry->second;
    }

    RankBuilder& m_draft;
    Rank& m_rank;
    const Producer& m_producer;
    const WorkRules& m_userRules;
    const std::vector<SliceType>& m_recorded;
    std::optional<StringId> m_collectiveKey;
    bool m_classesHost = false;
    std::vector<std::string> m_argPatterns;
    bool m_needsTracks = false;
    std::map<std::tuple<TypeId, StringId, WorkClass>, TypeId> m_types;
};

} // namespace

void classifySlices(RankBuilder& draft, const Producer& producer, const WorkRules& userRules)
{
    SliceClassifier(draft, producer, userRules).classify();
    if (draft.draft().recorded.rulesFindWork)
        deriveHostWork(draft);
}

} // namespace traceloom
