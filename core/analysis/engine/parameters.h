#pragma once

#include "core/analysis/engine/gpu_choice.h"
#include "core/analysis/engine/groupings.h"
#include "core/base/time.h"

#include <map>
#include <optional>
#include <string>

namespace traceloom {

// A setting of one or more analyses.
struct Parameter {
    enum class Kind : std::uint8_t {
        Count,
        Micros,
        Text,
        Flag,
        Run,
        Rank,
        Choice,
        Layout,
        Change,
        Groupings,
        PeakRates,
        Peak,
        Gpu,
        When
    };

    std::string_view key; // for --set and saved views
    std::string_view title;
    Kind kind = Kind::Text;
    std::string_view standard;
    std::string_view explanation;
    std::string_view choices; // as in "a, b or c"
    bool namesRows = false;   // with another value there are other rows, so a highlight of some keeps this one

    bool accepts(std::string_view value) const;
    // Ends the sentence "It takes …".
    std::string_view expectation() const;
};

// The values that differ from the standard, as the user wrote them.
class Parameters {
public:
    Parameters() = default;
    // From the changed() of another.
    explicit Parameters(std::map<std::string, std::string, std::less<>> values) : m_values(std::move(values)) {}

    // False, and no change, if the parameter does not accept the value.
    bool set(const Parameter& parameter, std::string_view value);
    const std::map<std::string, std::string, std::less<>>& changed() const { return m_values; }

    std::string_view text(const Parameter& parameter) const;
    std::int64_t count(const Parameter& parameter) const;
    Nanos time(const Parameter& parameter) const;
    bool flag(const Parameter& parameter) const { return text(parameter) == "true"; }
    // The first and the last of "0-2".
    std::pair<std::int64_t, std::int64_t> run(const Parameter& parameter) const;

    bool operator==(const Parameters&) const = default;

private:
    std::map<std::string, std::string, std::less<>> m_values;
};

inline constexpr Parameter alignClocks{"align_clocks", "Align clocks", Parameter::Kind::Flag, "true",
                                       "Shift the ranks' times so that their collectives end together"};

inline constexpr Parameter ranksBy{"ranks_by",
                                   "Ranks",
                                   Parameter::Kind::Choice,
                                   "auto",
                                   "What counts as one rank: each GPU in a file, the whole file, or each process in it",
                                   "auto, file or process"};
inline constexpr Parameter stepMarker{
    "step_marker", "Step marker", Parameter::Kind::Text, "",
    "Steps begin at the outermost slices with this text in their name; “none” turns steps off"};
inline constexpr Parameter oneRun{"one_run", "One run", Parameter::Kind::Flag, "false",
                                  "Treat all traces as one run, even if they seem to come from several"};
inline constexpr Parameter parallelLayout{
    "layout", "Layout", Parameter::Kind::Layout, "",
    "The job's parallelism sizes, such as tp2,dp4, with the innermost (fastest-varying) dimension first"};
inline constexpr Parameter stackOrder{"stack_order",
                                      "Stack order",
                                      Parameter::Kind::Choice,
                                      "auto",
                                      "Which end of a stack comes first in a file of folded stacks",
                                      "auto, root_first or leaf_first"};

} // namespace traceloom
