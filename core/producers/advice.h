#pragma once

#include "core/model/job.h"
#include "core/model/recording.h"

namespace traceloom {

// How to record something with the job's producer. Empty if there is nothing to say.
std::string_view adviceOn(Recording recording, const Job& job);

// The reason, followed by that advice.
std::string withAdvice(const Absence& absence, const Job& job);

} // namespace traceloom
