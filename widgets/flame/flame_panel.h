#pragma once

#include "widgets/flame/flame_scene.h"
#include "widgets/selection/panel.h"

class QComboBox;
class QLineEdit;
class QToolButton;

namespace traceloom {

class FlameView;

class FlamePanel : public Panel {
    Q_OBJECT

public:
    explicit FlamePanel(Selection& selection, FlameBaseline baseline = FlameBaseline::None);

    Figure figure() const;
    FlameOptions options() const;
    FramePath zoomPath() const;
    void restore(const FlameOptions& options, const FramePath& zoom);

protected:
    void refresh() override;

private:
    void connectControls();
    void setFocusFrame(std::optional<std::string> name, bool showsCallers);
    void showFrameMenu(FrameId frame, QPoint globalPosition);
    void search();
    void markCurrentSlice();

    FlameBaseline m_baseline;
    QComboBox* m_metric;
    QComboBox* m_direction;
    QToolButton* m_hidePython;
    QToolButton* m_backwardApart;
    QToolButton* m_focusChip;
    QToolButton* m_back;
    QToolButton* m_reset;
    QLineEdit* m_search;
    FlameView* m_view;
    std::optional<FramePath> m_zoomToRestore;
    bool m_wasMetricChosen = false;
    std::optional<std::string> m_focus;
    QueryRecipe m_searchRecipe;
};

} // namespace traceloom
