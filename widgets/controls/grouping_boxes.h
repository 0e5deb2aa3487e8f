#pragma once

#include "core/analysis/engine/groupings.h"

#include <QWidget>

class QComboBox;

namespace traceloom {

// Chooses what work is grouped by, and what else.
class GroupingBoxes : public QWidget {
    Q_OBJECT

public:
    // The second box is named "`name` also".
    explicit GroupingBoxes(const QString& name);

    KernelGroupings groupings() const;
    void setGroupings(KernelGroupings groupings);

signals:
    void chosen();

private:
    QComboBox* m_first;
    QComboBox* m_second;
};

} // namespace traceloom
