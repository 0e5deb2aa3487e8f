#pragma once

#include "core/model/rules/work_rules.h"

namespace traceloom {

// The user's rules come first. Communication is a family as it is a class. The rest goes by the built-in rules on its
// operator, then copies by their class, and then by the built-in rules on its name.
std::optional<Family> familyOf(const WorkTraits& work, WorkClass workClass, const WorkRules& userRules);

} // namespace traceloom
