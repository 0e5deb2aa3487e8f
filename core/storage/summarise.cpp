#include "core/storage/summarise.h"

#include "core/analysis/registry.h"
#include "core/analysis/replay/rank_evidence.h"
#include "core/layout/rank_layout.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {
namespace {

std::shared_ptr<const Rank> outlineOf(const Rank& rank)
{
    Rank outline{.tracks = rank.tracks,
                 .steps = rank.steps,
                 .stepMarks = rank.stepMarks,
                 .extent = rank.extent,
                 .info = rank.info};
    for (Track& track : outline.tracks)
        track.begin = track.end = 0;
    outline.stepMarks.marks = std::vector<StepMark>();
    outline.programs.peaks = rank.programs.peaks;
    outline.absentRows = {rank.sliceCount(), rank.fingerprint(), rank.hasWork(), rank.hasDeviceWork()};
    return std::make_shared<const Rank>(std::move(outline));
}

} // namespace

std::shared_ptr<const RankSummary> summaryOfRank(const std::shared_ptr<const Rank>& rank,
                                                 const std::shared_ptr<const RankDigest>& digest,
                                                 const std::stop_token& stop)
{
    auto summary = std::make_shared<RankSummary>(
        RankSummary{.outline = outlineOf(*rank),
                    .digest = digest,
                    .layout = std::make_shared<const RankLayout>(RankLayout{.coarse = coarsePictureOf(*rank)}),
                    .names = digest->names,
                    .detailBytes = detailBytesOf(*rank, true)});
    const JobRank entry{.data = rank, .digest = digest};
    storePartials(ScopedRank(entry, {}, stop), *summary);
    for (auto& answer : summary->answers)
        answer.second.shrink_to_fit();
    summary->bytes = summaryBytesOf(*summary);
    return summary;
}

std::shared_ptr<const RankSummary> withFiles(const RankSummary& summary, std::vector<std::string> files)
{
    auto outline = std::make_shared<Rank>(*summary.outline);
    outline->info.files = std::move(files);
    auto changed = std::make_shared<RankSummary>(summary);
    changed->outline = std::move(outline);
    return changed;
}

std::uint64_t detailBytesOf(const Rank& rank, bool withLayout)
{
    std::uint64_t bytes = bytesOf(rank.start) + bytesOf(rank.duration) + bytesOf(rank.type) + bytesOf(rank.parent) +
                          bytesOf(rank.launch) + bytesOf(rank.step) + bytesOf(rank.args) + bytesOf(rank.origin) +
                          bytesOf(rank.capture) + bytesOf(rank.work) + bytesOf(rank.flows) + bytesOf(rank.types) +
                          bytesOf(rank.tracks) + bytesOf(rank.exchanges) + bytesOf(rank.programs.runs) +
                          bytesOf(rank.meaning.streams.ofSlice) + bytesOf(rank.meaning.calls.calls) +
                          bytesOf(rank.meaning.copies) + bytesOf(rank.recorded.types) +
                          bytesOf(rank.recorded.correlations) + bytesOf(rank.recorded.flows) +
                          bytesOf(rank.programs.ops) * 4 + rank.strings.bytes() + rank.argStore.bytes();
    bytes += rank.memory ? rank.memory->bytes() : 0;
    for (const Counter& counter : rank.counters)
        bytes += bytesOf(counter.times) + bytesOf(counter.values) + 3 * counter.times.size();
    // Lanes and stacks for every slice; summary lanes, launches and queue levels for the work.
    constexpr std::uint64_t layoutBytesOfSlice = 11;
    constexpr std::uint64_t layoutBytesOfWork = 30;
    return bytes + (withLayout ? rank.size() * layoutBytesOfSlice + rank.work.size() * layoutBytesOfWork +
                                     2 * bytesOf(rank.flows) + bytesOf(rank.types) * 2
                               : 0);
}

std::uint64_t digestBytesOf(const RankDigest& digest)
{
    // Matching adds about as much again for each call.
    std::uint64_t bytes = bytesOf(digest.calls.calls) * 2 + bytesOf(digest.steps) + digest.names.bytes();
    for (const StepDigest& step : digest.steps)
        bytes += bytesOf(step.kernels) + bytesOf(step.host);
    for (const ProcessGroup& group : digest.calls.groups)
        bytes += bytesOf(group.members);
    return bytes;
}

std::uint64_t summaryBytesOf(const RankSummary& summary)
{
    std::uint64_t bytes = digestBytesOf(*summary.digest) + summary.names.bytes() / 2 +
                          2 * bytesOf(summary.layout->coarse.cells) + bytesOf(summary.outline->tracks) +
                          bytesOf(summary.outline->steps);
    for (const auto& [key, answer] : summary.answers)
        bytes += answer.size() * (key == replayPartial.key ? 1 + replayBytesPerStoredByte : 1) + 128;
    return bytes;
}

std::shared_ptr<const RankSummary> leanSummaryOf(const RankSummary& summary)
{
    StringId lastName = 0;
    for (const StepDigest& step : summary.digest->steps) {
        for (const NameSum& sum : step.kernels)
            lastName = std::max(lastName, sum.name);
        for (const NameSum& sum : step.host)
            lastName = std::max(lastName, sum.name);
    }
    for (const auto& [call, names] : summary.digest->callers) {
        for (const StringId name : names)
            lastName = std::max(lastName, name);
    }
    auto layout = std::make_shared<RankLayout>();
    layout->coarse.cells.resize(CoarsePicture::bucketCount);
    auto lean = std::make_shared<RankSummary>();
    lean->outline = summary.outline;
    lean->digest = summary.digest;
    lean->layout = std::move(layout);
    lean->detailBytes = summary.detailBytes;
    for (StringId name = 1; name <= lastName; ++name)
        lean->names.intern(summary.names[name]);
    return lean;
}

} // namespace traceloom
