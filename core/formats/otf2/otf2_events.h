#pragma once

#include "core/formats/importer.h"

namespace traceloom::otf2 {

// Reads the archive whose anchor is the output's file.
void readArchive(ImportOutput& out);

} // namespace traceloom::otf2
