#pragma once

#include "core/analysis/engine/table.h"
#include "widgets/selection/selection.h"

class QMenu;

namespace traceloom {

// Show Source and Open in Editor, if there is a line of code: that of a Python frame,
void addSourceMenu(QMenu& menu, Selection& selection, std::string_view frame);
// of the first frame among a row's cells,
void addSourceMenu(QMenu& menu, Selection& selection, const Row& row);
// or of the current slice.
void addSourceMenu(QMenu& menu, Selection& selection, SliceRef current);

// The slice's own name if it is such a frame, else that of the user's code around it. Empty if there is none. It may
// pass over the whole rank.
std::string sourceFrameOf(const Rank& rank, SliceId slice);

} // namespace traceloom
