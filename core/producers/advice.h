#pragma once

#include "core/model/job.h"
#include "core/model/recording.h"

namespace traceloom {

// How to record something with the job's producer. Empty if there is nothing to say.
std::string_view adviceOn(Recording recording, const Job& job);

// The reason, followed by that advice.
std::string withAdvice(const Absence& absence, const Job& job);

// One thing to try against a finding of that topic and name, on a rank whose slices have these traits. Where the traits
// are not known, only what holds whatever they are.
std::string_view remedyFor(std::string_view topic, std::string_view name, std::string_view producer,
                           std::optional<std::uint64_t> traits);

} // namespace traceloom
