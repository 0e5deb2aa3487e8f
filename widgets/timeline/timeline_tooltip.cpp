#include "widgets/timeline/timeline_tooltip.h"

#include "core/model/names/demangle.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"
#include "widgets/timeline/painting/counter_plot.h"
#include "widgets/timeline/painting/timeline_ruler.h"

namespace traceloom {
namespace {

QString sliceTooltip(const Job& job, const JobRank& entry, SliceId slice)
{
    const Rank& rank = *entry.data;
    const SliceType& type = rank.typeOf(slice);
    TooltipFacts facts;
    if (type.role != Role::Instant)
        facts.emplace_back(QObject::tr("Duration"), durationText(double(rank.duration[slice])));
    if (const Arrival* arrival = arrivalIn(arrivalsOf(job, entry.number), slice);
        arrival != nullptr && arrival->waited > 0)
        facts.emplace_back(arrival->lead > 0 ? QObject::tr("Waiting before it") : QObject::tr("Of that, waiting"),
                           durationText(double(arrival->waited)));
    facts.emplace_back(QObject::tr("Start"), toQt(formatExactDuration(entry.range(slice).start - job.extent.start)));
    facts.emplace_back(QObject::tr("Kind"), swatchName(swatchOf(type)));
    if (type.role == Role::Work && rank.originOf(slice) == noSlice)
        facts.emplace_back(QObject::tr("Family"), toQt(titleOf(type.family)));
    facts.emplace_back(QObject::tr("Where"),
                       toQt(rankTitle(entry.number)) + " · " + printableText(rank.tracks[rank.trackOf(slice)].title));
    const QString label = toQt(entry.layout->labels[rank.type[slice]]);
    const QString fullName = printableText(demangled(rank.name(slice)));
    return tooltipHtml(label, facts, fullName != label ? fullName : QString());
}

QString spanTooltip(const TimelineRow& row, SliceId span)
{
    const HostSpans& own = row.hostSpans();
    return tooltipHtml(
        toQt(own.kinds[own.spans.type[span]].label),
        {{QObject::tr("Its work on the GPU spans"), durationText(double(own.spans.duration[span]))},
         {QObject::tr("Its call on the CPU takes"), durationText(double(row.rank->data->duration[own.host[span]]))}});
}

QString gutterTooltip(const TimelineRow& row)
{
    const RankInfo& info = row.rank->data->info;
    TooltipFacts facts;
    if (row.kind == TimelineRow::Kind::Rank) {
        for (const auto& [name, value] :
             {std::pair(QObject::tr("Host"), info.host),
              {QObject::tr("Device"), info.device},
              {QObject::tr("File"), info.files.empty() ? std::string() : info.files.front()}}) {
            if (!value.empty())
                facts.emplace_back(name, printableText(value));
        }
    }
    if (row.kind == TimelineRow::Kind::Group)
        return tooltipHtml(row.title, {}, toQt(row.note));
    if (row.isDense && !row.note.empty() && row.note != printable(info.host))
        facts.emplace_back(QObject::tr("Ordered by"), toQt(row.note));
    if (row.rank->layout->hasLanes)
        return tooltipHtml(row.title, facts, row.isDense ? QObject::tr("Click to expand it.") : QString());
    const std::string obstacle = row.rank->source->obstacle();
    return tooltipHtml(
        row.title, facts,
        !obstacle.empty() ? printableText(obstacle)
        : row.rank->source->absentFiles().empty()
            ? QObject::tr("A low-resolution preview. Click to load this rank.")
            : QObject::tr(
                  "A low-resolution preview. To see its slices, copy this rank's trace into the folder of the index."));
}

} // namespace

QString timelineTooltip(const TimelineGeometry& geometry, const TimelineHit& hit, QPointF position)
{
    const Nanos time = geometry.timeAt(position.x());
    if (hit.span)
        return spanTooltip(*hit.placed->row, *hit.span);
    if (hit.slice)
        return sliceTooltip(geometry.job(), *hit.placed->row->rank, hit.slice->slice);
    if (hit.placed != nullptr &&
        (hit.area == TimelineHit::Area::Gutter || hit.placed->row->isDense || !hit.placed->row->rank->layout->hasLanes))
        return gutterTooltip(*hit.placed->row);
    if (const Step* step = hit.area == TimelineHit::Area::Steps ? stepAt(geometry.rows(), time) : nullptr) {
        return tooltipHtml(QObject::tr("Step %1").arg(step->number),
                           {{QObject::tr("CPU time"), durationText(double(step->marked.length()))}},
                           QObject::tr("Click to select this step."));
    }
    if (hit.placed == nullptr || hit.placed->row->kind != TimelineRow::Kind::Counter)
        return {};
    const TimelineRow& row = *hit.placed->row;
    const std::optional<double> value = counterValueAt(row, time);
    return value ? tooltipHtml(row.title, {{QObject::tr("Value"), counterValueText(row.counter(), *value)},
                                           {QObject::tr("Range"), toQt(counterScaleText(row))}})
                 : QString();
}

} // namespace traceloom
