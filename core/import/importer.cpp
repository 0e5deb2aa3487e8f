#include "core/import/importer.h"

#include "core/import/archive_reader.h"
#include "core/import/kineto/kineto_importer.h"
#include "core/import/pytorch/execution_trace_importer.h"
#include "core/import/pytorch/memory_timeline_importer.h"
#include "core/import/trace_checks.h"
#include "core/support/format.h"
#include "core/support/text.h"

#include <array>

namespace traceloom {
namespace {

const Importer* bestImporter(std::string_view firstBytes)
{
    static const KinetoImporter kineto;
    static const ExecutionTraceImporter executionTrace;
    static const MemoryTimelineImporter memoryTimeline;
    static const std::array<const Importer*, 3> importers{&executionTrace, &memoryTimeline, &kineto};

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
    return !name.starts_with("._") &&
           (name.ends_with(".json") || name.ends_with(".json.gz") || name.ends_with(".json.zst"));
}

void importInto(ImportedFile& result, InputWindow& input, ImportOutput& out, const ImportOptions& options,
                const std::stop_token& stop)
{
    input.fill(options.limits.sniffBytes);
    result.isArchive = isArchive(input.view());
    if (result.isArchive)
        throw NotATrace("it is an archive, and those are read only when opened by themselves");
    const Importer* importer = bestImporter(input.view());
    if (importer == nullptr) {
        if (!input.fault().empty())
            throw ReadError(input.fault());
        const bool isText = !input.view().empty() && std::ranges::none_of(input.view(), [](unsigned char c) {
            return c < ' ' && (c < '\t' || c > '\r');
        });
        if (isNamedLikeJson(out.file()) && (!isText || input.view().find("\"traceEvents\"") != std::string_view::npos))
            throw ReadError(input.view().empty() ? "the file is empty" : "it is not JSON");
        if (input.view().empty())
            throw NotATrace("the file is empty");
        throw NotATrace("it is not a profiler trace in a format that Traceloom reads");
    }
    importer->read(input, options.limits, out);
    result.side = std::move(out.side);
    for (RankBuilder& builder : out.ranks()) {
        if (const Tally untimed = builder.dropUntimedSlices(); untimed.count > 0) {
            out.diagnostics.push_back(
                {Severity::Warning, "untimed-events",
                 "Left out " + counted(untimed.count, "event") + " with no recorded time. Totals lack that time.",
                 untimed.count, untimed.first});
        }
        auto rank = std::move(builder).finish(stop);
        if (!rank->extent.isValid())
            continue;
        std::ranges::move(checkCapture(*rank), std::back_inserter(out.diagnostics));
        result.ranks.push_back(std::move(rank));
    }
    if (result.ranks.empty() && result.side.index() == 0)
        throw ReadError("it holds no events with a start and a duration");
}

} // namespace

RankBuilder& ImportOutput::addRank()
{
    RankBuilder& builder = m_ranks.emplace_back(m_userRules);
    builder.info().files = {m_file};
    return builder;
}

Diagnostic unreadableFile(std::string_view cause)
{
    return {Severity::Error, "unreadable-file", "Could not be read: " + std::string(cause) + "."};
}

ImportedFile importFile(ByteSourcePtr source, const std::string& fileName, const ImportOptions& options,
                        const std::stop_token& stop)
{
    ImportedFile result;
    ImportOutput out(fileName, options.userRules);
    try {
        source = decoded(std::move(source));
        InputWindow input(*source, stop);
        importInto(result, input, out, options, stop);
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
