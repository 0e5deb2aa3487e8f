#include "core/structure/origins/work_origins.h"

#include "core/producers/python/frames.h"
#include "core/structure/origins/forward_links.h"

namespace traceloom {
namespace {

// A forward operator lies within a backward node again for each order of a gradient, and each nested checkpoint.
constexpr int mostForwardHops = 8;

} // namespace

SliceId WorkOrigins::hostSliceOf(SliceId slice) const
{
    return slice != noSlice && isOnDevice(m_rank.role(slice)) ? m_rank.launch[slice] : slice;
}

const Enclosing& WorkOrigins::enclosing(std::optional<Enclosing>& known, TypeTest test) const
{
    return known ? *known : known.emplace(m_rank, m_rank.typesWhere(test));
}

const Enclosing& WorkOrigins::modules() const
{
    return enclosing(m_modules, [](const SliceType& type, std::string_view) { return type.has(Trait::Module); });
}

SliceId WorkOrigins::operatorOf(SliceId slice) const
{
    return enclosing(m_operators, [](const SliceType& type, std::string_view) { return type.isOperator(); })
        .of(hostSliceOf(slice));
}

ModelPass WorkOrigins::passOf(SliceId slice) const
{
    const auto isOptimizer = [](const SliceType& type, std::string_view) { return type.has(Trait::OptimizerStep); };
    slice = hostSliceOf(slice);
    return slice == noSlice                                            ? ModelPass::Unknown
           : backwardNodeOf(slice) != noSlice                          ? ModelPass::Backward
           : enclosing(m_optimizers, isOptimizer).of(slice) != noSlice ? ModelPass::Optimizer
                                                                       : ModelPass::Forward;
}

SliceId WorkOrigins::backwardNodeOf(SliceId slice) const
{
    if (!m_nodes) {
        m_isNode = m_rank.typesWith(m_rank.hasTypeWith(Trait::BackwardNode) ? Trait::BackwardNode : Trait::Derivative);
        m_nodes.emplace(m_rank, m_isNode);
    }
    slice = hostSliceOf(slice);
    return slice != noSlice && m_isNode[m_rank.type[slice]] != 0 ? slice : m_nodes->of(slice);
}

SliceId WorkOrigins::forwardOperatorOf(SliceId slice) const
{
    const SliceId node = backwardNodeOf(slice);
    if (node == noSlice)
        return noSlice;
    if (!m_forwardLinks)
        m_forwardLinks = forwardLinksOf(m_rank, [this](SliceId own) { return backwardNodeOf(own); });
    const auto link = std::ranges::lower_bound(*m_forwardLinks, node, {}, &Flow::to);
    return link != m_forwardLinks->end() && link->to == node ? link->from : noSlice;
}

bool WorkOrigins::isRecomputed(SliceId slice) const
{
    const SliceId module = modules().of(hostSliceOf(slice));
    return module != noSlice && module > backwardNodeOf(slice);
}

SliceId WorkOrigins::ownOrForward(const Enclosing& frames, SliceId slice) const
{
    slice = hostSliceOf(slice);
    for (int hop = 0; hop < mostForwardHops; ++hop) {
        // On one thread, the later row is the inner one.
        const SliceId own = frames.of(slice);
        const SliceId forward = own != noSlice && own > backwardNodeOf(slice) ? noSlice : forwardOperatorOf(slice);
        if (forward == noSlice)
            return own;
        slice = forward;
    }
    return noSlice;
}

SliceId WorkOrigins::moduleOf(SliceId slice) const
{
    return ownOrForward(modules(), slice);
}

SliceId WorkOrigins::lineOf(SliceId slice) const
{
    const auto isLine = [](const SliceType& type, std::string_view) { return type.has(Trait::SourceLine); };
    const auto isUsers = [](const SliceType& type, std::string_view name) {
        return type.has(Trait::SourceLine) && python::isUsersFrame(name);
    };
    const SliceId line = ownOrForward(enclosing(m_usersLines, isUsers), slice);
    return line != noSlice ? line : ownOrForward(enclosing(m_lines, isLine), slice);
}

SliceId WorkOrigins::outerModuleOf(SliceId call) const
{
    if (backwardNodeOf(call) == noSlice || isRecomputed(call))
        return modules().of(call);
    if (!m_forwardCalls) {
        m_forwardCalls.emplace();
        for (SliceId slice = 0; slice < m_rank.size(); ++slice) {
            if (const SliceType& type = m_rank.typeOf(slice);
                type.has(Trait::Module) && isHostSlice(type.role) && backwardNodeOf(slice) == noSlice)
                m_forwardCalls->emplace_back(type.module, m_rank.start[slice], slice);
        }
        std::ranges::sort(*m_forwardCalls);
    }
    // The call that it repeats is the last to begin before the forward operator has ended.
    const StringId module = m_rank.typeOf(call).module;
    const SliceId forward = forwardOperatorOf(call);
    const auto after = std::ranges::lower_bound(
        *m_forwardCalls, ForwardCall(module, m_rank.end(forward != noSlice ? forward : call), 0));
    return after != m_forwardCalls->begin() && std::get<0>(*(after - 1)) == module
               ? modules().of(std::get<2>(*(after - 1)))
               : noSlice;
}

std::string_view classOfModule(std::string_view instance)
{
    const std::size_t last = instance.find_last_not_of("0123456789");
    const bool isNumbered = last != std::string_view::npos && last > 0 && last + 1 < instance.size();
    return isNumbered && instance[last] == '_' ? instance.substr(0, last) : instance;
}

} // namespace traceloom
