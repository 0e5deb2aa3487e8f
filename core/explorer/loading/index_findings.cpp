#include "core/explorer/loading/index_findings.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/rank_source.h"

namespace traceloom {
namespace {

using Kind = IndexFindings::Kind;
using Remedy = IndexFindings::Remedy;

constexpr std::size_t mostInputsNamed = 16;

std::pair<const char*, std::string> findingText(Kind kind, const std::string& list, const std::string& cause)
{
    switch (kind) {
    case Kind::Missing: return {"index-incomplete", "The index is missing " + list + "."};
    case Kind::Damaged: return {"index-damaged", "The index is damaged (" + cause + ") for " + list + "."};
    case Kind::Changed: return {"index-outdated", "The index is out of date for " + list + "."};
    case Kind::OtherSettings:
        return {"index-other-rules",
                "The index was built with different classification rules or settings for " + list + "."};
    case Kind::OtherCode:
        return {"index-other-version", "The index was made by another version of Traceloom for " + list + "."};
    case Kind::SideFileAbsent:
        return {"index-side-file", "This index does not hold memory timelines and execution traces: " + list + "."};
    case Kind::NotJoined: break;
    }
    return {"index-incomplete",
            "The index is missing the merged summary of the trace files that begin with " + list + "."};
}

const char* outcomeText(Kind kind, Remedy remedy)
{
    if (remedy != Remedy::None)
        return remedy == Remedy::Rewritten ? " That part is rebuilt from the traces."
                                           : " The traces were read instead; “traceloom index” repairs the index.";
    return kind == Kind::Changed || kind == Kind::OtherSettings || kind == Kind::OtherCode
               ? " The traces are not here, so the results come from the index as it is."
           : kind == Kind::SideFileAbsent ? " Put them next to the index to see them."
           : kind == Kind::NotJoined
               ? " Totals count only the first of those files. Run “traceloom index” again where the traces are."
               : " Totals leave that out. Run “traceloom index” again where the traces are; it does only what is "
                 "missing.";
}

} // namespace

void IndexFindings::add(Kind kind, Remedy remedy, const std::string& input, const std::string& cause)
{
    const std::lock_guard lock(m_mutex);
    m_inputs[{kind, remedy}].emplace_back(input, cause);
}

std::vector<Diagnostic> IndexFindings::diagnostics() const
{
    const std::lock_guard lock(m_mutex);
    std::vector<Diagnostic> all;
    for (auto [key, inputs] : m_inputs) {
        std::ranges::sort(inputs, naturalLess, &std::pair<std::string, std::string>::first);
        std::vector<std::string> names(inputs.size());
        std::ranges::transform(inputs, names.begin(), [](const auto& input) { return input.first; });
        const std::string list =
            (names.size() > 1 ? counted(std::ssize(names), "file") + ": " : "") + shortList(names, mostInputsNamed);
        const auto [code, text] = findingText(key.first, list, inputs.front().second);
        all.push_back(
            {key.second == Remedy::Rewritten || key.first == Kind::SideFileAbsent ? Severity::Info : Severity::Warning,
             code, text + outcomeText(key.first, key.second), std::ssize(names)});
    }
    return all;
}

} // namespace traceloom
