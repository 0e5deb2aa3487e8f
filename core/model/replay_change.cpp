#include "core/model/replay_change.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <cmath>

namespace traceloom {
namespace {

using ChangeKind = ReplayChange::Kind;

constexpr double largestFactor = 1e6;

// What follows "word:".
std::optional<std::string_view> subjectOf(std::string_view text, std::string_view word)
{
    const std::size_t colon = text.find(':');
    return colon != std::string_view::npos && trimmed(text.substr(0, colon)) == word
               ? std::optional(trimmed(text.substr(colon + 1)))
               : std::nullopt;
}

std::optional<int> numberAfter(std::string_view text, std::string_view word)
{
    const std::optional<std::int64_t> number = parseInteger(subjectOf(text, word).value_or(""));
    return number >= 0 && number < 1'000'000'000 ? std::optional(int(*number)) : std::nullopt;
}

std::optional<ReplayChange> scaling(std::string_view subject, double factor)
{
    if (subject == "communication" || subject == "host")
        return ReplayChange{.kind = subject == "host" ? ChangeKind::Hosts : ChangeKind::Communication,
                            .factor = factor};
    if (const std::optional<int> rank = numberAfter(subject, "rank"))
        return ReplayChange{.kind = ChangeKind::Rank, .number = *rank, .factor = factor};
    for (const auto& [word, kind] : {std::pair("kernel", ChangeKind::Kernels), {"host", ChangeKind::HostSlices}}) {
        if (const std::string_view text = subjectOf(subject, word).value_or(""); !text.empty())
            return ReplayChange{.kind = kind, .text = std::string(text), .factor = factor};
    }
    return std::nullopt;
}

std::optional<ReplayChange> changeIn(std::string_view text)
{
    if (text == "balanced")
        return ReplayChange{ChangeKind::Balanced};
    const std::size_t sign = text.find_last_of("*=");
    if (sign == std::string_view::npos)
        return std::nullopt;
    const std::string_view subject = trimmed(text.substr(0, sign));
    const std::string_view value = trimmed(text.substr(sign + 1));
    if (text[sign] == '*') {
        const std::optional<double> factor = parseReal(value);
        return factor >= 0.0 && factor <= largestFactor ? scaling(subject, *factor) : std::nullopt;
    }
    for (const auto& [word, kind] : {std::pair("rank", ChangeKind::RankAsPeers), {"stage", ChangeKind::StageAsPeers}}) {
        if (const std::optional<int> number = numberAfter(subject, word); number && value == "peers")
            return ReplayChange{kind, *number};
    }
    return std::nullopt;
}

std::string factorText(double factor)
{
    return formatScaled(std::llround(factor * 1e6), 6);
}

std::string textOf(const ReplayChange& change)
{
    const std::string number = std::to_string(change.number);
    const std::string times = "*" + factorText(change.factor);
    switch (change.kind) {
    case ChangeKind::RankAsPeers: return "rank:" + number + "=peers";
    case ChangeKind::StageAsPeers: return "stage:" + number + "=peers";
    case ChangeKind::Rank: return "rank:" + number + times;
    case ChangeKind::Kernels: return "kernel:" + change.text + times;
    case ChangeKind::Communication: return "communication" + times;
    case ChangeKind::HostSlices: return "host:" + change.text + times;
    case ChangeKind::Hosts: return "host" + times;
    case ChangeKind::Balanced: break;
    }
    return "balanced";
}

std::string wordsOf(const ReplayChange& change)
{
    constexpr std::size_t longestName = 80;
    const std::string number = std::to_string(change.number);
    const std::string name =
        "“" + printable(change.text.size() > longestName ? shortName(change.text) : change.text) + "”";
    const std::string took =
        change.factor == 0 ? " took no time" : " took " + factorText(change.factor) + " times as long";
    switch (change.kind) {
    case ChangeKind::RankAsPeers: return "rank " + number + " ran like its peers";
    case ChangeKind::StageAsPeers: return "stage " + number + " computed as long as the others";
    case ChangeKind::Rank: return "rank " + number + "'s computation" + took;
    case ChangeKind::Kernels: return name + took;
    case ChangeKind::Communication: return "transfers" + took;
    case ChangeKind::HostSlices: return name + " on the CPU" + took;
    case ChangeKind::Hosts: return "all CPU work" + took;
    case ChangeKind::Balanced: break;
    }
    return "the same work took equally long on all ranks";
}

} // namespace

std::optional<ReplayChanges> parseChanges(std::string_view text)
{
    ReplayChanges changes;
    // A name may hold a semicolon, so one counts only where a whole change ends.
    std::size_t from = 0;
    for (std::size_t end = 0; from <= text.size(); ++end) {
        end = std::min(text.find(';', end), text.size());
        const std::string_view part = trimmed(text.substr(from, end - from));
        const std::optional<ReplayChange> change = changeIn(part);
        if (change)
            changes.push_back(*change);
        if (change || part == "none" || (part.empty() && from > 0))
            from = end + 1;
        else if (end == text.size())
            return std::nullopt;
    }
    return changes;
}

std::string changesText(const ReplayChanges& changes)
{
    std::string text;
    for (const ReplayChange& change : changes)
        text.append(text.empty() ? "" : ";").append(textOf(change));
    return changes.empty() ? "none" : text;
}

std::string changesInWords(const ReplayChanges& changes)
{
    std::string words;
    for (const ReplayChange& change : changes)
        words.append(words.empty() ? "" : " and ").append(wordsOf(change));
    return changes.empty() ? "nothing changed" : words;
}

} // namespace traceloom
