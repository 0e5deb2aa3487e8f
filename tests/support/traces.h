#pragma once

#include "core/analysis/engine/table.h"
#include "core/explorer/loading/job_loader.h"
#include "core/model/scope.h"

#include <QTemporaryDir>

namespace traceloom::test {

// Writes Kineto JSON. Times are nanoseconds; `args` is the inside of the args object.
class Trace {
public:
    explicit Trace(std::optional<int> rank = 0) : m_rank(rank) {}

    Trace& slice(std::string_view category, std::string_view name, int process, int thread, Nanos start, Nanos duration,
                 std::string_view args = {});
    Trace& host(std::string_view category, std::string_view name, Nanos start, Nanos duration,
                std::string_view args = {});
    Trace& op(std::string_view name, Nanos start, Nanos duration, std::string_view args = {});
    Trace& step(int number, Nanos start, Nanos duration);
    Trace& launch(int correlation, Nanos start, Nanos duration, int thread = hostThread);
    Trace& kernel(std::string_view name, Nanos start, Nanos duration, int correlation = 0, int stream = 7);
    Trace& copy(Nanos start, Nanos duration, int correlation = 0, int stream = 7);
    Trace& event(std::string json);
    Trace& member(std::string_view json);

    std::string json() const;

    static constexpr int hostProcess = 100;
    static constexpr int hostThread = 100;

private:
    std::optional<int> m_rank;
    std::string m_members;
    std::vector<std::string> m_events;
};

// Nested and partly overlapping host slices, three steps, and work of every class on three streams.
Trace randomTrace(unsigned seed, int rank = 0, int size = 150);

// Gives at most `piece` bytes for each read.
class TextSource final : public ByteSource {
public:
    explicit TextSource(std::string text, std::size_t piece = 1 << 20) : m_text(std::move(text)), m_piece(piece) {}
    std::size_t read(std::span<char> into) override;

private:
    std::string m_text;
    std::size_t m_piece;
    std::size_t m_position = 0;
};

ImportedTrace importText(std::string text, const ImportLimits& limits = {});
JobPtr jobOf(const std::vector<Trace>& traces);
std::string gzipped(std::string_view text);

class Folder {
public:
    QString write(const QString& name, std::string_view content) const;
    QString path(const QString& name = {}) const { return name.isEmpty() ? m_folder.path() : m_folder.filePath(name); }
    JobPtr load(LoadOptions options = {}) const;

private:
    QTemporaryDir m_folder;
};

QString samplePath();
QString dataPath(const QString& name);
JobPtr loadPath(const QString& path, LoadOptions options = {.withLayouts = true});

// The first slice of that name. Throws if there is none.
SliceId sliceNamed(const Rank& rank, std::string_view name);
// Every fact about every slice, for comparing two ranks.
std::string dump(const Rank& rank);
// The codes, joined by spaces.
std::string codesOf(const std::vector<Diagnostic>& diagnostics);
// The rows as CSV, without the header.
std::string rowsOf(const Table& table);

// The rows and the notes of every analysis.
std::string allTablesOf(const Job& job, const Scope& scope, const Execution& execution);
// The bytes of a folder's files, by name.
std::map<QString, QByteArray> contentsOf(const QString& folder);

} // namespace traceloom::test
