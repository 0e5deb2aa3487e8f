#include "core/producers/interpret.h"

#include "core/producers/cuda/device_tables.h"
#include "core/producers/cuda/record_checks.h"
#include "core/producers/cuda/untrusted_time.h"
#include "core/producers/nccl/call_records.h"
#include "core/producers/passes/passes.h"

#include <utility>

namespace traceloom {
namespace {

// All that the user's rules have a say in.
Rank finishWithRules(RankBuilder&& draft, const WorkRules& userRules, const Execution& execution)
{
    const Producer& producer = producerNamed(draft.info().producer);
    WorkRules classRules = userRules;
    std::erase_if(classRules, [](const WorkRule& rule) { return rule.result == WorkClass::None; });
    classifySlices(draft, producer, classRules);
    const std::vector<Roles> roles = draft.rolesOfTracks();
    for (TrackId track = 0; track < roles.size(); ++track)
        draft.tracks()[track].isOnDevice = isOnDevice(roles[track]);
    (producer.titleTracks != nullptr ? producer.titleTracks : titleTracks)(draft.tracks(), roles);
    Rank rank = std::move(draft).finish(execution);
    classifyEnclosedWork(rank);
    giveFamilies(rank, userRules);
    fillMeaning(rank);
    rank.seal();
    return rank;
}

void divideIntoRanks(ImportOutput& file, const Producer& producer)
{
    std::vector<Roles> roles = file.ranks().front().rolesOfTracks();
    splitRanks(file, producer, roles);
    const bool isWhole = file.ranks().size() == 1 && file.ranks().front().tracks().size() == roles.size();
    std::deque<RankBuilder> ranks;
    for (RankBuilder& process : file.ranks()) {
        std::deque<RankBuilder> devices;
        if (!file.options().keepsFilesWhole)
            devices = splitDevices(process, producer, isWhole ? roles : process.rolesOfTracks(), file.diagnostics);
        if (devices.empty())
            ranks.push_back(std::move(process));
        std::ranges::move(devices, std::back_inserter(ranks));
    }
    file.ranks() = std::move(ranks);
    for (RankBuilder& rank : file.ranks())
        rank.info().sharesFile = file.ranks().size() > 1;
}

struct ImportedRank {
    std::shared_ptr<Rank> rank; // null if it has nothing with a time
    std::vector<Diagnostic> diagnostics;
};

ImportedRank finishRank(RankBuilder draft, const Producer& producer, const ImportOutput& file)
{
    if (producer.prepareRank != nullptr)
        producer.prepareRank(draft);
    markSteps(draft, producer);
    readCoordinates(draft);
    tellCountersApart(draft.counters());
    ImportedRank own{
        std::make_shared<Rank>(finishWithRules(std::move(draft), file.options().userRules, {file.stop()}))};
    if (!own.rank->extent.isValid())
        return {};
    if (producer.hasCudaRecords)
        own.diagnostics = checkCapture(*own.rank, {file.stop()});
    std::ranges::move(reportDoubts(*own.rank), std::back_inserter(own.diagnostics));
    return own;
}

} // namespace

std::vector<std::shared_ptr<Rank>> interpret(ImportOutput& file)
{
    std::vector<std::shared_ptr<Rank>> ranks;
    if (file.ranks().empty())
        return ranks;
    const Rank& first = file.ranks().front().draft();
    const Producer& producer = first.info.hasTimeAxis ? producerOf(first, file) : producerNamed({});
    for (RankBuilder& draft : file.ranks()) {
        if (!producer.name.empty())
            draft.info().producer = producer.name;
        draft.info().recordsLaunches = producer.recordsLaunches;
        draft.info().idling = producer.idling;
        giveRoles(draft, producer);
        if (producer.prepareFile != nullptr)
            producer.prepareFile(draft, file);
    }
    divideIntoRanks(file, producer);
    std::vector<ImportedRank> finished(file.ranks().size());
    parallelFor(finished.size(), {file.stop()},
                [&](std::size_t i) { finished[i] = finishRank(std::exchange(file.ranks()[i], {}), producer, file); });
    Omissions omissions;
    for (auto& [rank, diagnostics] : finished) {
        if (!rank)
            continue;
        omissions.add(Severity::Info, "loose-flows", "event",
                      "of a flow with no slice there, or with no start in the same rank", rank->looseFlowEnds);
        std::ranges::move(diagnostics, std::back_inserter(file.diagnostics));
        ranks.push_back(std::move(rank));
    }
    omissions.report(file.diagnostics);
    return ranks;
}

Rank withRules(Rank rank, const WorkRules& userRules, const Execution& execution)
{
    return finishWithRules(RankBuilder(std::move(rank)), userRules, execution);
}

void fillMeaning(Rank& rank)
{
    const Producer& producer = producerNamed(rank.info.producer);
    Meaning before = std::exchange(rank.meaning, {.calls = callsOf(rank)});
    // An extract has the calls of its job, unless rules make others of its slices.
    if (rank.info.extract &&
        std::ranges::equal(before.calls.calls, rank.meaning.calls.calls, {}, &Call::slice, &Call::slice))
        rank.meaning.calls = std::move(before.calls);
    else if (rank.info.extract)
        rank.info.extract->matches.reset();
    fillDeviceTables(rank, producer);
    // An extract lacks work on purpose, and has the doubts of its job.
    if (producer.hasCudaRecords)
        rank.meaning.doubts = rank.info.extract ? std::move(before.doubts) : findDoubts(rank);
    if (producer.fillMeaning != nullptr)
        producer.fillMeaning(rank);
}

} // namespace traceloom
