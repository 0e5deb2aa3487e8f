#include "tests/fuzz/fuzz_checks.h"

#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/formats/json/json_text.h"
#include "core/formats/sources/archive_reader.h"
#include "core/layout/rank_layout.h"
#include "core/model/soundness.h"
#include "tests/support/json_events.h"
#include "tests/support/traces.h"

#include <QTemporaryFile>

namespace traceloom::fuzz {
namespace {

constexpr std::size_t mostDecodedBytes = 1 << 20;

void demand(bool holds, const char* claim)
{
    if (!holds)
        throw std::logic_error(claim);
}

// What the source gives, and whether it ended as it should.
std::pair<std::string, bool> drain(ByteSourcePtr source, std::size_t piece)
{
    std::string content;
    try {
        source = decoded(std::move(source));
        std::vector<char> buffer(piece);
        for (std::size_t count = 1; count > 0 && content.size() < mostDecodedBytes;) {
            count = source->read(buffer);
            content.append(buffer.data(), count);
        }
    } catch (const ReadError&) {
        return {content, false};
    }
    return {content, content.size() < mostDecodedBytes};
}

void checkWhatIsBuiltOn(const ImportedTrace& whole, std::size_t variety)
{
    if (!whole.rank) {
        demand(!whole.diagnostics.empty(), "nothing loaded, and nothing was said");
        return;
    }
    demand(isSound(*whole.rank), "a file of its slices would be refused");
    if (whole.rank->size() > 12 || (whole.rank->recorded.rulesFindWork && variety % 4 > 1))
        return; // small traces reach the same code, at many times the speed
    const LoadedFile file{"a.json", 0, whole.rank, layOutRank(*whole.rank), whole.diagnostics};
    LoadedFile second = file;
    second.path = "other/a.json";
    const Job job = assembleJob("fuzz", std::array{file, second}, {.withLayouts = true});
    std::vector<Table> tables;
    for (const Analysis& analysis : analyses())
        tables.push_back(runAnalysis(analysis.name, job, {}));
    demand(json::isValid(tablesAsJson(tables)), "the report is not valid JSON");
    for (const char* view : {"memory", "memory_flame"})
        answerOf(*findView(view), {job, {}, {}, {}});
    buildFlameGraph(job, {}, {.metric = FlameMetric(variety % 2), .isBottomUp = true}, nullptr);
}

} // namespace

void checkJsonShortcut(std::string_view bytes)
{
    const std::array<std::string, 1> idKeys{"correlation"};
    const auto eventsOf = [&](bool hasShortcut) {
        const ImportLimits limits{.chunkBytes = 64 + bytes.size() % 997, .hasJsonShortcut = hasShortcut};
        return test::readJsonEvents(bytes, limits, std::span(idKeys).first(bytes.size() % 2)).text;
    };
    demand(eventsOf(true) == eventsOf(false), "the shortcut changed what was read");
}

void checkJsonReader(std::string_view bytes)
{
    if (bytes.starts_with('\x1f') || bytes.find("\xB5\x2F\xFD") < 4)
        return; // compressed input is the other fuzzer's
    checkJsonShortcut(bytes);
    const ImportedTrace whole =
        test::importText(std::string(bytes), {.chunkBytes = bytes.size() + 1, .sniffBytes = bytes.size() + 1});
    const ImportedTrace pieces =
        test::importText(std::string(bytes), {.chunkBytes = 16 + bytes.size() % 301, .sniffBytes = 64});
    if (whole.rank && pieces.rank)
        demand(test::dump(*whole.rank) == test::dump(*pieces.rank), "the chunk size changed the slices");
    else if (bytes.find_first_not_of(" \t\r\n") == 0 && bytes.starts_with('{') &&
             bytes.find("schema") == std::string_view::npos)
        demand(!whole.rank && !pieces.rank, "the chunk size decided whether it loads");
    checkWhatIsBuiltOn(whole, bytes.size());
}

void checkBinaryReaders(std::string_view bytes)
{
    checkWhatIsBuiltOn(test::importText(std::string(bytes), {.chunkBytes = 16 + bytes.size() % 301}), bytes.size());
}

void checkByteSources(std::string_view bytes)
{
    const auto [whole, isSound] = drain(std::make_unique<test::TextSource>(std::string(bytes)), 1 << 16);
    const auto [pieces, isSoundInPieces] =
        drain(std::make_unique<test::TextSource>(std::string(bytes), 1 + bytes.size() % 37), 211);
    demand(!isSound || !isSoundInPieces || whole == pieces, "the size of the reads changed the content");
    if (!isArchive(whole))
        return;
    QTemporaryFile file;
    demand(file.open() && file.write(bytes.data(), qint64(bytes.size())) >= 0 && file.flush(), "no temporary file");
    try {
        const auto archive = openArchive(file.fileName().toStdString(), [](std::size_t) {});
        for (int members = 0; members < 100; ++members) {
            std::optional<ArchiveMember> member = archive->next([](const std::string&) { return true; });
            if (!member)
                break;
            drain(std::move(member->content), 4096);
        }
    } catch (const ReadError& refusal) {
        demand(*refusal.what() != '\0', "an archive was refused without a cause");
    }
}

} // namespace traceloom::fuzz
