#pragma once

#include "core/model/job.h"

namespace traceloom {

// The members of a collective end together. Where they steadily do not, their clocks disagree.
std::optional<Diagnostic> checkClocks(const Job& job);

} // namespace traceloom
