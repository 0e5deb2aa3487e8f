#include "core/model/names/labels.h"

#include "core/base/text.h"
#include "core/model/names/demangle.h"
#include "core/model/names/kernel_label.h"

#include <map>
#include <set>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr std::size_t longestFrameLabel = 100;
constexpr std::size_t longestAddedWord = 32;
constexpr int mostAddedWords = 3;

struct LookAlike {
    std::string text; // demangled
    std::string label;
};

std::vector<std::string_view> wordsOf(std::string_view text, bool withNumbers)
{
    // Without template arguments, underscores are all that parts a name.
    const std::string_view separators = mentions(text, "<") ? " <>(){}[],:*&#" : " _<>(){}[],:*&#/.";
    std::vector<std::string_view> words;
    for (std::size_t at = text.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = std::min(text.find_first_of(separators, at), text.size());
        if (const std::string_view word = text.substr(at, end - at);
            word != "…" && (withNumbers || !isDigit(word.front())) &&
            !(text.substr(end).starts_with("::") && isCommonNamespace(word)))
            words.push_back(word);
        at = text.find_first_not_of(separators, end);
    }
    return words;
}

// For each, its word at the first place where they differ. A number tells less than a type, and so comes last.
std::vector<std::string_view> tellingWords(std::span<LookAlike* const> group)
{
    std::vector<std::string_view> telling(group.size());
    for (const bool withNumbers : {false, true}) {
        std::vector<std::vector<std::string_view>> words;
        std::size_t shared = std::string_view::npos;
        for (const LookAlike* member : group) {
            const std::vector<std::string_view>& own = words.emplace_back(wordsOf(member->text, withNumbers));
            shared = std::min(shared, std::size_t(std::ranges::mismatch(own, words.front()).in1 - own.begin()));
        }
        for (std::size_t i = 0; i < group.size(); ++i)
            telling[i] = shared < words[i].size() ? words[i][shared] : std::string_view();
        if (std::ranges::count(telling, "") < std::ssize(telling))
            break;
    }
    return telling;
}

std::vector<std::vector<LookAlike*>> groupsOfEqualLabels(std::span<LookAlike> all)
{
    std::map<std::string_view, std::vector<LookAlike*>> byLabel;
    for (LookAlike& own : all)
        byLabel[own.label].push_back(&own);
    std::vector<std::vector<LookAlike*>> groups;
    for (auto& entry : byLabel) {
        if (entry.second.size() > 1)
            groups.push_back(std::move(entry.second));
    }
    return groups;
}

void addTellingWords(std::span<LookAlike> all)
{
    for (int round = 0; round < mostAddedWords; ++round) {
        for (const std::vector<LookAlike*>& group : groupsOfEqualLabels(all)) {
            const std::vector<std::string_view> words = tellingWords(group);
            for (std::size_t i = 0; i < group.size(); ++i)
                group[i]->label += words[i].empty() ? "" : " · " + printable(words[i].substr(0, longestAddedWord));
        }
    }
    for (const std::vector<LookAlike*>& group : groupsOfEqualLabels(all)) {
        for (std::size_t i = 0; i < group.size(); ++i)
            group[i]->label += " #" + std::to_string(i + 1);
    }
}

// Removes each `before` with the run of `characters` after it, where `after` follows, and leaves `rest` in its place.
void dropRuns(std::string& text, std::string_view before, std::string_view characters, std::string_view after = {},
              std::string_view rest = {})
{
    std::string kept;
    std::size_t from = 0;
    for (std::size_t at = text.find(before); at != std::string::npos; at = text.find(before, std::max(at + 1, from))) {
        const std::size_t end = std::min(text.find_first_not_of(characters, at + before.size()), text.size());
        if (end > at + before.size() && text.compare(end, after.size(), after) == 0) {
            kept.append(text, from, at - from).append(rest);
            from = end + after.size();
        }
    }
    if (from > 0)
        text = kept.append(text, from);
}

} // namespace

std::string displayName(std::string_view name, Role role)
{
    const bool isKernelName = role == Role::Work || (role == Role::DeviceMarker && name.starts_with("void "));
    if (!isKernelName && name.size() > longestFrameLabel && isPythonFrameName(name)) {
        if (const std::size_t folder = name.find('/', name.size() - longestFrameLabel); folder < name.rfind(": "))
            return "…" + printable(name.substr(folder));
    }
    const std::string shown = printable(isKernelName ? shortKernelLabel(demangled(name)) : name);
    return shown.empty() ? "(unnamed)" : shown;
}

bool isPythonFrameName(std::string_view name)
{
    const std::size_t path = name.find(".py");
    const std::size_t function = name.find(": ", path);
    return function != std::string_view::npos &&
           name.substr(path + 3, function - path - 3).find_first_not_of("(0123456789)") == std::string_view::npos;
}

void tellApart(std::span<const std::string_view> names, std::span<std::string> labels)
{
    std::unordered_map<std::string_view, std::set<std::string_view>> namesOfLabel;
    for (std::size_t i = 0; i < names.size(); ++i)
        namesOfLabel[labels[i]].insert(names[i]);
    std::map<std::pair<std::string, std::string_view>, std::size_t> places;
    std::vector<LookAlike> lookAlikes;
    for (const auto& [label, own] : namesOfLabel) {
        for (auto name = own.begin(); own.size() > 1 && name != own.end(); ++name) {
            places[{std::string(label), *name}] = lookAlikes.size();
            lookAlikes.push_back({demangled(*name), std::string(label)});
        }
    }
    addTellingWords(lookAlikes);
    for (std::size_t i = 0; !places.empty() && i < names.size(); ++i) {
        if (const auto place = places.find({labels[i], names[i]}); place != places.end())
            labels[i] = lookAlikes[place->second].label;
    }
}

std::string stableName(std::string_view name)
{
    constexpr std::string_view digits = "0123456789";
    if (const std::size_t sign = name.find_last_not_of(digits);
        sign > 0 && sign + 1 < name.size() && sign != std::string_view::npos && name[sign] == '#')
        name = name.substr(0, sign);
    std::string text(name);
    dropRuns(text, "(", digits, "): ", ": ");
    dropRuns(text, " at 0x", "0123456789abcdefABCDEF");
    dropRuns(text, ", seq = ", digits);
    dropRuns(text, ", op_id = ", digits);
    return text;
}

} // namespace traceloom
