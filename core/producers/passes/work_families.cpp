#include "core/model/enclosing.h"
#include "core/model/rules/family_rules.h"
#include "core/producers/passes/passes.h"

#include <map>
#include <unordered_map>

namespace traceloom {
namespace {

// An operator that tells nothing may serve one that does, as index_select serves embedding.
constexpr int mostOperatorsAsked = 3;

class FamilyFinder {
public:
    FamilyFinder(const Rank& rank, const WorkRules& userRules)
        : m_rank(rank), m_userRules(userRules),
          m_operators(rank, rank.typesWhere([](const SliceType& type, auto) { return type.isOperator(); }))
    {
    }

    Family of(SliceId work)
    {
        SliceId caller = m_operators.of(m_rank.launch[work]);
        std::optional<Family> family = under(caller, work);
        for (int asked = 1; !family && asked < mostOperatorsAsked && m_operators.of(caller) != noSlice; ++asked)
            family = under(caller = m_operators.of(caller), work);
        return family.value_or(Family::Other);
    }

private:
    std::optional<Family> under(SliceId caller, SliceId work)
    {
        const StringId name = caller != noSlice ? m_rank.typeOf(caller).frame : 0;
        const auto [entry, isNew] = m_known.try_emplace(std::uint64_t(name) << 32 | m_rank.type[work]);
        if (isNew) {
            WorkTraits names = traitsOf(m_rank.typeOf(work), m_rank.strings);
            names.operatorName = m_rank.strings[name];
            entry->second = familyOf(names, m_rank.typeOf(work).workClass, m_userRules);
        }
        return entry->second;
    }

    const Rank& m_rank;
    const WorkRules& m_userRules;
    Enclosing m_operators;
    std::unordered_map<std::uint64_t, std::optional<Family>> m_known;
};

} // namespace

void giveFamilies(Rank& rank, const WorkRules& userRules)
{
    if (rank.work.empty())
        return;
    FamilyFinder finder(rank, userRules);
    std::vector<bool> hasFamily(rank.types.size());
    // The same kernel may serve a convolution and a product.
    std::map<std::pair<TypeId, Family>, TypeId> furtherTypes;
    for (const SliceId work : rank.work) {
        const Family family = finder.of(work);
        const TypeId id = rank.type[work];
        if (!hasFamily[id]) {
            hasFamily[id] = true;
            rank.types[id].family = family;
        } else if (rank.types[id].family != family) {
            const auto [entry, isNew] = furtherTypes.try_emplace({id, family}, TypeId(rank.types.size()));
            if (isNew)
                rank.types.emplace_back(SliceType(rank.types[id])).family = family;
            rank.type.set(work, entry->second);
        }
    }
}

} // namespace traceloom
