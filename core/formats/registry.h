#pragma once

#include "core/formats/importer.h"

namespace traceloom {

// The importer that is surest of the window's bytes. Throws ReadError or NotATrace if none takes them.
const Importer& importerFor(const InputWindow& input, const std::string& file);

} // namespace traceloom
