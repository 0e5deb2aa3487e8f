#include "core/layout/host_spans.h"

#include "core/layout/lane_dealer.h"
#include "core/model/names/labels.h"
#include "core/structure/origins/work_origins.h"
#include "core/structure/threads/backward_threads.h"

#include <functional>
#include <map>
#include <numeric>

namespace traceloom {
namespace {

class SpanTree {
public:
    SpanTree(const Rank& rank, std::function<SliceId(SliceId)> outerOf) : m_rank(rank), m_outerOf(std::move(outerOf)) {}

    void add(SliceId owner, bool isBackward, SliceId work)
    {
        if (owner == noSlice)
            return;
        Span& span = m_spans[spanOf(owner, isBackward)];
        TimeRange& range = m_rank.typeOf(work).workClass == WorkClass::Communication ? span.communication : span.others;
        range = range.united(m_rank.range(work));
    }

    HostSpans finish()
    {
        HostSpans result;
        if (m_spans.empty())
            return result;
        for (auto span = m_spans.rbegin(); span != m_spans.rend(); ++span) {
            if (span->outer != none) {
                Span& outer = m_spans[span->outer];
                outer.others = outer.others.united(span->others);
                outer.communication = outer.communication.united(span->communication);
            }
        }
        std::vector<std::uint32_t> order(m_spans.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, {}, [&](std::uint32_t span) { return m_spans[span].range().start; });
        std::map<std::pair<TypeId, bool>, TypeId> types;
        LaneDealer dealer(result.spans);
        for (const std::uint32_t place : order) {
            Span& span = m_spans[place];
            result.spans.start.push_back(span.range().start);
            result.spans.duration.push_back(span.range().length());
            const auto [type, isNew] =
                types.try_emplace({m_rank.type[span.host], span.isBackward}, TypeId(types.size()));
            if (const SliceType& own = m_rank.typeOf(span.host); isNew) {
                result.spans.types.push_back({.role = Role::Annotation});
                result.kinds.push_back({displayName(m_rank.strings[own.module != 0 ? own.module : own.name], own.role) +
                                            (span.isBackward ? " (backward)" : ""),
                                        span.isBackward});
            }
            result.spans.type.push_back(type->second);
            result.host.push_back(span.host);
            span.laneBelow =
                1 + dealer.deal(result.spans.size() - 1, span.outer != none ? m_spans[span.outer].laneBelow : 0);
        }
        result.spans.seal();
        result.host.seal();
        dealer.appendTo(result.lanes);
        return result;
    }

private:
    static constexpr std::uint32_t none = ~std::uint32_t(0);

    struct Span {
        SliceId host = noSlice;
        std::uint32_t outer = none; // precedes it
        bool isBackward = false;
        TimeRange others = TimeRange::nothing();
        TimeRange communication = TimeRange::nothing();
        std::size_t laneBelow = 0;

        // Communication runs beside the work of later slices, and would stretch it over theirs.
        TimeRange range() const { return others.isValid() ? others : communication; }
    };

    std::uint32_t spanOf(SliceId owner, bool isBackward)
    {
        auto& known = m_known[isBackward ? 1 : 0];
        std::vector<SliceId> missing;
        for (; owner != noSlice && !known.contains(owner); owner = m_outerOf(owner))
            missing.push_back(owner);
        std::uint32_t span = owner != noSlice ? known[owner] : none;
        for (auto slice = missing.rbegin(); slice != missing.rend(); ++slice) {
            m_spans.push_back({*slice, span, isBackward});
            span = known[*slice] = std::uint32_t(m_spans.size() - 1);
        }
        return span;
    }

    const Rank& m_rank;
    std::function<SliceId(SliceId)> m_outerOf;
    std::array<std::unordered_map<SliceId, std::uint32_t>, 2> m_known;
    std::vector<Span> m_spans;
};

} // namespace

std::vector<Lane> HostSpans::filtered(std::span<const std::uint8_t> flags) const
{
    std::vector<Lane> kept;
    for (const Lane& lane : lanes) {
        std::vector<SliceId> own;
        std::ranges::copy_if(lane.slices(), std::back_inserter(own),
                             [&](SliceId span) { return flags[host[span]] != 0; });
        kept.emplace_back(spans, own);
    }
    return kept;
}

HostSpans spansOfAnnotations(const Rank& rank)
{
    const std::vector<char> isAnnotation = rank.typesWhere([](const SliceType& type, auto) {
        return type.role == Role::Annotation && !type.isOperator() && !type.has(Trait::Module);
    });
    if (rank.work.empty() || std::ranges::count(isAnnotation, 1) == 0)
        return {};
    const Enclosing annotations(rank, isAnnotation);
    const BackwardThreads backward(rank);
    const auto outerOf = [&](SliceId slice) {
        if (slice == noSlice || annotations.of(slice) != noSlice)
            return annotations.of(slice);
        const SliceId waiter = backward.waiterOf(slice);
        return waiter != noSlice && isAnnotation[rank.type[waiter]] != 0 ? waiter : annotations.of(waiter);
    };
    SpanTree tree(rank, outerOf);
    for (const SliceId work : rank.work)
        tree.add(outerOf(rank.launch[work]), false, work);
    return tree.finish();
}

HostSpans spansOfModules(const Rank& rank, const WorkOrigins& origins)
{
    if (!rank.hasTypeWith(Trait::Module))
        return {};
    SpanTree tree(rank, [&](SliceId call) { return origins.outerModuleOf(call); });
    for (const SliceId work : rank.work)
        tree.add(origins.moduleOf(work), origins.backwardNodeOf(work) != noSlice, work);
    return tree.finish();
}

} // namespace traceloom
