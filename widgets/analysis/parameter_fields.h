#pragma once

#include "widgets/selection/selection.h"

#include <QWidget>

class QHBoxLayout;

namespace traceloom {

// A field for each setting of one analysis. The values are the selection's.
class ParameterFields : public QWidget {
    Q_OBJECT

public:
    explicit ParameterFields(Selection& selection);

    void setParameters(const std::vector<const Parameter*>& parameters);

private:
    QWidget* createField(const Parameter& parameter);

    Selection& m_selection;
    QHBoxLayout* m_layout;
    QWidget* m_fields = nullptr;
};

} // namespace traceloom
