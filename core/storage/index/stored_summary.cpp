#include "core/storage/index/stored_summary.h"

#include "core/base/codec.h"
#include "core/layout/rank_layout.h"
#include "core/storage/summarise.h"

namespace traceloom {
namespace {

bool hasSoundCalls(const StoredSummary& stored)
{
    const RankCalls& calls = stored.digest.calls;
    const auto isSound = [&](const Call& call) {
        return (call.step == noStep || call.step < stored.outline.steps.size()) &&
               call.operation < calls.operations.size() &&
               (call.group == noGroup || call.group < calls.groups.size()) &&
               call.track < stored.outline.tracks.size() && call.kind <= CallKind::Receive;
    };
    return std::ranges::all_of(calls.calls, isSound);
}

bool hasSoundSteps(const StoredSummary& stored)
{
    const std::vector<Step>& marked = stored.outline.steps;
    const std::vector<StepDigest>& digests = stored.digest.steps;
    if (marked.empty())
        return digests.size() == 1 && !digests.front().number;
    return std::ranges::is_sorted(marked, {}, &Step::number) &&
           std::ranges::equal(marked, digests, std::equal_to(), &Step::number, &StepDigest::number);
}

bool hasSoundNames(const StoredSummary& stored)
{
    const auto isName = [&](StringId name) { return name < stored.names.size(); };
    const auto areSound = [&](const StepDigest& step) {
        return std::ranges::all_of(step.kernels, isName, &NameSum::name) &&
               std::ranges::all_of(step.host, isName, &NameSum::name);
    };
    return std::ranges::all_of(stored.digest.steps, areSound) &&
           std::ranges::all_of(stored.digest.callers,
                               [&](const auto& entry) { return std::ranges::all_of(entry.second, isName); });
}

} // namespace

void adoptSummary(LoadedFile& file, StoredSummary stored, void (*migrate)(RankSummary&))
{
    auto layout = std::make_shared<RankLayout>();
    layout->coarse = {stored.outline.extent, std::move(stored.coarseCells)};
    // A checksum guards against damage; this, against a file that passes it all the same.
    if (!stored.outline.absentRows || !hasSoundCalls(stored) || !hasSoundSteps(stored) || !hasSoundNames(stored) ||
        !layout->coarse.isSound())
        throw BadEncoding();
    stored.outline.info.files = {file.path};
    stored.digest.names = StringPool(stored.names);

    auto summary = std::make_shared<RankSummary>();
    for (const Call& call : stored.digest.calls.calls)
        summary->leastRows = std::max(summary->leastRows, std::uint64_t(call.slice) + 1);
    summary->outline = std::make_shared<const Rank>(std::move(stored.outline));
    summary->digest = std::make_shared<const RankDigest>(std::move(stored.digest));
    summary->layout = std::move(layout);
    summary->answers = std::move(stored.answers);
    summary->names = std::move(stored.names);
    summary->detailBytes = stored.detailBytes;
    if (migrate != nullptr)
        migrate(*summary);
    summary->bytes = summaryBytesOf(*summary);
    file.summary = std::move(summary);
    file.dropDetail();
}

} // namespace traceloom
