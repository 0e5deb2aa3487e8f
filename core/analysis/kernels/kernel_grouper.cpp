#include "core/analysis/kernels/kernel_grouper.h"

#include "core/analysis/engine/swatch.h"
#include "core/analysis/kernels/stream_annotations.h"
#include "core/model/names/labels.h"
#include "core/producers/pytorch/costs/operator_costs.h"

namespace traceloom {
namespace {

// Some profilers, such as Nsight Systems, never repeat the host's annotations on the streams.
bool mayAnnotateStreams(const Rank& rank)
{
    return rank.info.recordsLaunches || std::ranges::count(rank.types, Role::DeviceAnnotation, &SliceType::role) > 0;
}

} // namespace

AnnotationSource annotationSourceIn(const Parameters& parameters)
{
    return parameters.flag(hostAnnotations) ? AnnotationSource::Launch : AnnotationSource::Stream;
}

KernelGroupings groupingsIn(const Parameters& parameters)
{
    return parseGroupings(parameters.text(groupWorkBy)).value_or(KernelGroupings{KernelGrouping::Operator});
}

KernelGrouper::KernelGrouper(const Rank& rank, KernelGroupings groupings, AnnotationSource source)
    : m_rank(rank), m_groupings(groupings), m_source(source), m_origins(rank)
{
    if (!groupings.has(KernelGrouping::Annotation))
        return;
    if (source != AnnotationSource::Launch && mayAnnotateStreams(rank)) {
        m_streamAnnotations = streamAnnotationsOf(rank);
        return;
    }
    m_isAnnotation = rank.typesWhere([](const SliceType& type, auto) { return type.role == Role::Annotation; });
    m_annotations.emplace(rank, m_isAnnotation);
    m_backward.emplace(rank);
}

SliceId KernelGrouper::annotationOf(SliceId work) const
{
    if (!m_annotations || !m_backward)
        return m_streamAnnotations[work];
    const SliceId launch = m_rank.launch[work];
    if (launch == noSlice || m_annotations->of(launch) != noSlice)
        return m_annotations->of(launch);
    const SliceId waiter = m_backward->waiterOf(launch);
    return waiter != noSlice && m_isAnnotation[m_rank.type[waiter]] != 0 ? waiter : m_annotations->of(waiter);
}

SliceId KernelGrouper::ownerOf(KernelGrouping grouping, SliceId work) const
{
    switch (grouping) {
    case KernelGrouping::Operator:
    case KernelGrouping::OperatorAndShapes:
    case KernelGrouping::Shapes: return m_origins.operatorOf(work);
    case KernelGrouping::Annotation: return annotationOf(work);
    case KernelGrouping::ModuleInstance:
    case KernelGrouping::Module: return m_origins.moduleOf(work);
    case KernelGrouping::Source: return m_origins.lineOf(work);
    case KernelGrouping::Name:
    case KernelGrouping::Pass:
    case KernelGrouping::Family: break;
    }
    return work;
}

std::string KernelGrouper::nameAfter(KernelGrouping grouping, SliceId owner) const
{
    const SliceType& type = m_rank.typeOf(owner);
    const std::string_view frame = m_rank.strings[type.frame];
    const std::string_view shapes = m_rank.shapesOf(owner);
    const std::string_view noShapes = termsOf(KernelGrouping::Shapes).ownerless;
    switch (grouping) {
    case KernelGrouping::Operator: return stableName(frame);
    case KernelGrouping::OperatorAndShapes:
        return stableName(frame).append(" ").append(shapes.empty() ? noShapes : shapes);
    case KernelGrouping::Shapes: return compactShapes(shapes).value_or(std::string(noShapes));
    case KernelGrouping::Annotation:
        return m_source == AnnotationSource::Stream || type.role != Role::DeviceAnnotation
                   ? stableName(frame)
                   : std::string(m_rank.name(owner));
    case KernelGrouping::ModuleInstance: return std::string(m_rank.strings[type.module]);
    case KernelGrouping::Module: return std::string(classOfModule(m_rank.strings[type.module]));
    case KernelGrouping::Pass: return std::string(passWords[std::size_t(m_origins.passOf(owner))]);
    case KernelGrouping::Family: return std::string(familyWords[std::size_t(type.family)]);
    case KernelGrouping::Name:
    case KernelGrouping::Source: break; // its line is all that tells one "forward" of a file from the next
    }
    return std::string(frame);
}

StringId KernelGrouper::nameIdOf(KernelGrouping grouping, SliceId work)
{
    const SliceId owner = ownerOf(grouping, work);
    const bool takesShapes = grouping == KernelGrouping::OperatorAndShapes || grouping == KernelGrouping::Shapes;
    const std::uint64_t key = owner == noSlice ? ~std::uint64_t(0)
                              : grouping == KernelGrouping::Pass
                                  ? std::uint64_t(m_origins.passOf(work))
                                  : std::uint64_t(takesShapes ? m_rank.args[owner].set : 0) << 32 | m_rank.type[owner];
    const auto [entry, isNew] = m_namesOfOwners[grouping == m_groupings.first ? 0 : 1].try_emplace(key);
    if (isNew)
        entry->second =
            owner == noSlice ? m_names.intern(termsOf(grouping).ownerless) : m_names.intern(nameAfter(grouping, owner));
    return entry->second;
}

std::size_t KernelGrouper::groupOf(SliceId work)
{
    const StringId first = nameIdOf(m_groupings.first, work);
    const StringId second = m_groupings.second ? nameIdOf(*m_groupings.second, work) : 0;
    const auto [entry, isNew] = m_groupsOfNames.try_emplace(std::uint64_t(first) << 32 | second, m_groups.size());
    if (isNew)
        m_groups.emplace_back(first, second);
    return entry->second;
}

std::string groupLabel(KernelGrouping grouping, std::string_view name)
{
    if (const auto pass = std::ranges::find(passWords, name);
        grouping == KernelGrouping::Pass && pass != passWords.end())
        return std::string(titleOf(ModelPass(pass - passWords.begin())));
    if (const auto family = std::ranges::find(familyWords, name);
        grouping == KernelGrouping::Family && family != familyWords.end())
        return std::string(titleOf(Family(family - familyWords.begin())));
    return displayName(name, grouping == KernelGrouping::Name ? Role::Work : Role::Operator);
}

} // namespace traceloom
