#include "core/analysis/engine/declare.h"
#include "core/analysis/memory/allocation_slices.h"
#include "core/analysis/memory/gpu_memory.h"
#include "core/analysis/memory/memory_chart.h"
#include "core/base/format.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

constexpr double leastBytesWorthAFinding = 64e6;
constexpr double leastUnusedShare = 0.2;           // of the reserved memory, at its highest
constexpr double leastUnusedShareAtRefusal = 0.05; // less than that is lost to rounding in any job
constexpr double leastExcessOfARank = 0.2;
constexpr Nanos widestGapOfPeers = 10'000'000'000;

struct MemoryFinding {
    std::string kind;
    int rank = 0;
    int device = 0;
    std::int64_t bytes = 0;
    std::optional<std::string> where;
    std::optional<Nanos> at;
    std::string message;
};

std::string bytesText(std::int64_t bytes)
{
    return formatBytes(double(bytes));
}

std::string quotedPlace(const std::string& where)
{
    return "“" + codeLabel(where) + "”";
}

// The findings on one GPU.
struct Examined {
    const JobRank* source;
    const GpuMemory* gpu;
    const Job* job;

    std::string title() const
    {
        return rankTitle(source->number) + (isOneOfSeveral ? ", GPU " + std::to_string(gpu->device) : "");
    }
    std::string remedy(std::string_view topic) const
    {
        if (topic == "fragmentation" && gpu->hasExpandableSegments)
            topic = "fragmented_expandable";
        const std::string_view sentence = remedyFor(topic, {}, source->data->info.producer, std::nullopt);
        return sentence.empty() ? "" : " " + std::string(sentence);
    }
    MemoryFinding finding(const char* kind, const Evidence& evidence, const std::string& message) const
    {
        return {kind,
                source->number,
                gpu->device,
                evidence.bytes,
                evidence.where.empty() ? std::nullopt : std::optional(evidence.where),
                source->toJob(std::clamp(evidence.time, -maxTime, maxTime)) - job->extent.start,
                title() + message};
    }

    bool isOneOfSeveral = false;
};

std::string largestHolderText(const RefusedRequest& refused)
{
    const Evidence& largest = refused.largest;
    if (largest.where.empty())
        return {};
    const std::string text = quotedPlace(largest.where) + " held the most, " + bytesText(largest.bytesThere) + ".";
    return refused.unexplainedBytes > largest.bytesThere
               ? " No stack is recorded for " + bytesText(refused.unexplainedBytes) + ". Of the rest, " + text
               : " " + text;
}

MemoryFinding refusalFinding(const Examined& own, const RefusedRequest& refused)
{
    const Evidence& request = refused.request;
    std::string message = " ran out of memory allocating " + bytesText(request.bytes) +
                          (request.where.empty() ? "" : " at " + quotedPlace(request.where)) +
                          (request.count > 1 ? ", the last of " + counted(request.count, "failed allocation") : "") +
                          (refused.wasLast ? ". " : ", but the job continued. ");
    const std::string largest = largestHolderText(refused);
    if (!refused.reserved)
        return own.finding("out_of_memory", request,
                           message + bytesText(refused.allocated) + " were allocated. Whether the memory was full or " +
                               "fragmented is unknown, since the reserved memory was not recorded." + largest);
    const std::int64_t unused = std::max<std::int64_t>(*refused.reserved - refused.allocated, 0);
    const std::int64_t free = refused.freeOnDevice.value_or(0);
    const std::string state = bytesText(refused.allocated) + " were allocated" +
                              (refused.freeOnDevice ? ", " : " and ") + bytesText(unused) + " reserved but unused" +
                              (refused.freeOnDevice ? ", and " + bytesText(free) + " free on the GPU" : "");
    if (refused.freeOnDevice && double(request.bytes) > double(*refused.reserved) + double(free))
        return own.finding("out_of_memory", request,
                           message + "That request alone is larger than the " +
                               formatBytes(double(*refused.reserved) + double(free)) +
                               " that the GPU could provide. Check the shape of that tensor.");
    if (free >= request.bytes && unused<request.bytes&& double(free)> leastBytesWorthAFinding)
        return own.finding("out_of_memory", request,
                           message + "The GPU had room for the request: " + state + "." + own.remedy("memory_limit"));
    if (double(unused) + double(free) >= double(request.bytes) &&
        double(unused) >= leastUnusedShareAtRefusal * double(*refused.reserved))
        return own.finding("out_of_memory_fragmented", request,
                           message + "The memory was fragmented, not full: " + state +
                               ", but no free block was large enough." + largest + own.remedy("fragmentation"));
    return own.finding("out_of_memory", request,
                       message + "The memory was full: " + state + "." + largest + own.remedy("memory_full"));
}

MemoryFinding growthFinding(const Examined& own, const Evidence& growth)
{
    std::string message = " may be leaking memory: it holds " + bytesText(growth.bytes) +
                          " more after each step, over " + counted(growth.count, "step") + ".";
    if (!growth.where.empty())
        message += " " + quotedPlace(growth.where) + " allocates " +
                   (growth.bytesThere >= growth.bytes ? "all of it" : bytesText(growth.bytesThere) + " of that") + ".";
    return own.finding("memory_growth", growth, message + own.remedy("memory_growth"));
}

// Unused memory alone shows nothing, since the allocator keeps what an earlier peak has needed.
std::optional<MemoryFinding> fragmentationFinding(const Examined& own)
{
    const GpuMemory& gpu = *own.gpu;
    const std::int64_t reserved = gpu.mostReserved.value_or(0);
    const std::int64_t unused = reserved - gpu.peak;
    if (double(unused) < std::max(leastUnusedShare * double(reserved), leastBytesWorthAFinding))
        return std::nullopt;
    std::string message = " has fragmented memory: it reserves " + bytesText(reserved) + " for a peak allocation of " +
                          bytesText(gpu.peak) + ". ";
    Evidence evidence = gpu.needlessGrowth.value_or(Evidence());
    if (evidence.bytes >= unused / 2) {
        message += "The allocator reserved " + bytesText(evidence.bytes) +
                   " more although enough was free, because the free blocks were too small" +
                   (evidence.where.empty() ? "" : ", mainly for " + quotedPlace(evidence.where)) + ".";
    } else if (evidence = gpu.trapped.value_or(Evidence()); evidence.bytes >= unused / 2) {
        message += "At the end, " + bytesText(evidence.bytes) + " are unused between live blocks" +
                   (evidence.where.empty() ? "" : ", mainly next to blocks from " + quotedPlace(evidence.where)) + ".";
    } else {
        return std::nullopt;
    }
    evidence.bytes = unused;
    return own.finding("fragmentation", evidence, message + own.remedy("fragmentation"));
}

// `peers` has the highest GPU of each rank, the lowest first.
std::optional<MemoryFinding> highRankFinding(std::span<const Examined> peers)
{
    if (peers.size() < 2)
        return std::nullopt;
    const Examined& highest = peers.back();
    const Examined& usual = peers[(peers.size() - 1) / 2];
    Evidence excess{.bytes = highest.gpu->peak - usual.gpu->peak, .time = highest.gpu->peakTime.value_or(0)};
    const double least = std::max(leastExcessOfARank * double(usual.gpu->peak), leastBytesWorthAFinding);
    if (double(excess.bytes) < least)
        return std::nullopt;
    std::map<std::string_view, std::int64_t> more;
    for (const Examined* own : {&highest, &usual}) {
        for (const Holder& holder : own->gpu->holders)
            more[holder.allocations ? std::string_view(holder.where) : beforeRecordingName] +=
                own == &highest ? holder.bytes : -holder.bytes;
    }
    std::string message = " peaks at " + bytesText(highest.gpu->peak) + ", which is " + bytesText(excess.bytes) +
                          " above " +
                          (peers.size() > 2 ? "the median rank" : "rank " + std::to_string(usual.source->number)) + ".";
    const auto others = std::ranges::count_if(peers.first(peers.size() - 1), [&](const Examined& own) {
        return double(own.gpu->peak - usual.gpu->peak) >= least;
    });
    if (others > 0)
        message += " " + counted(others, "other rank is", "other ranks are") + " far above that too.";
    const auto most = std::ranges::max_element(more, {}, [](const auto& entry) { return entry.second; });
    if (most != more.end() && most->first == beforeRecordingName) {
        message += " " + bytesText(most->second) +
                   " more were allocated before the recording began; start recording earlier to see where.";
    } else if (most != more.end() && !most->first.empty()) {
        excess.where = most->first;
        message += " " + quotedPlace(excess.where) + " holds " + bytesText(most->second) + " more on this rank.";
    }
    MemoryFinding finding = highest.finding(
        "high_rank", excess, message + " The rank with the highest peak limits the batch size of all ranks.");
    finding.at.reset();
    return finding;
}

std::vector<MemoryFinding> examineMemory(const Parts<std::vector<GpuMemory>>& parts, AnalysisContext& context)
{
    std::vector<MemoryFinding> findings;
    // A pipeline's first stage holds most activations by design.
    std::map<std::optional<int>, std::vector<Examined>> byStage;
    for (const OfRank<std::vector<GpuMemory>>& rank : parts) {
        for (const GpuMemory& gpu : rank.part) {
            const Examined own{&rank.rank, &gpu, &context.job, rank.part.size() > 1};
            if (gpu.refused)
                findings.push_back(refusalFinding(own, *gpu.refused));
            if (gpu.growth)
                findings.push_back(growthFinding(own, *gpu.growth));
            if (const std::optional<MemoryFinding> finding = gpu.refused ? std::nullopt : fragmentationFinding(own))
                findings.push_back(*finding);
            const JobRank* traced = context.job.findRank(rank.rank.number);
            if (&gpu == &*std::ranges::max_element(rank.part, {}, &GpuMemory::peak))
                byStage[traced != nullptr ? traced->coordinates[Parallelism::Stage] : std::nullopt].push_back(own);
        }
    }
    for (auto& stage : byStage) {
        std::ranges::stable_sort(stage.second, {}, [](const Examined& own) { return own.gpu->peak; });
        // Snapshots of other times may well be of one process.
        const auto extentOfRank = [](const Examined& own) { return own.source->toJob(own.source->data->extent); };
        std::erase_if(stage.second, [&, highest = extentOfRank(stage.second.back())](const Examined& own) {
            return extentOfRank(own).start > highest.end + widestGapOfPeers ||
                   extentOfRank(own).end + widestGapOfPeers < highest.start;
        });
        if (const std::optional<MemoryFinding> finding =
                context.job.runs.empty() ? highRankFinding(stage.second) : std::nullopt)
            findings.push_back(*finding);
    }
    if (byStage.empty() && context.execution.coverage->isWhole())
        context.notes.push_back(
            {Severity::Info, "undecided", "There is nothing to analyse. " + withAdvice(noAllocations, context.job)});
    std::ranges::stable_sort(findings, {}, [](const MemoryFinding& finding) {
        return std::pair(std::ranges::find(memoryFindingKinds, finding.kind) - memoryFindingKinds.begin(),
                         ~finding.bytes);
    });
    return findings;
}

// Of each kind the largest, since the ranks of a job mostly share them.
std::vector<Chart> memoryStatements(const Rows<MemoryFinding>& rows, const AnalysisContext&)
{
    Statements statements{"Memory"};
    for (auto first = rows.begin(); first != rows.end();) {
        const auto end =
            std::find_if(first, rows.end(), [&](const MemoryFinding& own) { return own.kind != first->kind; });
        RowFilter filter = filterOfGpu({first->rank, first->device});
        filter.set("at", first->at ? formatScaled(*first->at, 3) : "peak");
        statements.lines.push_back(
            {bytesText(first->bytes),
             first->message +
                 (end - first > 1 ? " The same holds for " + counted(end - first - 1, "other GPU") + "." : ""),
             first->kind.starts_with("out_of_memory"), std::move(filter)});
        first = end;
    }
    return {std::move(statements)};
}

} // namespace

Analysis memoryFindingsAnalysis()
{
    using R = MemoryFinding;
    return AnalysisOf<R>{
        .about = {"memory_findings",
                  "Memory findings",
                  "Out-of-memory errors, memory that grows every step, a rank that peaks far above the others, and "
                  "fragmentation.",
                  {"No GPU memory problem was found."}},
        .columns = {{&R::kind, "kind", "Kind", Unit::Text, wordsOfCode},
                    {&R::rank, rankColumn},
                    {&R::device, "device", "GPU", Unit::Id},
                    {&R::bytes, "bytes", "Size", Unit::Bytes},
                    {&R::message, "message", "Finding", Unit::Text},
                    {&R::where, Column{"where", "Where", Unit::Name, nullptr, true}},
                    {&R::at, Column{"at_us", "At", Unit::Time, nullptr, true}}},
        .parameters = {&memoryFrom},
        .rows = merged(gpuMemoryOf, examineMemory),
        .stored = {gpuMemoryPartial},
        .ranksOf = [](const AnalysisContext& context) { return memoryRanksIn(context, false); },
        .page = {Topic::Allocations, "Findings", "Memory findings have a size in bytes instead of a time saving."},
        .keys = {&R::rank, &R::device},
        .charts = memoryStatements,
        .slicesOf = slicesOfAllocations,
        .setsScope = true};
}

} // namespace traceloom
