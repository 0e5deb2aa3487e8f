#pragma once

#include "widgets/selection/selection.h"

class QMenu;

namespace traceloom {

// Adds "Count As" for all work of this full name.
void addClassifyMenu(QMenu& menu, Selection& selection, const std::string& name, WorkClass present);

} // namespace traceloom
