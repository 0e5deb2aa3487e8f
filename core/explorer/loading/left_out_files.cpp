#include "core/explorer/loading/left_out_files.h"

#include "core/base/text.h"
#include "core/producers/producer.h"
#include "core/structure/ranks/capture.h"
#include "core/structure/steps/rank_digest.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

constexpr std::size_t fewestTellingCalls = 4;
constexpr Nanos roundingError = 1000;

std::filesystem::path folderOf(const LoadedFile& file)
{
    return pathFromText(file.path).parent_path();
}

void leaveOut(LoadedFile& file, Diagnostic why)
{
    file = {.path = file.path, .diagnostics = {std::move(why)}};
}

void leaveOutStacks(std::vector<LoadedFile>& files)
{
    const auto isStacks = [](const LoadedFile& file) { return file.rank && !file.rank->info.hasTimeAxis; };
    if (std::ranges::none_of(files, isStacks))
        return;
    std::set<std::filesystem::path> folders;
    for (const LoadedFile& file : files) {
        if (file.rank && !isStacks(file))
            folders.insert(folderOf(file));
    }
    for (LoadedFile& file : files) {
        if (isStacks(file) && folders.contains(folderOf(file)))
            leaveOut(file, {Severity::Info, "stacks-beside-trace",
                            "Left out: these stacks duplicate time in the traces next to them. Open the file by itself "
                            "to see it."});
    }
}

void leaveOutSideRecordings(std::vector<LoadedFile>& files)
{
    const auto isAside = [](const LoadedFile& file) {
        const std::string name = pathText(pathFromText(file.path).filename());
        return file.rank && std::ranges::any_of(producers(), [&](const Producer& server) {
                   return std::ranges::any_of(server.sideRecordings,
                                              [&](const WorkRule& rule) { return matches(rule, {name}); });
               });
    };
    if (std::ranges::all_of(files, [&](const LoadedFile& file) { return !file.rank || isAside(file); }))
        return;
    for (LoadedFile& file : files) {
        if (isAside(file))
            leaveOut(file, {Severity::Warning, "graph-recording",
                            "Left out: it shows the server capturing its CUDA graphs, before the run. Open it by "
                            "itself to see it."});
    }
}

void leaveOutExtracts(std::vector<LoadedFile>& files)
{
    const auto isExtract = [](const LoadedFile& file) { return file.rank && file.rank->info.extract; };
    if (std::ranges::all_of(files, [&](const LoadedFile& file) { return !file.rank || isExtract(file); }))
        return;
    std::set<std::string> reported;
    for (LoadedFile& file : files) {
        if (!isExtract(file))
            continue;
        leaveOut(
            file,
            {Severity::Info, "extract-beside-trace",
             "Left out: it is an extract, and would duplicate the traces next to it. Open it by itself to see it."});
        file.diagnostics.resize(reported.insert(file.path).second ? 1 : 0);
    }
}

// What a rank did, whatever a tool that merges traces does to its ids and its clock.
struct Deeds {
    const LoadedFile* file;
    std::shared_ptr<const RankDigest> digest = file->digest ? file->digest : digestOf(*file->rank);

    // Such a tool may round times to microseconds, and keep only the GPU's events. Enough calls still tell a rank.
    bool areToldByCalls() const { return digest->calls.calls.size() >= fewestTellingCalls; }

    // Its count of calls, and a time that is alike in a copy.
    std::pair<std::size_t, Nanos> key() const
    {
        const std::vector<Call>& calls = digest->calls.calls;
        if (areToldByCalls())
            return {calls.size(), calls.back().range.start - calls.front().range.start};
        auto time = std::uint64_t(file->rank->extent.length() / 1'000'000);
        for (const StepDigest& step : digest->steps) {
            for (const NameSum& sum : digest->hasWork ? step.kernels : step.host)
                time += std::uint64_t(sum.time);
        }
        for (const Call& call : calls)
            time += std::uint64_t(call.range.length());
        return {calls.size(), Nanos(time % std::uint64_t(maxTime))};
    }

    bool haveTheCallsOf(const Deeds& other) const
    {
        return std::ranges::equal(digest->calls.calls, other.digest->calls.calls, [](const Call& a, const Call& b) {
            return std::abs(a.range.length() - b.range.length()) <= roundingError;
        });
    }
};

void leaveOutMergedCopies(std::vector<LoadedFile>& files)
{
    const auto isPart = [](const LoadedFile& file) { return file.rank && file.rank->info.sharesFile; };
    if (std::ranges::none_of(files, isPart))
        return;
    std::multimap<std::pair<std::size_t, Nanos>, Deeds> originals;
    for (const LoadedFile& file : files) {
        if (file.rank && !isPart(file)) {
            const Deeds deeds{&file};
            originals.emplace(deeds.key(), deeds);
        }
    }
    for (LoadedFile& file : files) {
        if (!isPart(file) || originals.empty())
            continue;
        const Deeds deeds{&file};
        const auto [count, time] = deeds.key();
        const Nanos tolerance = deeds.areToldByCalls() ? roundingError : 0;
        const auto last = originals.upper_bound({count, time + tolerance});
        const auto original = std::find_if(originals.lower_bound({count, time - tolerance}), last,
                                           [&](const auto& entry) { return deeds.haveTheCallsOf(entry.second); });
        if (original == last)
            continue;
        leaveOut(file, {Severity::Info, "merged-copy",
                        "Left out one of its ranks, which duplicates " + original->second.file->path +
                            ". Totals count it once."});
        originals.erase(original);
    }
}

// As "gunzip --keep" leaves them.
void leaveOutCopies(std::vector<LoadedFile>& files)
{
    using Key = std::tuple<int, Nanos, Nanos, Nanos, std::filesystem::path, std::string>;
    std::multimap<Key, const LoadedFile*> seen;
    for (LoadedFile& file : files) {
        if (!file.rank || !file.claimedRank)
            continue;
        const Key key(*file.claimedRank, file.rank->info.baseTime, file.rank->extent.start, file.rank->extent.end,
                      folderOf(file), Capture(file).process);
        const auto [first, last] = seen.equal_range(key);
        const auto original = std::find_if(first, last, [&](const auto& entry) {
            return entry.second->rank->fingerprint() == file.rank->fingerprint();
        });
        if (original == last)
            seen.emplace(key, &file);
        else
            leaveOut(file, {.severity = Severity::Warning,
                            .code = "duplicate-capture",
                            .message = "Left out: it duplicates " + original->second->path + ". Totals count it once.",
                            .rank = file.claimedRank});
    }
}

} // namespace

void leaveOutRepeats(std::vector<LoadedFile>& files)
{
    leaveOutExtracts(files);
    leaveOutStacks(files);
    leaveOutSideRecordings(files);
    leaveOutMergedCopies(files);
    leaveOutCopies(files);
}

} // namespace traceloom
