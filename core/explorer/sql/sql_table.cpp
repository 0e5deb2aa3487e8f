#include "core/explorer/sql/sql_table.h"

#include <sqlite3.h>

#include <cmath>

namespace traceloom {

Conditions::Bounds Conditions::boundsOf(int column) const
{
    Bounds bounds;
    for (const Entry& entry : entries) {
        if (entry.column != column || entry.test > Test::AtMost)
            continue;
        Bounds own;
        if (const auto* whole = std::get_if<std::int64_t>(&entry.value))
            own = {*whole, *whole};
        else if (const auto* real = std::get_if<double>(&entry.value); real != nullptr && std::abs(*real) < 9e18)
            own = {std::int64_t(std::floor(*real)), std::int64_t(std::ceil(*real))};
        if (entry.test != Test::AtMost)
            bounds.least = std::max(bounds.least, own.least);
        if (entry.test != Test::AtLeast)
            bounds.most = std::min(bounds.most, own.most);
    }
    return bounds;
}

std::optional<std::int64_t> Conditions::equalTo(int column) const
{
    const Bounds bounds = boundsOf(column);
    return bounds.least == bounds.most ? std::optional(bounds.least) : std::nullopt;
}

bool Conditions::restricts(int column) const
{
    return std::ranges::count(entries, column, &Entry::column) > 0;
}

bool Conditions::allows(int column, std::string_view text) const
{
    return std::ranges::all_of(entries, [&](const Entry& entry) {
        const auto* wanted = entry.column == column ? std::get_if<std::string_view>(&entry.value) : nullptr;
        if (wanted == nullptr)
            return true;
        switch (entry.test) {
        case Test::Equal: return text == *wanted;
        case Test::AtLeast: return text >= *wanted;
        case Test::AtMost: return text <= *wanted;
        case Test::Like: return sqlite3_strlike(std::string(*wanted).c_str(), std::string(text).c_str(), 0) == 0;
        case Test::Glob: break;
        }
        return sqlite3_strglob(std::string(*wanted).c_str(), std::string(text).c_str()) == 0;
    });
}

RowBatches TablePart::allRows(RowId count)
{
    return [count, next = RowId(0)](std::vector<RowId>& rows) mutable {
        while (next < count && rows.size() < batchSize)
            rows.push_back(next++);
        return next < count;
    };
}

} // namespace traceloom
