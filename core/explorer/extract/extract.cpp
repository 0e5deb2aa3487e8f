#include "core/explorer/extract/extract.h"

#include "core/base/format.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/explorer/extract/gzip_sink.h"
#include "core/explorer/extract/rank_cut.h"
#include "core/explorer/extract/sqlite_extract.h"
#include "core/explorer/extract/trace_writer.h"
#include "core/storage/files/whole_file.h"

namespace traceloom {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view rankFileEnding = ".extract.pt.trace.json.gz";

void refuseFolderInUse(const fs::path& folder, const Job& job)
{
    std::error_code error;
    if (fs::exists(folder, error) && !fs::is_directory(folder, error))
        throw std::runtime_error(pathText(folder) + ": This is a file, and is not replaced by a folder.");
    if (fs::equivalent(folder, fs::current_path(error), error))
        throw std::runtime_error(pathText(folder) +
                                 ": This is the current folder, and is not replaced. Name a new one.");
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        if (!pathText(entry->path().filename()).ends_with(rankFileEnding) || !entry->is_regular_file(error))
            throw std::runtime_error(pathText(folder) +
                                     ": This folder holds other files, and is not replaced. Name a new one.");
        refuseInput(entry->path(), job);
    }
}

void refusePassedOver(const fs::path& path, const Job& job)
{
    for (const Diagnostic& own : job.diagnostics) {
        if (std::error_code error; own.code == "not-a-trace" && fs::equivalent(path, pathFromText(own.file), error))
            throw std::runtime_error(pathText(path) + ": This is one of the job's files, and is not overwritten.");
    }
}

class Extraction {
public:
    Extraction(const QueryInputs& inputs, const Execution& execution)
        : m_inputs(inputs), m_job(*inputs.job), m_execution(execution), m_ranks(ranksIn(inputs.scope, m_job))
    {
        if (!m_execution.coverage)
            m_execution.coverage = std::make_shared<Coverage>();
    }

    void writeJson(const ByteSink& sink)
    {
        TraceWriter writer(TraceWriter::Dialect::ManyRanks, sink, m_execution.stop);
        forEachCut([&](const Rank& cut) { writer.add(cut); });
        writer.finish();
    }

    void fillFolder(const fs::path& folder)
    {
        forEachCut([&](const Rank& cut) {
            const auto write = [&](const ByteSink& sink) {
                TraceWriter writer(TraceWriter::Dialect::PyTorch, sink, m_execution.stop);
                writer.add(cut);
                writer.finish();
            };
            writeDurably(folder / ("rank" + std::to_string(cut.info.declaredRank.value_or(0))).append(rankFileEnding),
                         [&](const ByteSink& sink) { writeGzipped(sink, write); });
        });
    }

    void fillDatabase(const fs::path& file)
    {
        m_outcome = {std::ssize(m_ranks), writeSqliteExtract(file, m_inputs, m_execution)};
        requireAll();
    }

    ExtractOutcome outcome() && { return std::move(m_outcome); }

private:
    void forEachCut(const std::function<void(const Rank&)>& take)
    {
        const JobCutter cutter(m_job, m_inputs.scope);
        std::vector<int> empty;
        announceReading(m_ranks, m_execution);
        for (const JobRank* rank : m_ranks) {
            std::optional<Rank> cut;
            const bool wasRead = tryOnRank(*rank, m_inputs.scope, m_execution,
                                           [&](const ScopedRank& scoped) { cut = cutter.cutOf(scoped); });
            if (cut) {
                take(*cut);
                ++m_outcome.rankCount;
                m_outcome.sliceCount += cut->sliceCount();
            } else if (wasRead) {
                empty.push_back(rank->number);
            }
        }
        requireAll();
        if (!empty.empty())
            note(Severity::Warning, "The extract leaves out " + ranksText(empty) + ", with no slice in scope.");
        if (m_job.collectives && m_ranks.size() < m_job.ranks.size())
            note(Severity::Info, "In the extract, collectives and findings cover only the exported ranks.");
        if (!m_job.snapshots.empty())
            note(Severity::Info, "The extract does not include the job's memory snapshots.");
        if (!m_job.memoryFiles.empty() || !m_job.executionFiles.empty())
            note(Severity::Info, "The extract does not include the job's memory timelines and execution traces.");
    }

    void requireAll() const
    {
        if (!m_execution.coverage->isWhole())
            throw std::runtime_error("Nothing was written. " + m_execution.coverage->description());
        if (m_outcome.sliceCount == 0)
            throw std::runtime_error("Nothing was written, since no slice is in scope.");
    }

    void note(Severity severity, std::string message)
    {
        m_outcome.notes.push_back({severity, "extract-lacks", std::move(message)});
    }

    const QueryInputs& m_inputs;
    const Job& m_job;
    Execution m_execution;
    std::vector<const JobRank*> m_ranks;
    ExtractOutcome m_outcome;
};

} // namespace

std::optional<ExtractKind> extractKindOf(const fs::path& path)
{
    const std::string name = toLower(pathText(path.filename()));
    if (std::error_code error; !path.empty() && (name.empty() || fs::is_directory(path, error)))
        return ExtractKind::Folder;
    if (name.ends_with(".json.gz") || name.ends_with(".json"))
        return name.ends_with(".gz") ? ExtractKind::GzippedJson : ExtractKind::Json;
    const bool isDatabase = name.ends_with(".sqlite") || name.ends_with(".sqlite3") || name.ends_with(".db");
    return isDatabase ? std::optional(ExtractKind::Sqlite) : std::nullopt;
}

ExtractOutcome writeExtract(const fs::path& path, ExtractKind kind, const QueryInputs& inputs,
                            const Execution& execution)
{
    if (kind != ExtractKind::Sqlite && !inputs.job->ranks.empty() &&
        !std::ranges::all_of(inputs.job->ranks, [](const JobRank& rank) { return rank.data->info.hasTimeAxis; }))
        throw std::runtime_error(
            "Folded stacks have no timestamps, so they cannot be exported as a trace. “traceloom stacks” writes them.");
    if (kind != ExtractKind::Sqlite && inputs.job->isOfSnapshots())
        throw std::runtime_error("A memory snapshot cannot be exported as a trace. “traceloom report "
                                 "memory_allocations” lists what it holds.");
    refuseInput(path, *inputs.job);
    if (kind != ExtractKind::Sqlite) // an earlier database is passed over too
        refusePassedOver(path, *inputs.job);
    Extraction extraction(inputs, execution);
    const auto writeJson = [&](const ByteSink& sink) { extraction.writeJson(sink); };
    switch (kind) {
    case ExtractKind::Json: writeWholeFile(path, writeJson); break;
    case ExtractKind::GzippedJson:
        writeWholeFile(path, [&](const ByteSink& sink) { writeGzipped(sink, writeJson); });
        break;
    case ExtractKind::Folder:
        refuseFolderInUse(absolutePath(path), *inputs.job);
        makeWholeFolder(path, [&](const fs::path& folder) { extraction.fillFolder(folder); });
        break;
    case ExtractKind::Sqlite: makeWholeFile(path, [&](const fs::path& file) { extraction.fillDatabase(file); }); break;
    }
    return std::move(extraction).outcome();
}

void refuseInput(const fs::path& path, const Job& job)
{
    std::error_code error;
    if (!fs::is_regular_file(path, error))
        return;
    // Those that were left out or could not be read are inputs too, but an earlier extract is there to be replaced.
    std::vector<std::string> files = job.files();
    for (const Diagnostic& diagnostic : job.diagnostics) {
        if (diagnostic.code != "extract-beside-trace" && diagnostic.code != "not-a-trace")
            files.push_back(diagnostic.file);
    }
    for (const std::string& file : files) {
        fs::path input = pathFromText(file);
        while (input.has_relative_path() && !fs::exists(input, error))
            input = input.parent_path();
        if (fs::equivalent(path, input, error))
            throw std::runtime_error(pathText(path) + ": This is one of the traces, and is not overwritten.");
    }
}

} // namespace traceloom
