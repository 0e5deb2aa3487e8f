#include "core/producers/import.h"

#include "core/formats/registry.h"
#include "core/formats/sources/archive_reader.h"
#include "core/producers/extract/annex.h"
#include "core/producers/interpret.h"
#include "core/producers/producer.h"

namespace traceloom {
namespace {

void importInto(ImportedFile& result, InputWindow& input, ImportOutput& out)
{
    const ImportOptions& options = out.options();
    input.fill(options.limits.sniffBytes);
    result.isArchive = isArchive(input.view());
    if (result.isArchive)
        throw NotATrace("it is an archive, and those are read only when opened by themselves");
    importerFor(input, out.file()).read(input, options.limits, out);
    result.side = std::move(out.side);
    out.omissions.report(out.diagnostics);
    if (!out.annex.empty())
        result.ranks = restoreExtract(out);
    if (result.ranks.empty())
        result.ranks = interpret(out);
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
    for (const Producer& producer : producers())
        out.hints.push_back(&producer.hints);
    try {
        source = decoded(std::move(source));
        InputWindow input(*source, stop);
        importInto(result, input, out);
    } catch (const NotATrace& other) {
        out.diagnostics = {{Severity::Info, "not-a-trace", "Skipped: " + std::string(other.what()) + "."}};
    } catch (const ReadError& error) {
        out.diagnostics.push_back(unreadableFile(error.what()));
    } catch (const std::bad_alloc&) {
        out.diagnostics.push_back(unreadableFile("it is over the limit of available memory"));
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
