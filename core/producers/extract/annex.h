#pragma once

#include "core/formats/importer.h"

// Chrome's format has no place for much of what a rank is: its steps, its classes, its part in collectives. An extract
// keeps that in an annex to its events, so that a job of any producer comes back as it was.
namespace traceloom {

constexpr std::string_view extractVersionKey = "traceloomExtract";
constexpr int extractVersion = 1;

// For a file whose events are the rank's rows, in their order and without those that repeat others. They may have more
// args after their own. The annexes of a file's ranks are joined.
std::string annexOf(const Rank& rank);

// The ranks of an extract. None, with a warning, if its events are no longer those that its annex describes.
std::vector<std::shared_ptr<Rank>> restoreExtract(ImportOutput& file);

} // namespace traceloom
