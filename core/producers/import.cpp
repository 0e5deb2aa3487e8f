#include "core/producers/import.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/chrome/chrome_importer.h"
#include "core/formats/events/track_table.h"
#include "core/formats/execution_trace/execution_trace_importer.h"
#include "core/formats/folded/folded_importer.h"
#include "core/formats/memory_timeline/memory_timeline_importer.h"
#include "core/formats/nsight/nsight_importer.h"
#include "core/formats/otf2/otf2_importer.h"
#include "core/formats/perfetto/perfetto_importer.h"
#include "core/formats/sources/archive_reader.h"
#include "core/formats/xplane/xplane_importer.h"
#include "core/producers/rank_splitting.h"
#include "core/producers/slice_classes.h"
#include "core/producers/trace_checks.h"

#include <array>

namespace traceloom {
namespace {

const Importer* bestImporter(std::string_view firstBytes)
{
    static const ChromeImporter chrome;
    static const XPlaneImporter xplane;
    static const PerfettoImporter perfetto;
    static const NsightImporter nsight;
    static const Otf2Importer otf2;
    static const FoldedImporter folded;
    static const ExecutionTraceImporter executionTrace;
    static const MemoryTimelineImporter memoryTimeline;
    static const std::array<const Importer*, 8> importers{&executionTrace, &memoryTimeline, &chrome, &xplane,
                                                          &perfetto,       &nsight,         &otf2,   &folded};

    const Importer* best = nullptr;
    Confidence highest = Confidence::No;
    for (const Importer* importer : importers) {
        if (const Confidence confidence = importer->sniff(firstBytes); confidence > highest) {
            best = importer;
            highest = confidence;
        }
    }
    return best;
}

// The content decides what is read. The name only decides whether a file that cannot be is a loss or a bystander.
bool isNamedLikeJson(const std::string& fileName)
{
    const std::string name = toLower(pathText(pathFromText(fileName).filename()));
    const std::array compressions{"", ".gz", ".zst", ".xz", ".lzma", ".lz", ".bz2", ".lz4", ".z"};
    return !name.starts_with("._") && std::ranges::any_of(compressions, [&](const char* suffix) {
        return name.ends_with(std::string(".json") + suffix);
    });
}

const char* binaryFormatByName(const std::string& fileName)
{
    const std::string name = toLower(pathText(pathFromText(fileName).filename()));
    if (name.starts_with("._"))
        return nullptr;
    return name.ends_with(".xplane.pb")                                      ? "an XPlane profile"
           : name.ends_with(".pftrace") || name.ends_with(".perfetto-trace") ? "a Perfetto trace"
           : name.ends_with(".otf2")                                         ? "the anchor of an OTF2 archive"
                                                                             : nullptr;
}

std::vector<std::shared_ptr<const Rank>> finishRanks(ImportOutput& out)
{
    const bool isPlain = !out.ranks().empty() && out.ranks().front().info().isClassedOnImport;
    const Producer* producer =
        isPlain && !out.ranks().front().info().isNumberedByOrder ? producerOf(out.ranks().front()) : nullptr;
    splitRanks(out, producer, out.options().hasRankPerProcess);
    std::vector<std::shared_ptr<const Rank>> ranks;
    for (RankBuilder& builder : out.ranks()) {
        if (isPlain) {
            classifySlices(builder, producer);
            titleTracks(builder);
        } else if (const Tally untimed = builder.dropUntimedSlices(); untimed.count > 0) {
            out.diagnostics.push_back(
                {Severity::Warning, "untimed-events",
                 "Left out " + counted(untimed.count, "event") + " with no recorded time. Totals lack that time.",
                 untimed.count, untimed.first});
        }
        auto rank = std::move(builder).finish({out.stop()});
        if (!rank->extent.isValid())
            continue;
        if (isPlain)
            out.omissions.add(Severity::Info, "loose-flows", "event",
                              "of a flow with no slice there, or with no start in the same rank", rank->looseFlowEnds);
        if (!isPlain || std::ranges::any_of(rank->types, &SliceType::launchesKernels))
            std::ranges::move(checkCapture(*rank, {out.stop()}), std::back_inserter(out.diagnostics));
        ranks.push_back(std::move(rank));
    }
    return ranks;
}

void importInto(ImportedFile& result, InputWindow& input, ImportOutput& out)
{
    const ImportOptions& options = out.options();
    input.fill(options.limits.sniffBytes);
    result.isArchive = isArchive(input.view());
    if (result.isArchive)
        throw NotATrace("it is an archive, and those are read only when opened by themselves");
    refuseNsightReport(out.file(), input.view());
    const Importer* importer = bestImporter(input.view());
    if (importer == nullptr) {
        if (!input.fault().empty())
            throw ReadError(input.fault());
        const bool isText = !input.view().empty() && std::ranges::none_of(input.view(), [](unsigned char c) {
            return c < ' ' && (c < '\t' || c > '\r');
        });
        if (const char* format = binaryFormatByName(out.file()))
            throw ReadError(input.view().empty() ? "the file is empty"
                                                 : std::string("it does not begin like ") + format);
        if (isNamedLikeJson(out.file()) && (!isText || input.view().find("\"traceEvents\"") != std::string_view::npos))
            throw ReadError(input.view().empty() ? "the file is empty" : "it is not JSON");
        if (input.view().empty())
            throw NotATrace("the file is empty");
        throw NotATrace("it is not a profiler trace in a format that Traceloom reads");
    }
    importer->read(input, options.limits, out);
    result.side = std::move(out.side);
    result.ranks = finishRanks(out);
    out.omissions.report(out.diagnostics);
    if (result.ranks.empty() && result.side.index() == 0)
        throw ReadError("it holds no events with a start and a duration");
}

} // namespace

Diagnostic unreadableFile(std::string_view cause)
{
    return {Severity::Error, "unreadable-file", "Could not be read: " + std::string(cause) + "."};
}

ImportedFile importFile(ByteSourcePtr source, const std::string& fileName, const ImportOptions& options,
                        const std::stop_token& stop)
{
    ImportedFile result;
    ImportOutput out(fileName, options, stop);
    try {
        source = decoded(std::move(source));
        InputWindow input(*source, stop);
        importInto(result, input, out);
    } catch (const NotATrace& other) {
        out.diagnostics = {{Severity::Info, "not-a-trace", "Passed over: " + std::string(other.what()) + "."}};
    } catch (const ReadError& error) {
        out.diagnostics.push_back(unreadableFile(error.what()));
    } catch (const std::bad_alloc&) {
        out.diagnostics.push_back(unreadableFile("it is over the limit of the memory that is available"));
    }
    result.diagnostics = std::move(out.diagnostics);
    return result;
}

ImportedTrace importTrace(ByteSourcePtr source, const std::string& fileName, const ImportOptions& options,
                          const std::stop_token& stop)
{
    ImportedFile file = importFile(std::move(source), fileName, options, stop);
    return {file.ranks.empty() ? nullptr : file.ranks.front(), std::move(file.diagnostics), file.isArchive};
}

} // namespace traceloom
