#include "core/formats/registry.h"

#include "core/base/text.h"

#include <array>

namespace traceloom {

// Each function is defined in the folder of its format, and declared only here.
#define TRACELOOM_FORMAT(make)                                                                                         \
    extern Importer make();                                                                                            \
    importers.push_back(make())

// Of two that are equally sure, the earlier reads the file.
static std::vector<Importer> listImporters()
{
    std::vector<Importer> importers;
    TRACELOOM_FORMAT(snapshotImporter);
    TRACELOOM_FORMAT(executionTraceImporter);
    TRACELOOM_FORMAT(memoryTimelineImporter);
    TRACELOOM_FORMAT(chromeImporter);
    TRACELOOM_FORMAT(xplaneImporter);
    TRACELOOM_FORMAT(perfettoImporter);
    TRACELOOM_FORMAT(nsightImporter);
    TRACELOOM_FORMAT(otf2Importer);
    TRACELOOM_FORMAT(foldedImporter);
    return importers;
}

#undef TRACELOOM_FORMAT

namespace {

// The content decides what is read. The name only decides whether a file that cannot be is a loss or a bystander.
[[noreturn]] void refuseUnknown(std::span<const Importer> importers, std::string_view head, const std::string& file)
{
    const std::string name = toLower(pathText(pathFromText(file).filename()));
    const auto endsWith = [&](std::string_view ending) { return !name.starts_with("._") && name.ends_with(ending); };
    for (const Importer& importer : importers) {
        if (std::ranges::any_of(importer.endings, endsWith))
            throw ReadError(head.empty() ? "the file is empty"
                                         : "it does not begin like " + std::string(importer.noun));
    }
    const bool isNamedLikeJson =
        std::ranges::any_of(std::array{"", ".gz", ".zst", ".xz", ".lzma", ".lz", ".bz2", ".lz4", ".z"},
                            [&](const char* suffix) { return endsWith(std::string(".json") + suffix); });
    const bool isText =
        !head.empty() && std::ranges::none_of(head, [](unsigned char c) { return c < ' ' && (c < '\t' || c > '\r'); });
    if (isNamedLikeJson && (!isText || mentions(head, "\"traceEvents\"")))
        throw ReadError(head.empty() ? "the file is empty" : "it is not JSON");
    throw NotATrace(head.empty() ? "the file is empty" : "it is not a profiler trace in a format that Traceloom reads");
}

} // namespace

const Importer& importerFor(const InputWindow& input, const std::string& file)
{
    static const std::vector<Importer> importers = listImporters();
    const Importer* best = nullptr;
    Confidence highest = Confidence::No;
    for (const Importer& importer : importers) {
        if (importer.refuse != nullptr)
            importer.refuse(file, input.view());
        if (const Confidence confidence = importer.sniff(input.view()); confidence > highest) {
            best = &importer;
            highest = confidence;
        }
    }
    if (best != nullptr)
        return *best;
    if (!input.fault().empty())
        throw ReadError(input.fault());
    refuseUnknown(importers, input.view(), file);
}

} // namespace traceloom
