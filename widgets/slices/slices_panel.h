#pragma once

#include "core/explorer/sql/slice_list.h"
#include "widgets/selection/panel.h"

class QComboBox;
class QLineEdit;
class QMenu;
class QToolButton;

namespace traceloom {

class LongTableView;

// Lists the slices in scope, or the highlighted ones, for those who write no SQL.
class SlicesPanel : public Panel {
    Q_OBJECT

public:
    explicit SlicesPanel(Selection& selection);

signals:
    void queryWanted(const QString& sql);

protected:
    void refresh() override;
    void forgetInputs() override;

private:
    // With what the bar's controls say.
    SliceListing listing() const;
    void addControls();
    void addArgColumn();
    void addFilter(const SliceFilter& filter);
    void sortBy(std::size_t column);
    void fillMenu(QMenu& menu, std::size_t column, std::optional<std::size_t> row);
    void showChips();
    void showList(const SliceList& list, const SliceListing& listed);

    LongTableView* m_table;
    QLineEdit* m_name;
    QComboBox* m_args;
    QToolButton* m_onlyLit;
    QLabel* m_count;
    QWidget* m_chips;
    SliceListing m_listing;
    std::optional<std::pair<Inputs, SliceListing>> m_shown;
    bool m_holdsRanks = false;
};

} // namespace traceloom
