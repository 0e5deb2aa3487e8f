#include "core/producers/batches.h"

#include "core/base/text.h"
#include "core/producers/producer.h"

namespace traceloom {
namespace {

using Count = std::optional<std::int64_t>;

constexpr std::int64_t largestCount = 1'000'000'000'000'000;

// In the pattern, * stands for any text and # for the number.
Count countIn(std::string_view name, std::string_view pattern)
{
    if (pattern.empty())
        return std::nullopt;
    const std::vector<std::string_view> pieces = split(pattern, '*');
    for (const std::string_view piece : std::span(pieces).first(pieces.size() - 1))
        name.remove_prefix(mentions(name, piece) ? name.find(piece) + piece.size() : name.size());
    const std::vector<std::string_view> around = split(pieces.back(), '#');
    for (std::size_t at = name.find(around.front()); at < name.size();) {
        const std::size_t first = at + around.front().size();
        const std::size_t end = std::min(name.find_first_not_of("0123456789", first), name.size());
        if (end > first && name.substr(end).starts_with(around.back())) {
            const Count count = parseInteger(name.substr(first, end - first));
            return count <= largestCount ? count : std::nullopt;
        }
        at = name.find(around.front(), std::max(end, at + 1));
    }
    return std::nullopt;
}

Count sumOf(Count a, Count b)
{
    return a && b ? Count(*a + *b) : std::nullopt;
}

Batch batchOf(std::string_view name, const BatchForm& form)
{
    const Count all = countIn(name, form.requests);
    const auto requestsOf = [&](Phase phase, const std::string& pattern) {
        return form.phase == phase ? all : form.phase && form.phase != Phase::Mixed ? 0 : countIn(name, pattern);
    };
    const Count prefills = requestsOf(Phase::Prefill, form.prefillRequests);
    const Count decodes = requestsOf(Phase::Decode, form.decodeRequests);
    Count decodeTokens = decodes == 0 ? 0 : countIn(name, form.decodeTokens);
    if (!decodeTokens && form.decodesOneToken)
        decodeTokens = decodes;

    Batch batch{form.phase, all ? all : sumOf(prefills, decodes), countIn(name, form.tokens), form.isUncertain};
    if (!batch.tokens)
        batch.tokens = sumOf(prefills == 0 ? 0 : countIn(name, form.prefillTokens), decodeTokens);
    if (sumOf(prefills, decodes) > 0)
        batch.phase = decodes == 0 ? Phase::Prefill : prefills == 0 ? Phase::Decode : Phase::Mixed;
    return batch;
}

} // namespace

Batch batchOfMarker(std::string_view name)
{
    for (const Producer& producer : producers()) {
        for (const BatchForm& form : producer.batches) {
            if (matches(form.condition, {name}))
                return batchOf(name, form);
        }
    }
    return {};
}

} // namespace traceloom
