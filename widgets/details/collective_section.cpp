#include "widgets/details/collective_section.h"

#include "core/analysis/ranks/collective_charts.h"

namespace traceloom {
namespace {

void addActivity(Page& page, const JobRank& late, const QString& heading, const std::vector<NamedTime>& names)
{
    if (!names.empty())
        page.heading(heading.arg(late.number));
    for (const NamedTime& name : names)
        page.sliceRow(late, name.example, name.time);
}

} // namespace

void addCollective(Page& page, const Job& job, SliceRef ref, const SliceStory& story)
{
    const Collectives& all = *job.collectives;
    const Collective& collective = *story.collective;
    const JobRank& late = job.ranks[collective.last.rank];
    const bool isLate = late.number == ref.rank;
    const QString wait =
        durationText(double(isLate ? collective.wait : arrivalIn(arrivalsOf(job, ref.rank), ref.slice)->waited));
    QString verdict = isLate ? words("<b>This rank arrived last,</b> %1 after the first one.").arg(wait)
                             : words("<b>This rank waited %1</b> for rank %2.").arg(wait).arg(late.number);
    if (isLate)
        verdict += ' ' + (story.next != nullptr
                              ? words("Before that it waited for rank %1.").arg(job.ranks[story.next->last.rank].number)
                              : words("It had not been waiting for another rank."));
    page.paragraph(verdict);
    if (story.next != nullptr)
        page.button(lateRankUrl, words("Go to the late rank (L)"));
    if (all.groups[collective.group].mayHideRanks)
        page.note(words("A rank whose trace is missing may have arrived even later."));

    if (isLate && collective.wait > 0) {
        if (const Nanos unseen = late.toJob(late.data->extent.start) - collective.range.start;
            unseen * 10 > collective.wait)
            page.paragraph(words("This rank's profiler started %1 after the others began to wait.")
                               .arg(durationText(double(unseen))));
        addActivity(page, late,
                    job.worksOnHosts() ? words("Meanwhile rank %1 computed")
                                       : words("Meanwhile the GPU of rank %1 ran"),
                    story.lateness.work);
        if (story.lateness.idle * 10 > collective.wait)
            page.paragraph(
                words("Its GPU was idle for %1 of that time.").arg(durationText(double(story.lateness.idle))));
        addActivity(page, late, words("Meanwhile the CPU of rank %1 ran"), story.lateness.host);
        page.heading(words("This call"));
    }
    page.fact(words("Collective"),
              words("%1 of %2 ranks, group %3")
                  .arg(htmlText(all.operations[collective.operation], 60), QString::number(collective.memberCount),
                       htmlText(groupLabel(job, collective.group), 60)));
    QString transfer = durationText(double(collective.transfer));
    if (collective.bytes)
        transfer += " · " + toQt(formatBytes(double(*collective.bytes)));
    if (const std::optional<double> rate = all.busBandwidth(collective))
        transfer += " · " + toQt(numberText(*rate, Unit::Bandwidth));
    page.fact(words("Transfer"), transfer);
}

} // namespace traceloom
