#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/model/replay_change.h"

namespace traceloom {

inline constexpr Parameter whatIfChange{"change", "Change", Parameter::Kind::Change, "",
                                        "The change to simulate, such as rank:5=peers, kernel:gemm*0.5 or host*0"};

// What the user may ask about the rows or the part of a chart that this filter names.
std::vector<ReplayChanges> questionsAbout(const Job& job, const RowFilter& filter);
// The same for the slices of a name.
std::vector<ReplayChanges> questionsAbout(Role role, WorkClass shownClass, std::string_view name);

} // namespace traceloom
