#pragma once

#include "core/base/codec.h"
#include "core/model/rank_summary.h"
#include "core/model/scope.h"

namespace traceloom {

// Reading and writing the answers in a rank's summary. Their keys and types are part of the index's format.

template <class Answer>
void keepAnswer(RankSummary& summary, std::string key, const Answer& answer)
{
    summary.answers[std::move(key)] = encoded(answer, &summary.names);
}

// Unset if the rank's slices are in memory, or there is no such answer.
template <class Answer>
std::optional<Answer> keptAnswer(const ScopedRank& scoped, std::string_view key)
{
    const RankSummary* summary = scoped.summary();
    if (summary == nullptr)
        return std::nullopt;
    const auto found = summary->answers.find(key);
    return found != summary->answers.end() ? std::optional(Decoder(found->second, &summary->names).take<Answer>())
                                           : std::nullopt;
}

// For an answer that holds for the whole rank only.
template <class Answer>
std::optional<Answer> keptWholeAnswer(const ScopedRank& scoped, std::string_view key)
{
    return scoped.isWhole() ? keptAnswer<Answer>(scoped, key) : std::nullopt;
}

} // namespace traceloom
