#pragma once

#include "core/formats/importer.h"

// From plain events to meaning, the same way for every format.
namespace traceloom {

// Recognises the producer of what an importer read, and finishes the ranks. Those without slices are left out.
std::vector<std::shared_ptr<Rank>> interpret(ImportOutput& file);

// The rank as if it had been read with these rules.
Rank withRules(Rank rank, const WorkRules& userRules, const Execution& execution = {});

// Makes the side tables anew, after any change to the rows.
void fillMeaning(Rank& rank);

} // namespace traceloom
