#pragma once

#include "core/formats/importer.h"
#include "core/formats/snapshot/pickle_values.h"

namespace traceloom::pickle {

// Whether it begins like a pickle of protocol 2 to 5.
bool isPickle(std::string_view firstBytes);

// Fills `document`, whose texts may hold some already. Throws ReadError for a pickle that is damaged, is over a limit,
// or holds anything but plain data.
void read(InputWindow& input, const ImportLimits& limits, Folder& folder, Document& document);

} // namespace traceloom::pickle
