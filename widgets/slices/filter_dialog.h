#pragma once

#include "core/explorer/sql/slice_list.h"

#include <QString>

class QWidget;

namespace traceloom {

// Such as "Duration ≥ 2 ms".
QString filterText(const SliceFilter& filter, const Column& column);

// Opens a dialog that begins with the column at `first`, and does not block.
void askForFilter(QWidget* parent, const std::vector<Column>& columns, std::size_t first,
                  const std::function<void(const SliceFilter&)>& take);

} // namespace traceloom
