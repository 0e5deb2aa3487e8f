#pragma once

#include "core/explorer/loading/discovery.h"

namespace traceloom {

// For a part of an OTF2 archive, its anchor. Any other path stays as it is.
std::filesystem::path anchorOrSelf(const std::filesystem::path& path);

// Takes out the files that another one stands for: the parts of an OTF2 archive, the JSON copy of an XPlane profile,
// and in TensorBoard's folders all runs but the last.
void dropCompanions(Discovery& found);

} // namespace traceloom
