#pragma once

#include "core/analysis/engine/analysis.h"

#include <concepts>
#include <map>

namespace traceloom {

// What it takes to write an analysis. The templates here only check types and erase them.

template <class RowType>
struct RowsOf : RowMaker {
};

template <class Part>
struct OfRank {
    const JobRank& rank;
    Part& part;
};

template <class Part>
using Parts = std::vector<OfRank<Part>>;

// A function of one rank takes a ScopedRank, and if it needs them the Parameters or the whole AnalysisContext.
template <class Compute>
auto callOnRank(const Compute& compute, const ScopedRank& scoped, const AnalysisContext& context)
{
    if constexpr (std::is_invocable_v<Compute, const ScopedRank&>)
        return compute(scoped);
    else if constexpr (std::is_invocable_v<Compute, const ScopedRank&, const Parameters&>)
        return compute(scoped, context.parameters);
    else
        return compute(scoped, context);
}

// Rows from a partial result of each rank.
template <class Compute, class Part, class RowType>
RowsOf<RowType> merged(Compute compute, std::vector<RowType> (*merge)(const Parts<Part>&, AnalysisContext&))
{
    return {{[compute](const ScopedRank& scoped, const AnalysisContext& context) {
                 std::vector<Part> one(1);
                 one.front() = callOnRank(compute, scoped, context);
                 return ErasedList(std::move(one));
             },
             [merge](std::span<const ErasedPart> erased, AnalysisContext& context) {
                 Parts<Part> parts;
                 parts.reserve(erased.size());
                 for (const ErasedPart& own : erased)
                     parts.push_back({*own.rank, own.value.as<Part>().front()});
                 return ErasedList(merge(parts, context));
             }}};
}

// The rows of each rank, one rank after the other.
template <class RowType, class... More>
RowsOf<RowType> ofEachRank(std::vector<RowType> (*compute)(const ScopedRank&, More...))
{
    return {{[compute](const ScopedRank& scoped, const AnalysisContext& context) {
                 return ErasedList(callOnRank(compute, scoped, context));
             },
             +[](std::span<const ErasedPart> parts, AnalysisContext&) {
                 std::vector<RowType> rows;
                 for (const ErasedPart& part : parts) {
                     for (RowType& row : part.value.as<RowType>())
                         rows.push_back(std::move(row));
                 }
                 return ErasedList(std::move(rows));
             }}};
}

// The same, and summaries store them. Only their column "rank" may depend on the rank's number.
template <class RowType, class... More>
requires(std::is_same_v<More, const Parameters&>&&...) RowsOf<RowType> storedOfEachRank(
    std::vector<RowType> (*compute)(const ScopedRank&, More...))
{
    RowsOf<RowType> maker = ofEachRank(compute);
    maker.blankRows = [](std::size_t count) { return ErasedList(std::vector<RowType>(count)); };
    return maker;
}

// Rows from what the job knows without slices.
template <class RowType>
RowsOf<RowType> ofJob(std::vector<RowType> (*compute)(AnalysisContext&))
{
    return {{nullptr, [compute](std::span<const ErasedPart>, AnalysisContext& context) {
                 return ErasedList(compute(context));
             }}};
}

template <class RowType>
std::vector<std::string> columnNames(std::initializer_list<MemberOf<RowType>> members,
                                     const std::vector<Column>& columns)
{
    std::vector<std::string> names;
    for (const Member& member : members)
        names.push_back(nameOf(member, columns));
    return names;
}

// Bars of the rows.
template <class RowType>
struct BarsOf {
    std::string_view title;
    std::initializer_list<MemberOf<RowType>> by; // rows that agree in these make one bar
    MemberOf<RowType> value;
    std::vector<Swatch> swatches; // by series
    MemberOf<RowType> stack;      // if set, each of its texts is a series
    std::vector<std::string> stackOrder;
    bool takesHighest = false; // not the sum

    BarRecipe recipeFor(const std::vector<Column>& columns) const
    {
        const std::string stacked = stack.read != nullptr ? nameOf(stack, columns) : std::string();
        return {std::string(title), columnNames(by, columns), nameOf(value, columns), swatches, stacked, stackOrder,
                takesHighest};
    }
};

// What charts are made from. There is at least one row.
template <class RowType>
class Rows : public std::span<const RowType> {
public:
    explicit Rows(const Answer& answer)
        : std::span<const RowType>(answer.rows.as<const RowType>()), m_table(answer.table)
    {
    }

    Bars bars(const BarsOf<RowType>& bars) const { return barsOf(m_table, bars.recipeFor(m_table.columns)); }

private:
    const Table& m_table;
};

// From a function (Rows<RowType>, const AnalysisContext&) that returns charts.
template <class RowType>
struct ChartsOf : ChartMaker {
    ChartsOf() = default;
    template <std::invocable<Rows<RowType>, const AnalysisContext&> Make>
    ChartsOf(Make make)
        : ChartMaker([make](Answer& answer, const AnalysisContext& context) {
              for (Chart& chart : make(Rows<RowType>(answer), context))
                  answer.addChart(std::move(chart));
          })
    {
    }
};

// From a function (const RowType&, const LitSlices&).
template <class RowType>
struct LitTestOf : LitTest {
    LitTestOf() = default;
    template <std::predicate<const RowType&, const LitSlices&> Test>
    LitTestOf(Test test)
        : LitTest(
              [test](const void* row, const LitSlices& lit) { return test(*static_cast<const RowType*>(row), lit); })
    {
    }
};

// For rows with a rank and a name.
inline constexpr auto hasLitName = [](const auto& row, const LitSlices& lit) {
    return lit.hasName(row.name, row.rank);
};

// The declaration of an analysis. It refers to temporaries, and so has to become an Analysis where it is written.
template <class RowType>
struct AnalysisOf {
    Naming about;
    std::initializer_list<ColumnOf<RowType>> columns;
    std::vector<const Parameter*> parameters;
    RowsOf<RowType> rows;
    std::initializer_list<StoredPartial> stored; // the partials that its rows come from
    bool comparesRuns = false;                   // then the ranks of the other run follow the job's
    RankChooser ranksOf = nullptr;               // if they are not those in scope
    Placement page;
    std::initializer_list<MemberOf<RowType>> keys; // the columns that tell a row's slices
    std::initializer_list<BarsOf<RowType>> bars;
    ChartsOf<RowType> charts; // after the bars
    // The slices behind some rows. Asked of each rank in scope or, if the filter has a "rank", of that one.
    SliceFinder slicesOf = nullptr;
    NameFinder namesOf = nullptr; // for rows that stand for names which only all ranks together can tell
    LitTestOf<RowType> isLit;     // whether a row has slices of the highlight
    bool setsScope = false;       // a row also sets the scope: to its "rank" and "peer", and its "shown_step"

    operator Analysis() &&
    {
        Analysis analysis{about,
                          page,
                          parameters,
                          rows,
                          stored,
                          comparesRuns,
                          ranksOf,
                          static_cast<ChartMaker&>(charts),
                          slicesOf,
                          namesOf,
                          static_cast<LitTest&>(isLit),
                          setsScope,
                          {columns.begin(), columns.end()}};
        analysis.keys = columnNames(keys, analysis.columns);
        for (const BarsOf<RowType>& own : bars)
            analysis.bars.push_back(own.recipeFor(analysis.columns));
        return analysis;
    }
};

// For rows with fieldsOf(). `Vet` may change one that has arrived, or throw BadEncoding.
template <class RowType, void (*Vet)(RowType&)>
RowCodec rowCodecOf()
{
    return {[](Encoder& out, const ErasedList& rows) {
                out.put(rows.size());
                for (const RowType& row : rows.as<RowType>())
                    out.put(row);
            },
            [](Decoder& in) {
                auto rows = in.take<std::vector<RowType>>();
                std::ranges::for_each(rows, Vet);
                return ErasedList(std::move(rows));
            }};
}

inline const Column rankColumn{"rank", "Rank", Unit::Id};

} // namespace traceloom
