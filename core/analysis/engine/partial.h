#pragma once

#include "core/analysis/engine/rows.h"
#include "core/base/codec.h"
#include "core/model/rank_summary.h"
#include "core/model/scope.h"

namespace traceloom {

// The key under which a summary holds a partial of the whole rank, or of one step.
std::string storageKey(std::string_view key, StepId step = noStep);

// Unset if there is no such partial, or no need for it: the rank has its slices, or the scope has a range.
std::optional<Decoder> storedPartial(const ScopedRank& scoped, std::string_view key, StepId step = noStep);

// Unset also if the bytes make no sense. The slices then have to answer.
template <class Value>
std::optional<Value> takeStored(std::optional<Decoder> decoder)
{
    try {
        return decoder ? std::optional(decoder->take<Value>()) : std::nullopt;
    } catch (const BadEncoding&) {
        return std::nullopt;
    }
}

// One rank's share of an answer, which its summary stores. It must not depend on the rank's number, on other ranks or
// on settings. Its key and the tags of its fields are part of the index's format.
template <class Value>
struct Partial {
    std::string_view key;
    Value (*ofSlices)(const ScopedRank&) = nullptr;
    // With these it is also stored for each step. The first gives the values by StepId, and the second makes one of
    // those in scope, with the others left empty, where that is exact.
    std::vector<Value> (*ofSlicesByStep)(const ScopedRank&) = nullptr;
    std::optional<Value> (*joinSteps)(std::span<const Value> steps, const Value& whole) = nullptr;
    bool (*isSound)(const Value&) = nullptr; // for stored values that could do harm

    // From the summary where that is exact, and else from the slices.
    Value operator()(const ScopedRank& scoped) const
    {
        std::optional<Value> value = scoped.isWhole() || joinSteps != nullptr ? take(scoped, noStep) : std::nullopt;
        if (value && !scoped.isWhole()) {
            const std::optional<std::vector<Value>> steps = takeSteps(scoped);
            value = steps ? joinSteps(*steps, *value) : std::nullopt;
        }
        return value ? std::move(*value) : ofSlices(scoped);
    }

    std::vector<Value> byStep(const ScopedRank& scoped) const
    {
        std::optional<std::vector<Value>> steps = storedPartial(scoped, key) ? takeSteps(scoped) : std::nullopt;
        return steps ? std::move(*steps) : ofSlicesByStep(scoped);
    }

    void store(RankSummary& summary, const Value& whole, const std::vector<Value>& steps = {}) const
    {
        summary.answers[storageKey(key)] = encoded(whole, &summary.names);
        const std::string empty = encoded(Value(), &summary.names);
        for (StepId step = 0; step < steps.size(); ++step) {
            if (std::string bytes = encoded(steps[step], &summary.names); bytes != empty)
                summary.answers[storageKey(key, step)] = std::move(bytes);
        }
    }

private:
    std::optional<Value> take(const ScopedRank& scoped, StepId step) const
    {
        std::optional<Value> value = takeStored<Value>(storedPartial(scoped, key, step));
        if (value && isSound != nullptr && !isSound(*value))
            value.reset();
        return value;
    }

    std::optional<std::vector<Value>> takeSteps(const ScopedRank& scoped) const
    {
        std::vector<Value> steps(scoped.place().data->steps.size());
        for (StepId step = 0; step < steps.size(); ++step) {
            if (!scoped.hasStep(step) || !storedPartial(scoped, key, step))
                continue;
            std::optional<Value> value = take(scoped, step);
            if (!value)
                return std::nullopt;
            steps[step] = std::move(*value);
        }
        return steps;
    }
};

// Any Partial, as an analysis lists it. It stores that of a whole rank, unless the summary has it already.
struct StoredPartial : std::function<void(const ScopedRank&, RankSummary&)> {
    template <class Value>
    StoredPartial(const Partial<Value>& partial)
        : function([&partial](const ScopedRank& whole, RankSummary& summary) {
              if (!summary.answers.contains(partial.key))
                  partial.store(summary, partial.ofSlices(whole),
                                partial.ofSlicesByStep != nullptr ? partial.ofSlicesByStep(whole)
                                                                  : std::vector<Value>());
          })
    {
    }
};

// Where a rank's partial is its rows, they are stored by the names of the columns, and without the rank's number.
void storeRows(RankSummary& summary, const Table& table);
// `blankRows` makes so many of their type. A column that was not stored is empty, so one that is added must be
// optional. Unset if the slices have to answer.
ErasedList takeRows(const ScopedRank& scoped, std::string_view name, const std::vector<Column>& columns,
                    ErasedList (*blankRows)(std::size_t));

} // namespace traceloom
