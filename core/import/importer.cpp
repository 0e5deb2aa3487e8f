#include "core/import/importer.h"

#include "core/import/kineto/kineto_importer.h"
#include "core/support/format.h"

#include <array>

namespace traceloom {
namespace {

constexpr std::size_t sniffBytes = 16 * 1024;

const Importer* bestImporter(std::string_view firstBytes)
{
    static const KinetoImporter kineto;
    static const std::array<const Importer*, 1> importers{&kineto};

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

void importInto(ImportedTrace& result, InputWindow& input, const std::string& fileName, const ImportLimits& limits,
                const std::stop_token& stop)
{
    input.fill(sniffBytes);
    const Importer* importer = bestImporter(input.view());
    if (importer == nullptr) {
        if (!input.fault().empty())
            throw ReadError(input.fault());
        if (input.view().empty())
            throw ReadError("the file is empty");
        throw NotATrace("it is not a profiler trace in a format that Traceloom reads");
    }
    RankBuilder builder;
    builder.info().files = {fileName};
    importer->read(input, limits, builder, result.diagnostics);
    if (const auto untimed = std::int64_t(builder.dropUntimedSlices()); untimed > 0) {
        result.diagnostics.push_back(
            {Severity::Warning, "untimed-events",
             "Left out " + counted(untimed, "event") + " with no recorded time. Totals lack that time.", untimed});
    }
    auto rank = std::move(builder).finish(stop);
    if (!rank->extent.isValid())
        throw ReadError("it holds no events with a start and a duration");
    result.rank = std::move(rank);
}

} // namespace

Diagnostic unreadableFile(std::string_view cause)
{
    return {Severity::Error, "unreadable-file", "Could not be read: " + std::string(cause) + "."};
}

ImportedTrace importTrace(ByteSource& source, const std::string& fileName, const ImportLimits& limits,
                          const std::stop_token& stop)
{
    ImportedTrace result;
    try {
        InputWindow input(source, stop);
        importInto(result, input, fileName, limits, stop);
    } catch (const NotATrace& other) {
        result.diagnostics = {{Severity::Info, "not-a-trace", "Passed over: " + std::string(other.what()) + "."}};
    } catch (const ReadError& error) {
        result.diagnostics.push_back(unreadableFile(error.what()));
    } catch (const std::bad_alloc&) {
        result.diagnostics.push_back(unreadableFile("there is not enough memory for it"));
    }
    return result;
}

} // namespace traceloom
