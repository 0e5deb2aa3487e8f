#include "core/base/text.h"
#include "core/explorer/extract/extract.h"
#include "core/explorer/loading/job_loader.h"
#include "core/explorer/sql/query.h"
#include "core/explorer/sql/slice_list.h"
#include "tests/benchmarks/benchmarks.h"

#include <QTemporaryDir>

#include <sqlite3.h>

namespace traceloom::bench {
namespace {

// Opens the file for each query, as a query on the job begins anew too.
std::size_t countRowsIn(const std::filesystem::path& file, const std::string& sql)
{
    sqlite3* handle = nullptr;
    sqlite3_open_v2(pathText(file).c_str(), &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, nullptr);
    const std::shared_ptr<sqlite3> database(handle, sqlite3_close);
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(handle, sql.c_str(), -1, &statement, nullptr);
    std::size_t count = 0;
    while (sqlite3_step(statement) == SQLITE_ROW)
        ++count;
    sqlite3_finalize(statement);
    return count;
}

} // namespace

QJsonObject measureQueries(const QString& path)
{
    const QueryInputs inputs{JobLoader({pathFromText(path.toStdString())}, {}).run()};
    const Job& job = *inputs.job;
    if (job.ranks.empty())
        throw std::runtime_error("Nothing could be read.");
    const QTemporaryDir folder;
    QJsonObject extracts;
    for (const char* name : {"all.json.gz", "all.sqlite"}) {
        const std::filesystem::path file = pathFromText(folder.filePath(name).toStdString());
        QElapsedTimer clock;
        clock.start();
        writeExtract(file, extractKindOf(file).value_or(ExtractKind::Json), inputs, {});
        extracts[name] = QJsonObject{{"s", rounded(double(clock.nsecsElapsed()) / 1e9)},
                                     {"mb", rounded(double(std::filesystem::file_size(file)) / 1e6)}};
    }

    // The middle of the job may lie in a pause.
    const JobRank& last = job.ranks.back();
    const std::string middle = std::to_string(last.range(last.data->size() / 2).start - job.extent.start);
    const std::map<QString, std::string> queries{
        {"group_by_name", "SELECT name, COUNT(*), SUM(dur) FROM slice GROUP BY name"},
        {"one_rank_10_ms", "SELECT * FROM slice WHERE rank = " + std::to_string(last.number) + " AND ts BETWEEN " +
                               middle + " AND " + middle + " + 10000000"},
        {"work_with_launches",
         "SELECT l.name, SUM(w.dur) FROM work w JOIN slice l ON l.id = w.launch_id GROUP BY l.name"}};
    QJsonObject each;
    for (const auto& query : queries) {
        std::array<std::size_t, 2> rows{};
        const std::filesystem::path file = pathFromText(folder.filePath("all.sqlite").toStdString());
        const double onJob = bestSeconds([&] { rows[0] = runQuery(query.second, inputs)->rowCount(); });
        const double onFile = bestSeconds([&] { rows[1] = countRowsIn(file, query.second); });
        if (rows[0] != rows[1])
            throw std::runtime_error("The job and its database differ in " + query.first.toStdString() + ".");
        each[query.first] = QJsonObject{
            {"rows", qint64(rows[0])}, {"job_ms", rounded(1000 * onJob)}, {"sqlite_file_ms", rounded(1000 * onFile)}};
    }
    const Execution execution{{}, std::make_shared<Coverage>()};
    const auto listing = [&](const char* column) {
        return rounded(bestSeconds([&] { listSlices({.sortColumn = column}, inputs, execution); }));
    };
    return {{"slices", qint64(job.sliceCount())},
            {"queries", each},
            {"extracts", extracts},
            {"table_of_slices_s",
             QJsonObject{{"listed", listing("")}, {"by_duration", listing("dur")}, {"by_name", listing("name")}}}};
}

} // namespace traceloom::bench
