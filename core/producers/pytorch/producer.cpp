#include "core/base/format.h"
#include "core/base/text.h"
#include "core/producers/pytorch/pytorch.h"

#include <utility>

namespace traceloom::pytorch {
namespace {

// Slices with a start and a duration of 0 were never timed if all others start over a second later.
void dropUntimedSlices(RankBuilder& draft, std::vector<Diagnostic>& diagnostics)
{
    const Rank& rank = draft.draft();
    bool hasZero = false;
    scanColumns(
        SliceId(0), rank.size(), [&](SliceId, Nanos start) { hasZero |= start == 0; }, rank.start);
    if (!hasZero)
        return;
    std::vector<SliceId> untimed;
    Nanos earliestOther = TimeRange::nothing().start;
    draft.forEachRow([&](SliceId row, TrackId) {
        if (rank.start[row] == 0 && rank.duration[row] == 0)
            untimed.push_back(row);
        else
            earliestOther = std::min(earliestOther, rank.start[row]);
    });
    if (untimed.empty() || earliestOther <= 1'000'000'000 || earliestOther == TimeRange::nothing().start)
        return;
    for (const SliceId row : untimed)
        draft.drop(row);
    diagnostics.push_back({Severity::Warning,
                           "untimed-events",
                           "Left out " + counted(std::ssize(untimed), "event") +
                               " with no recorded time. Totals do not include that time.",
                           std::ssize(untimed),
                           {.excerpt = printable(rank.name(untimed.front()))}});
}

// The exporter in Python may write "[memory]" and its like as spans that last until the recording ends.
void dropDurationsOfInstants(RankBuilder& draft, std::vector<Diagnostic>& diagnostics)
{
    Rank& rank = draft.draft();
    Tally spans;
    for (const SliceId row :
         draft.rowsOfTypes(rank.typesWhere([](const SliceType&type, auto) { return type.role == Role::Instant; }))) {
        if (rank.duration[row] == 0)
            continue;
        rank.duration.set(row, 0);
        spans.add([&] { return Place{.excerpt = printable(rank.name(row))}; });
    }
    if (spans.count > 0)
        diagnostics.push_back({Severity::Info, "instants-with-duration",
                               "Ignored the duration of " + counted(spans.count, "instant event") +
                                   ", which PyTorch's exporter in Python writes as spans.",
                               spans.count, spans.first});
}

// "<built-in method relu of type object at 0x7f01>" is the same function on every rank.
void dropAddressesFromFrames(Rank& rank)
{
    for (SliceType& type : rank.types) {
        const std::string_view name = rank.strings[type.name];
        if (type.role == Role::PythonFrame && name.ends_with('>') && mentions(name, " at 0x"))
            type.frame = rank.strings.intern(std::string(name.substr(0, name.rfind(" at 0x"))) + ">");
    }
}

void prepareFile(RankBuilder& draft, ImportOutput& file)
{
    if (file.snapshot) {
        nameAllocationSites(*file.snapshot);
        draft.draft().memory = std::move(file.snapshot);
        return;
    }
    readHeader(draft, file);
    dropDurationsOfInstants(draft, file.diagnostics);
    countMemory(draft);
    dropUntimedSlices(draft, file.diagnostics);
    dropAddressesFromFrames(draft.draft());
    separateThreadsFromStreams(draft);
    // Its sort indexes only put the devices last.
    for (Track& track : draft.tracks())
        track.order = {};
}

void fillOperatorTables(Rank& rank)
{
    rank.meaning.sequenceArg = rank.strings.find("Sequence number");
    rank.meaning.forwardThreadArg = rank.strings.find("Fwd thread id");
    const std::optional<StringId> key = rank.strings.find("Input Dims");
    const std::optional<StringId> keyOf2020 = rank.strings.find("Input dims");
    rank.meaning.shapes.resize(key || keyOf2020 ? rank.argStore.setCount() : 0);
    for (ArgSetId set = 0; set < rank.meaning.shapes.size(); ++set) {
        for (const Arg& arg : rank.argStore.set(set))
            rank.meaning.shapes[set] = arg.key == key || arg.key == keyOf2020 ? arg.text : rank.meaning.shapes[set];
    }
}

void fillSideTables(Rank& rank)
{
    fillOperatorTables(rank);
    const StringPool& strings = rank.strings;
    rank.meaning.allocationArgs = {strings.find("Bytes"),           strings.find("Addr"),
                                   strings.find("Device Id"),       strings.find("Device Type"),
                                   strings.find("Total Allocated"), strings.find("Total Reserved")};
}

} // namespace

void addCode(Producer& producer)
{
    producer.advice = advice();
    producer.prepareFile = prepareFile;
    producer.titleTracks = titleTracks;
    producer.fillMeaning = fillSideTables;
}

} // namespace traceloom::pytorch
