#pragma once

#include "core/model/replay_change.h"
#include "widgets/selection/selection.h"

class QMenu;

namespace traceloom {

// Adds "What If" with an entry for each question, if there are any and the job can be replayed.
void addWhatIfMenu(QMenu& menu, Selection& selection, const std::vector<ReplayChanges>& questions);

} // namespace traceloom
