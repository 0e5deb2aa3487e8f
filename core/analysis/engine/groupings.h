#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

namespace traceloom {

// What GPU work can be grouped by. Saved highlights store these numbers.
enum class KernelGrouping : std::uint8_t {
    Name,
    Operator,
    OperatorAndShapes,
    Annotation,
    ModuleInstance,
    Module,
    Pass,
    Family,
    Source,
    Shapes,
};

struct GroupingTerms {
    std::string_view word; // for settings, saved views and columns
    std::string_view title;
    std::string_view ownerless; // the name of the group of work that has no such thing
};

constexpr std::array<GroupingTerms, 10> groupingTerms{{{"name", "Kernel"},
                                                       {"operator", "Operator", "(no operator)"},
                                                       {"shape", "Operator and shapes", "(no operator)"},
                                                       {"annotation", "Annotation", "(no annotation)"},
                                                       {"instance", "Module instance", "(no module)"},
                                                       {"module", "Module", "(no module)"},
                                                       {"pass", "Pass"},
                                                       {"family", "Family"},
                                                       {"source", "Line of code", "(no Python frame)"},
                                                       {"input_dims", "Input shapes", "(shapes not recorded)"}}};

constexpr const GroupingTerms& termsOf(KernelGrouping grouping)
{
    return groupingTerms[std::size_t(grouping)];
}

struct KernelGroupings {
    KernelGrouping first = KernelGrouping::Name;
    std::optional<KernelGrouping> second; // another

    bool has(KernelGrouping grouping) const { return first == grouping || second == grouping; }
    bool isOnly(KernelGrouping grouping) const { return first == grouping && !second; }
    // "pass,operator"
    std::string text() const;
    // "Pass and operator"
    std::string title() const;
    bool operator==(const KernelGroupings&) const = default;
};

std::optional<KernelGroupings> parseGroupings(std::string_view text);

} // namespace traceloom
