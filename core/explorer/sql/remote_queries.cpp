#include "core/explorer/sql/remote_queries.h"

#include "core/analysis/registry.h"
#include "core/base/text.h"

namespace traceloom {

auto fieldsOf(MaybeConst<SliceFilter> auto& it)
{
    return std::tie(it.column, it.test, it.value);
}

auto fieldsOf(MaybeConst<SliceListing> auto& it)
{
    return std::tie(it.argKeys, it.filters, it.isOfHighlight, it.sortColumn, it.isDescending);
}

namespace {

enum class QueryEnd : std::uint8_t { Answered, Wrong, TooLarge };

std::optional<RemoteCaller> callerFor(const QueryInputs& inputs, const Execution& execution)
{
    return RemoteCaller::ifNeeded(*inputs.job, inputs.scope, execution, inputs.parameters.changed(),
                                  originOf(inputs.highlight.value_or(nullptr).get()));
}

bool mayCompare(const std::string& sql)
{
    return std::ranges::any_of(analyses(), [lower = toLower(sql)](const Analysis& analysis) {
        return analysis.comparesRuns && mentions(lower, analysis.name);
    });
}

void putQueryResult(Encoder& out, const QueryResult& result)
{
    out.put(result.columns.size());
    for (const Column& column : result.columns)
        out.put(std::tuple(column.name, column.unit == Unit::Plain));
    out.put(std::tie(result.idColumn, result.usesComparison, result.usesHighlight));
    putDiagnostics(out, result.notes);
    out.put(result.rowCount());
    for (std::size_t row = 0; row < result.rowCount(); ++row) {
        for (const Cell& cell : result.cellsOf(row))
            out.put(cell);
    }
}

std::shared_ptr<const QueryResult> takeQueryResult(Decoder& in)
{
    auto result = std::make_shared<QueryResult>();
    for (const auto& [name, hasNumbers] : in.take<std::vector<std::pair<std::string, bool>>>()) {
        result->addColumn(name);
        if (hasNumbers)
            result->columns.back().unit = Unit::Plain;
    }
    auto facts = std::tie(result->idColumn, result->usesComparison, result->usesHighlight);
    in.get(facts);
    requireSense(result->idColumn.value_or(0) < result->columns.size());
    result->notes = takeDiagnostics(in);
    for (std::size_t left = in.takeCount() * result->columns.size(); left > 0; --left)
        result->add(valueOfCell(in.take<Cell>()));
    return result;
}

class SentSlices final : public LongTable {
public:
    std::size_t rowCount() const override { return rows.size(); }
    SqlValue value(std::size_t row, std::size_t column) const override { return valueOfCell(rows[row][column]); }
    std::optional<SliceRef> sliceOf(std::size_t row) const override
    {
        return SliceRef{slices[row].first, slices[row].second};
    }

    std::vector<Row> rows;
    std::vector<std::pair<int, SliceId>> slices;
};

} // namespace

std::shared_ptr<const QueryResult> queryOnHost(const std::string& sql, const QueryInputs& inputs,
                                               const Execution& execution)
{
    const std::optional<RemoteCaller> caller = callerFor(inputs, execution);
    if (!caller || (caller->lacksComparison() && mayCompare(sql)))
        return nullptr;
    std::shared_ptr<const QueryResult> result;
    caller->call(RemoteTask::Query, encoded(std::tuple(sql, inputs.highlight.has_value())), execution,
                 [&](Decoder& in) {
                     const auto end = in.take<QueryEnd>();
                     if (end == QueryEnd::Answered) {
                         result = takeQueryResult(in);
                         return;
                     }
                     const auto [message, byte] = in.take<std::pair<std::string, std::optional<std::size_t>>>();
                     requireSense(byte.value_or(0) <= sql.size());
                     if (end == QueryEnd::Wrong)
                         throw WrongQuery(message, byte);
                     throw QueryTooLarge(printable(message) + " It ran on " + inputs.job->remote->host() +
                                         ", where --remote-memory sets the budget.");
                 });
    return result;
}

void serveQuery(Decoder& arguments, QueryInputs inputs, const Execution& execution, Encoder& result)
{
    const auto [sql, mayHaveHighlight] = arguments.take<std::pair<std::string, bool>>();
    if (!mayHaveHighlight)
        inputs.highlight.reset();
    try {
        const std::shared_ptr<const QueryResult> answer = runQuery(sql, inputs, execution);
        result.put(QueryEnd::Answered);
        putQueryResult(result, *answer);
    } catch (const WrongQuery& wrong) {
        result.put(std::tuple(QueryEnd::Wrong, std::string(wrong.what()), wrong.byte));
    } catch (const QueryTooLarge& large) {
        result.put(std::tuple(QueryEnd::TooLarge, std::string(large.what()), std::optional<std::size_t>()));
    }
}

std::optional<SliceList> slicesOnHost(const SliceListing& listing, const QueryInputs& inputs,
                                      const Execution& execution)
{
    std::optional<SliceList> list;
    const auto read = [&](Decoder& in) {
        const auto sent = std::make_shared<SentSlices>();
        sent->name = "slices";
        sent->columns = listing.columns();
        SliceList own{.table = sent, .holdsRanks = false};
        auto parts = std::tie(sent->rows, sent->slices, own.argKeys, own.rowCount);
        in.get(parts);
        requireSense(sent->slices.size() == sent->rows.size() && std::ranges::all_of(sent->rows, [&](const Row& row) {
                         return row.size() == sent->columns.size();
                     }));
        list = std::move(own);
    };
    if (const std::optional<RemoteCaller> caller = callerFor(inputs, execution))
        caller->call(RemoteTask::SliceList, encoded(listing), execution, read);
    return list;
}

void serveSliceList(Decoder& arguments, const QueryInputs& inputs, const Execution& execution, Encoder& result)
{
    const SliceList list = listSlices(arguments.take<SliceListing>(), inputs, execution);
    SentSlices sent;
    for (std::size_t row = 0; row < list.table->rowCount(); ++row) {
        const SliceRef slice = list.table->sliceOf(row).value_or(SliceRef());
        sent.rows.push_back(list.table->cellsOf(row));
        sent.slices.emplace_back(slice.rank, slice.slice);
    }
    result.put(std::tie(sent.rows, sent.slices, list.argKeys, list.rowCount));
}

} // namespace traceloom
