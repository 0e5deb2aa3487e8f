#pragma once

#include "widgets/operators/operator_model.h"
#include "widgets/selection/panel.h"

class QComboBox;
class QTextBrowser;
class QTreeView;

namespace traceloom {

// The tree of an execution trace. A node that is linked to a slice and that slice follow each other.
class OperatorPanel : public Panel {
    Q_OBJECT

public:
    explicit OperatorPanel(Selection& selection);

protected:
    void refresh() override;
    void forgetInputs() override;
    void changeEvent(QEvent* event) override;

private:
    const ExecutionFile* file() const;
    void showFile();
    void explain(NodeId node);
    void followCurrentSlice();

    OperatorModel m_model;
    QComboBox* m_files;
    QLabel* m_facts;
    QTreeView* m_tree;
    QTextBrowser* m_text;
    JobPtr m_shownJob;
};

} // namespace traceloom
