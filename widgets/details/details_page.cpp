#include "widgets/details/details_page.h"

#include "core/analysis/engine/table.h"
#include "core/base/text.h"
#include "core/model/names/demangle.h"
#include "widgets/details/collective_section.h"
#include "widgets/details/page.h"
#include "widgets/support/qt_text.h"

#include <QCoreApplication>
#include <QKeySequence>

namespace traceloom {
namespace {

constexpr std::size_t mostCallersListed = 200;

void addTimes(Page& page, const Job& job, const JobRank& entry, SliceId slice, const SliceFacts& facts)
{
    const Rank& rank = *entry.data;
    const TimeRange range = entry.range(slice).shifted(-job.extent.start);
    if (rank.role(slice) != Role::Instant)
        page.fact(words("Duration"), "<b>" + exactText(rank.duration[slice]) + "</b>");
    if (rank.role(slice) != Role::Instant && (rank.role(slice) != Role::Work || facts.selfTime != rank.duration[slice]))
        page.fact(words("Self time"), exactText(facts.selfTime));
    page.fact(words("Start"), exactText(range.start));
    if (rank.role(slice) != Role::Instant)
        page.fact(words("End"), exactText(range.end));
    if (const SliceId launch = rank.launch[slice]; launch != noSlice && rank.start[slice] > rank.end(launch))
        page.fact(words("Queued for"), exactText(rank.start[slice] - rank.end(launch)));
    if (facts.shapedOperator != noSlice)
        page.fact(words("Input shapes"), htmlText(rank.shapesOf(facts.shapedOperator), 400));
}

void addOrigin(Page& page, const JobRank& entry, const SliceFacts& facts)
{
    if (facts.callingOperator != noSlice)
        page.fact(words("Operator"), page.link(entry, facts.callingOperator));
    if (facts.forwardOperator != noSlice)
        page.fact(words("Backward of"), page.link(entry, facts.forwardOperator));
    if (facts.backwardTime > 0)
        page.fact(words("Its backward pass"), words("%1 of GPU work").arg(durationText(double(facts.backwardTime))));
    if (facts.module != noSlice)
        page.fact(words("Module"), page.link(entry, facts.module));
    if (facts.pythonLine != noSlice)
        page.fact(words("Python line"), page.link(entry, facts.pythonLine));
}

void addEfficiency(Page& page, const SliceFacts& facts)
{
    if (!facts.ratedCall || (!facts.efficiency.teraflops && !facts.efficiency.gigabytes))
        return;
    const Efficiency& rated = facts.efficiency;
    page.heading(words("This call of %1").arg(htmlText(facts.ratedCall->name, 80)));
    if (rated.teraflops > 0)
        page.fact(words("Computes"), toQt(formatQuantity(rated.teraflops.value_or(0))) + " TFLOP/s" +
                                         (facts.ratedCall->cost.isEstimate ? words(", an estimate") : ""));
    if (rated.gigabytes)
        page.fact(words("Moves"), toQt(numberText(*rated.gigabytes, Unit::Bandwidth)));
    if (rated.percentOfPeak && rated.bound)
        page.fact(words("Reaches"),
                  words("%1 of the %2 peak").arg(toQt(formatPercent(*rated.percentOfPeak)), toQt(*rated.bound)));
}

void addCallDistribution(Page& page, SliceRef ref, const SliceFacts& facts)
{
    const CallDistribution& calls = facts.calls;
    if (calls.stats.count < 2 || calls.stats.max == 0)
        return;
    page.heading(words("Among %1 calls in scope").arg(toQt(formatCount(calls.stats.count))));
    if (calls.uncountedRanks > 0)
        page.note(
            words("Without %1 whose slices have not been read.").arg(toQt(counted(calls.uncountedRanks, "rank"))));
    page.paragraph("<img src='" + histogramUrl.toString() + "'>");
    const QString standing = calls.longerCalls == 0 ? words("None is slower.")
                             : calls.longerCalls == 1
                                 ? words("One is slower.")
                                 : words("%1 are slower.").arg(toQt(formatCount(calls.longerCalls)));
    const QString jump = calls.slowest == ref || calls.longerCalls == 0
                             ? QString()
                             : page.link(sliceUrl(calls.slowest), words("Go&nbsp;to&nbsp;the&nbsp;slowest"));
    page.paragraph(words("Mean %1.").arg(durationText(calls.stats.mean())) + ' ' + standing + ' ' + jump);
}

void addLaunchedWork(Page& page, const JobRank& entry, const SliceFacts& facts)
{
    if (facts.workCount == 0)
        return;
    page.heading(words("Launched %1 of GPU work").arg(durationText(double(facts.workTime))));
    if (facts.workCount > 1) {
        const QString count = words("%1 kernels and copies").arg(toQt(formatCount(facts.workCount)));
        page.paragraph(count + (facts.workCount > std::ssize(facts.work) ? words(", the longest below. ") : ". ") +
                       page.link(scopeToWorkUrl, words("Select&nbsp;their&nbsp;time&nbsp;range")));
    }
    for (const SliceId work : facts.work)
        page.sliceRow(entry, work, entry.data->duration[work]);
}

void addChain(Page& page, const JobRank& entry, SliceId slice, const SliceFacts& facts)
{
    const Rank& rank = *entry.data;
    if (facts.callers.empty())
        return;
    page.heading(isOnDevice(rank.role(slice)) ? words("Launched from, innermost first")
                                              : words("Called from, innermost first"));
    for (std::size_t i = 0; i < std::min(facts.callers.size(), mostCallersListed); ++i) {
        const SliceId caller = facts.callers[facts.callers.size() - 1 - i];
        page.sliceRow(entry, caller, rank.duration[caller]);
    }
    if (facts.callers.size() > mostCallersListed)
        page.note(words("… and %1 more.").arg(facts.callers.size() - mostCallersListed));
}

QString causeOf(const Page& page, const JobRank& entry, const IdleGap& gap)
{
    const Rank& rank = *entry.data;
    const SliceId launch = rank.launch[gap.next];
    switch (gap.cause) {
    case GapCause::HostWait:
        return words("<b>The GPU was waiting for the CPU.</b> The next launch began %1 into the gap.")
            .arg(durationText(double(rank.start[launch] - gap.range.start)));
    case GapCause::OtherStream:
        return words(
                   "<b>This stream was most likely waiting for another.</b> Its next kernel was queued, and started %1 "
                   "after %2 ended.")
            .arg(durationText(double(gap.range.end - rank.end(gap.awaited))), page.link(entry, gap.awaited));
    case GapCause::BackToBack:
        return words("<b>This is the usual gap between two kernels.</b> The CPU did not delay the next one.");
    case GapCause::Unknown: break;
    }
    return launch == noSlice
               ? words("<b>The cause is not known,</b> since the launch of the next kernel was not recorded.")
               : words(
                     "<b>The next kernel was already queued,</b> and nothing else on this GPU ended just before it. It "
                     "may have waited for an event, or for a launch call that was still running.");
}

} // namespace

QUrl sliceUrl(SliceRef slice)
{
    return {QString("slice:%1/%2").arg(slice.rank).arg(slice.slice)};
}

std::optional<SliceRef> sliceOfUrl(const QUrl& url)
{
    if (url.scheme() != "slice")
        return std::nullopt;
    return SliceRef{url.path().section('/', 0, 0).toInt(), url.path().section('/', 1, 1).toUInt()};
}

SliceStory storyOf(const Job& job, const Scope& scope, SliceRef ref, const Parameters& parameters,
                   const Execution& execution)
{
    SliceStory story{
        sliceFacts(job, scope, ref, execution, parameters), {}, collectiveOf(job, ref), nextInChain(job, ref)};
    if (story.collective != nullptr && job.ranks[story.collective->last.rank].number == ref.rank)
        story.lateness = explainLateness(job, *story.collective, execution);
    const bool isOperator = job.findRank(ref.rank)->data->role(ref.slice) <= Role::Annotation;
    for (const ExecutionFile& file : job.executionFiles) {
        if (const auto node = file.rank == ref.rank
                                  ? file.links->nodeOf(isOperator ? ref.slice : story.facts.callingOperator)
                                  : std::nullopt)
            story.node = operatorStory(file, *node);
    }
    return story;
}

QString slicePage(const Job& job, SliceRef ref, const SliceStory& story, const Theme& theme)
{
    const SliceFacts& facts = story.facts;
    const JobRank& entry = *job.findRank(ref.rank);
    const Rank& rank = *entry.data;
    const SliceType& type = rank.typeOf(ref.slice);
    const Swatch swatch = swatchOf(type);
    const std::string& label = entry.layout->labels[rank.type[ref.slice]];
    Page page(theme);
    page.title(htmlText(label, 70), swatch);
    QString place = swatchName(swatch) + " · " + toQt(toLower(rankTitle(ref.rank))) + " · " +
                    htmlText(rank.tracks[rank.trackOf(ref.slice)].title, 80);
    if (rank.step[ref.slice] != noStep)
        place += words(" · step %1").arg(entry.stepNumber(rank.step[ref.slice]));
    page.note(place);
    page.paragraph(page.link(highlightNameUrl, words("Highlight all")) + " &nbsp;·&nbsp; " +
                   page.link(copyNameUrl, words("Copy name")));
    if (story.collective != nullptr && story.collective->memberCount > 1)
        addCollective(page, job, ref, story);
    addTimes(page, job, entry, ref.slice, facts);
    addOrigin(page, entry, facts);
    if (type.role == Role::Work && !job.worksOnHosts())
        page.fact(words("Family"), toQt(titleOf(type.family)));
    if (type.role == Role::Work && facts.callingOperator != noSlice && facts.pass != ModelPass::Unknown)
        page.fact(words("Pass"), toQt(titleOf(facts.pass)));
    if (type.role == Role::Work || type.hostClass != WorkClass::None)
        page.fact(words("Counts as"),
                  swatchName(swatch).toLower() + ": " + htmlText(rank.strings[type.classReason], 300));
    if (const SliceRef other = facts.calls.slowestWithLaunch;
        type.role == Role::Work && facts.callers.empty() && !job.worksOnHosts()) {
        page.fact(words("Launch"),
                  words("not recorded") +
                      (other.slice != noSlice
                           ? "; " + page.link(sliceUrl(other), words("see the slowest call that has one"))
                           : ""));
    }
    addSourceSection(page, story.source, theme);
    if (story.node)
        addOperatorSection(page, job, *story.node, false);
    addEfficiency(page, facts);
    addLaunchedWork(page, entry, facts);
    addCallDistribution(page, ref, facts);

    page.heading(words("Args"));
    page.fact(words("category"), htmlText(rank.strings[type.category], 200));
    for (const auto& [key, value] : rank.argsOf(ref.slice))
        page.fact(htmlText(key, 200), htmlText(value, 8000));
    addChain(page, entry, ref.slice, facts);
    if (label != rank.name(ref.slice) || label.size() > 70) {
        page.heading(words("Full name"));
        page.note(htmlText(demangled(rank.name(ref.slice)), 8000));
    }
    return page.finish();
}

QString gapPage(const Job& job, const IdleGap& gap, const Theme& theme)
{
    const JobRank& entry = *job.findRank(gap.rank);
    const Rank& rank = *entry.data;
    Page page(theme);
    page.title(words("Idle for %1").arg(durationText(double(gap.range.length()))), Swatch::Idle);
    page.note(words("%1 · from %2")
                  .arg(toQt(rankTitle(gap.rank)))
                  .arg(exactText(entry.toJob(gap.range.start) - job.extent.start)));
    page.paragraph(causeOf(page, entry, gap));
    if (!gap.hostActivity.empty())
        page.heading(words("Meanwhile, the launching thread ran"));
    for (const auto& [slice, time] : gap.hostActivity)
        page.sliceRow(entry, slice, time);
    page.heading(words("Around the gap"));
    page.fact(words("Work before"), page.link(entry, gap.previous));
    page.fact(words("Work after"), page.link(entry, gap.next));
    if (rank.launch[gap.next] != noSlice)
        page.fact(words("Its launch"), page.link(entry, rank.launch[gap.next]));
    return page.finish();
}

QString jobPage(const Job& job, const Theme& theme)
{
    if (job.ranks.empty())
        return {};
    Page page(theme);
    page.title(htmlText(job.title, 110));
    if (job.isSimulated())
        page.note(words("A simulated job: no hardware ran it."));
    page.fact(words("Ranks"), toQt(formatCount(std::ssize(job.ranks))));
    if (!job.hasTimeAxis())
        return page.finish();
    page.fact(words("Length"), durationText(double(job.extent.length())));
    page.fact(words("Steps"), job.steps.empty() ? words("none found") : toQt(formatCount(std::ssize(job.steps))));
    page.fact(words("Slices"), toQt(formatCount(job.sliceCount())));
    if (const Rank& first = *job.ranks.front().data; !first.info.device.empty() && first.hasWork())
        page.fact(words("Device"), htmlText(first.info.device, 80));
    page.heading(words("To explore"));
    page.fact(words("Click"), words("a slice or an idle gap to see what it is"));
    page.fact(words("Drag"), words("to select a time range"));
    page.fact("W S A D", words("zoom and pan"));
    page.fact(QKeySequence("Ctrl+Shift+P").toString(QKeySequence::NativeText), words("finds any command"));
    page.fact("?", words("lists all keys"));
    return page.finish();
}

} // namespace traceloom
