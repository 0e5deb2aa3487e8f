#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace traceloom::xplane {

// The subgroups of a collective, each in ascending order. Their members are logical ids: places in the program's list
// of devices, which need not be in the order of the devices' own numbers.
using ReplicaGroups = std::vector<std::vector<std::int64_t>>;

// From any form that an HloInstructionProto has for them. The subgroups of a permutation are the sets that its pairs
// connect. Empty if it states none, which means all devices, or none that are possible. Throws wire::Malformed.
ReplicaGroups replicaGroupsIn(std::string_view instruction);

} // namespace traceloom::xplane
