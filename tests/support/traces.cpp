#include "tests/support/traces.h"

#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/layout/rank_layout.h"
#include "core/structure/steps/step_finding.h"

#include <QDir>
#include <QFile>
#include <isa-l/igzip_lib.h>

#include <random>

namespace traceloom::test {
namespace {

std::string correlationArg(int correlation)
{
    return "\"correlation\": " + std::to_string(correlation);
}

} // namespace

Trace& Trace::slice(std::string_view category, std::string_view name, int process, int thread, Nanos start,
                    Nanos duration, std::string_view args)
{
    return event(R"({"ph": "X", "cat": ")" + std::string(category) + R"(", "name": ")" + std::string(name) +
                 R"(", "pid": )" + std::to_string(process) + R"(, "tid": )" + std::to_string(thread) + R"(, "ts": )" +
                 formatScaled(start, 3) + R"(, "dur": )" + formatScaled(duration, 3) + R"(, "args": {)" +
                 std::string(args) + "}}");
}

Trace& Trace::host(std::string_view category, std::string_view name, Nanos start, Nanos duration, std::string_view args)
{
    return slice(category, name, hostProcess, hostThread, start, duration, args);
}

Trace& Trace::op(std::string_view name, Nanos start, Nanos duration, std::string_view args)
{
    return host("cpu_op", name, start, duration, args);
}

Trace& Trace::step(int number, Nanos start, Nanos duration)
{
    return host("user_annotation", "ProfilerStep#" + std::to_string(number), start, duration);
}

Trace& Trace::launch(int correlation, Nanos start, Nanos duration, int thread)
{
    return slice("cuda_runtime", "cudaLaunchKernel", hostProcess, thread, start, duration, correlationArg(correlation));
}

Trace& Trace::kernel(std::string_view name, Nanos start, Nanos duration, int correlation, int stream)
{
    return slice("kernel", name, 0, stream, start, duration, correlationArg(correlation));
}

Trace& Trace::copy(Nanos start, Nanos duration, int correlation, int stream)
{
    return slice("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 0, stream, start, duration,
                 correlationArg(correlation));
}

Trace& Trace::event(std::string json)
{
    m_events.push_back(std::move(json));
    return *this;
}

Trace& Trace::member(std::string_view json)
{
    m_members.append(", ").append(json);
    return *this;
}

std::string Trace::json() const
{
    std::string text = "{\n";
    if (m_rank)
        text += R"("distributedInfo": {"rank": )" + std::to_string(*m_rank) + "},\n";
    text += "\"traceEvents\": [\n";
    for (const std::string& entry : m_events)
        text += entry + (&entry == &m_events.back() ? "\n" : ",\n");
    return text + "]" + m_members + "}\n";
}

Trace randomTrace(unsigned seed, int rank, int size)
{
    std::mt19937 random(seed);
    const auto below = [&](Nanos limit) { return Nanos(random() % std::uint32_t(limit)); };
    const Nanos length = 8 * size;
    Trace trace(rank);
    for (int step = 0; step < 3; ++step)
        trace.step(step + 1, length / 4 * step + 10, length / 4 - below(5));
    const std::array<const char*, 4> kernels{"gemm", "relu", "ncclKernel_AllReduce", "ncclKernel_SendRecv"};
    for (int i = 1; i <= size; ++i) {
        const int thread = Trace::hostThread + int(below(2));
        const Nanos start = 1 + below(length);
        trace.slice(i % 3 == 0 ? "python_function" : "cpu_op", "host" + std::to_string(below(6)), Trace::hostProcess,
                    thread, start, below(i % 10 == 0 ? length / 3 : 24), "\"External id\": " + std::to_string(i));
        if (below(8) != 0)
            trace.launch(i, start + below(4), below(3), thread);
        const Nanos begin = start + below(40);
        const int stream = 7 + int(below(3));
        if (below(6) == 0)
            trace.copy(begin, below(15), i, stream);
        else
            trace.kernel(kernels[std::size_t(below(4))], begin, below(20), i, stream);
    }
    return trace;
}

std::size_t TextSource::read(std::span<char> into)
{
    const std::size_t count = m_text.copy(into.data(), std::min(into.size(), m_piece), m_position);
    m_position += count;
    return count;
}

ImportedTrace importText(std::string text, const ImportLimits& limits)
{
    return importTrace(std::make_unique<TextSource>(std::move(text)), "trace.json", {limits});
}

JobPtr jobOf(const std::vector<Trace>& traces)
{
    std::vector<LoadedFile> files;
    for (const Trace& trace : traces) {
        const ImportedTrace imported = importText(trace.json());
        if (!imported.rank)
            throw std::runtime_error("a test's trace did not load: " + imported.diagnostics.back().message);
        const auto rank = std::make_shared<Rank>(*imported.rank);
        findSteps(*rank, {});
        files.push_back({"trace.json", rank->info.declaredRank, rank, layOutRank(*rank), imported.diagnostics});
    }
    return std::make_shared<const Job>(assembleJob("test", files, {.withLayouts = true}));
}

std::string gzipped(std::string_view text)
{
    std::string input(text);
    std::string output(text.size() * 2 + 1024, '\0');
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = reinterpret_cast<std::uint8_t*>(input.data());
    stream->avail_in = std::uint32_t(input.size());
    stream->next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream->avail_out = std::uint32_t(output.size());
    if (isal_deflate_stateless(stream.get()) != COMP_OK)
        throw std::runtime_error("could not compress");
    output.resize(stream->total_out);
    return output;
}

QString Folder::write(const QString& name, std::string_view content) const
{
    QFile file(path(name));
    QDir().mkpath(QFileInfo(file).path());
    if (!file.open(QIODevice::WriteOnly) ||
        file.write(content.data(), qint64(content.size())) != qint64(content.size()))
        throw std::runtime_error("could not write " + name.toStdString());
    return file.fileName();
}

JobPtr Folder::load(LoadOptions options) const
{
    return loadPath(path(), std::move(options));
}

QString samplePath()
{
    return TRACELOOM_SOURCE_DIR "/resources/simulated-sample";
}

QString dataPath(const QString& name)
{
    return TRACELOOM_SOURCE_DIR "/tests/data/" + name;
}

JobPtr loadPath(const QString& path, LoadOptions options)
{
    return JobLoader({pathFromText(path.toStdString())}, std::move(options)).run();
}

SliceId sliceNamed(const Rank& rank, std::string_view name)
{
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (rank.name(slice) == name)
            return slice;
    }
    throw std::runtime_error("no slice is named " + std::string(name));
}

std::string dump(const Rank& rank)
{
    std::string text;
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        text.append(rank.tracks[rank.trackOf(slice)].title).append(" ").append(rank.name(slice));
        for (const Nanos number :
             {rank.start[slice] + rank.info.baseTime, rank.duration[slice], Nanos(rank.parent[slice]),
              Nanos(rank.launch[slice]), Nanos(rank.step[slice]), Nanos(rank.typeOf(slice).workClass)})
            text.append(" ").append(std::to_string(number));
        for (const auto& [key, value] : rank.argsOf(slice))
            text.append(" ").append(key).append("=").append(value);
        text += '\n';
    }
    return text;
}

std::string codesOf(const std::vector<Diagnostic>& diagnostics)
{
    std::string codes;
    for (const Diagnostic& diagnostic : diagnostics)
        codes.append(codes.empty() ? "" : " ").append(diagnostic.code);
    return codes;
}

std::string rowsOf(const Table& table)
{
    const std::string csv = tableAsCsv(table);
    return csv.substr(csv.find('\n') + 1);
}

std::string allTablesOf(const Job& job, const Scope& scope, const Execution& execution)
{
    std::vector<const Analysis*> all(analyses().size());
    std::ranges::transform(analyses(), all.begin(), [](const Analysis& analysis) { return &analysis; });
    std::string text;
    for (const Table& table : runAnalyses(all, job, scope, execution))
        text.append(table.name).append(codesOf(table.notes)).append(rowsOf(table));
    return text;
}

std::map<QString, QByteArray> contentsOf(const QString& folder)
{
    std::map<QString, QByteArray> contents;
    for (const QFileInfo& entry : QDir(folder).entryInfoList(QDir::Files | QDir::Hidden)) {
        if (QFile file(entry.filePath()); file.open(QIODevice::ReadOnly))
            contents[entry.fileName()] = file.readAll();
    }
    return contents;
}

} // namespace traceloom::test
