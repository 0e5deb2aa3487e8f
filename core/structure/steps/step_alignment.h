#pragma once

#include "core/model/job.h"

namespace traceloom {

// Where ranks count their steps from their own start, gives one iteration the same number on all. Needs only digests.
void alignSteps(Job& job);

// Says where the job's steps came from, and if the ranks disagree on that. Replaces what an earlier call said.
void reportSteps(Job& job);

// The source to try on all ranks, if each has inferred its steps but they are not the same ones.
std::optional<StepSource> sourceToAgreeOn(const Job& job);

} // namespace traceloom
