#include "core/explorer/sql/queried_slices.h"

#include "core/base/text.h"

#include <bit>

namespace traceloom {
namespace {

constexpr std::string_view sqlRecipeKind = "sql";

std::function<Matches(const ScopedRank&)> finderOf(const std::shared_ptr<const QueriedSlices>& slices)
{
    return [slices](const ScopedRank& scoped) {
        std::vector<SliceId> found;
        if (const auto own = slices->find(scoped.number()); own != slices->end())
            std::ranges::copy_if(own->second, std::back_inserter(found),
                                 [&](SliceId slice) { return slice < scoped.rank().size() && scoped.contains(slice); });
        return Matches(std::move(found));
    };
}

} // namespace

QueriedSlices slicesOfResult(const LongTable& result)
{
    QueriedSlices slices;
    for (std::size_t row = 0, count = result.rowCount(); row < count; ++row) {
        if (const std::optional<SliceRef> slice = result.sliceOf(row))
            slices[slice->rank].push_back(slice->slice);
    }
    for (auto& [rank, own] : slices) {
        std::ranges::sort(own);
        own.erase(std::unique(own.begin(), own.end()), own.end());
    }
    return slices;
}

HighlightQuery sqlHighlight(const std::string& sql, const std::shared_ptr<const QueriedSlices>& slices,
                            const Parameters& parameters)
{
    std::uint64_t hash = 0;
    for (const auto& [rank, own] : *slices) {
        for (const SliceId slice : own)
            hash = (std::rotl(hash, 27) ^ std::uint64_t(sqlIdOf(rank, slice) + 1)) * 0x9E3779B97F4A7C15;
    }
    return {.label = titleOfQuery(sql),
            .recipe = {std::string(sqlRecipeKind), sql, std::to_string(hash)},
            .find = finderOf(slices),
            .settings = parameters.changed()};
}

HighlightQuery sqlHighlight(const std::string& sql, const Parameters& parameters)
{
    return {.label = titleOfQuery(sql),
            .recipe = {std::string(sqlRecipeKind), sql},
            .prepare =
                [sql, parameters](const Job& job, const Scope& scope, const Execution& execution) {
                    const auto result = runQuery(sql, {std::make_shared<const Job>(job), scope, parameters}, execution);
                    return finderOf(std::make_shared<const QueriedSlices>(slicesOfResult(*result)));
                },
            .settings = parameters.changed()};
}

bool isSqlRecipe(const QueryRecipe& recipe)
{
    return recipe.size() >= 2 && recipe.front() == sqlRecipeKind;
}

std::string titleOfQuery(std::string_view sql)
{
    constexpr std::size_t longest = 48;
    sql = trimmed(sql);
    if (sql.starts_with("--"))
        sql = sql.substr(2, sql.find('\n') - 2);
    std::string words;
    for (const char c : trimmed(sql).substr(0, 8 * longest)) {
        const bool isSpace = c == ' ' || c == '\n' || c == '\r' || c == '\t';
        if (!isSpace || !words.ends_with(' '))
            words += isSpace ? ' ' : c;
    }
    const std::vector<std::string> lines = wrapped(printable(words), longest);
    return lines.size() > 1 ? lines.front() + "…" : words.empty() ? "Query" : lines.front();
}

} // namespace traceloom
