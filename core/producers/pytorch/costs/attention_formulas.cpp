#include "core/producers/pytorch/costs/formulas.h"

#include <algorithm>
#include <cmath>

namespace traceloom::pytorch {
namespace {

// The part of one sequence's scores that is not masked.
double unmaskedArea(const CallArguments& call, const OperatorModel& model, double queries, double keys)
{
    const double causal = call.number(model.place("causal"));
    // A window as wide as all keys is none.
    const auto windowAt = [&](std::size_t place) {
        const double width = call.text(place).empty() ? -1 : call.number(place);
        return width < 0 || width >= keys ? std::nullopt : std::optional(width);
    };
    const std::optional<double> left = windowAt(model.place("window"));
    if (std::isnan(causal + queries + keys))
        return unknown;
    if (causal == 0)
        return left || windowAt(model.place("window") + 1) ? unknown : queries * keys;
    if (left)
        return queries == keys ? (keys * keys - (keys - *left - 1) * (keys - *left - 1)) / 2 : unknown;
    const bool isLowerRight = model.has("names_corner") ? causal == 2 : !model.has("upper_left");
    const double triangle = std::min(queries, keys) * std::min(queries, keys) / 2;
    return (isLowerRight ? keys > queries : queries > keys) ? queries * keys - triangle : triangle;
}

// Only the longest sequence and the count are recorded, so the others share the rest evenly.
double packedArea(const CallArguments& call, const OperatorModel& model, double queries, double keys)
{
    const Shape& offsets = call.shape(model.place("offsets"));
    const double others = offsets[0] - 2;
    const double mostQueries = call.number(model.place("longest"));
    const double mostKeys = call.number(model.place("longest") + 1);
    const bool fits = offsets.rank() == 1 && others >= 0 && mostQueries >= 0 && mostQueries <= queries &&
                      mostKeys >= 0 && mostKeys <= keys;
    if (!fits)
        return unknown;
    return unmaskedArea(call, model, mostQueries, mostKeys) +
           (others > 0
                ? others * unmaskedArea(call, model, (queries - mostQueries) / others, (keys - mostKeys) / others)
                : 0);
}

bool hasCachedKeys(const CallArguments& call, const OperatorModel& model)
{
    const auto places = model.values.find("cached");
    return places != model.values.end() &&
           std::ranges::any_of(places->second, [&](double place) { return call.hasTensor(std::size_t(place)); });
}

// Each score takes so many products along the keys' depth, and so many along the values'.
Amounts attention(const CallArguments& call, const OperatorModel& model, double keyProducts, double valueProducts)
{
    const std::size_t first = model.input();
    const Shape& query = call.shape(first);
    const Shape& key = call.shape(first + 1);
    const Shape& value = call.shape(first + 2);
    const bool isPacked = call.hasTensor(model.place("offsets"));
    const auto fits = [&](const Shape* own) { return own->rank() == 4 || (isPacked && own->rank() == 3); };
    if (!std::ranges::all_of(std::array{&query, &key, &value}, fits) || hasCachedKeys(call, model))
        return {};
    const int length = model.has("heads_first") ? -2 : -3;
    const double heads = query[model.has("heads_first") ? -3 : -2];
    const double area = isPacked ? packedArea(call, model, query[length], key[length])
                                 : query[0] * unmaskedArea(call, model, query[length], key[length]);
    if (std::isnan(area))
        return {};
    const double results = (query.rank() == 4 ? query[0] : 1) * heads * query[length] * value[-1];
    return {2 * heads * area * (keyProducts * query[-1] + valueProducts * value[-1]),
            call.bytesRead(first) + call.bytesRead(first + 1) + call.bytesRead(first + 2) +
                call.bytesRead(model.place("bias")) + results * call.elementBytes(first),
            isPacked};
}

} // namespace

Amounts attentionAmounts(const CallArguments& call, const OperatorModel& model)
{
    return attention(call, model, 1, 1);
}

// It computes the scores again.
Amounts attentionBackwardAmounts(const CallArguments& call, const OperatorModel& model)
{
    Amounts amounts = attention(call, model, 3, 2);
    amounts.bytes += call.bytesRead(0) + call.bytesWritten(1) + call.bytesWritten(2) + call.bytesWritten(3);
    return amounts;
}

} // namespace traceloom::pytorch
