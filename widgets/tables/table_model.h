#pragma once

#include "core/analysis/engine/table.h"
#include "widgets/support/latest_job.h"
#include "widgets/theme/theme.h"

#include <QAbstractTableModel>

namespace traceloom {

struct RowStyle {
    std::string label; // shown in the column "name"
    std::optional<Swatch> swatch;
};

struct TableContent {
    Table table;
    std::vector<RowStyle> styles; // one for each row, or none
};

using TableContentPtr = std::shared_ptr<const TableContent>;

// Shows any Table. Sorting and filtering run in the background; a *source row* is a row of the table itself.
class TableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    explicit TableModel(QObject* parent = nullptr);

    void setContent(TableContentPtr content, std::vector<char> isLit = {});
    void setFilter(const QString& text);
    void sort(int column, Qt::SortOrder order) override;
    // What a click on a header does.
    void reverseOrSortBy(int column);
    void setMarkedRow(std::optional<std::size_t> sourceRow);
    // By source row of the content that was set last. The others are dimmed, unless it is empty.
    void setLitRows(std::vector<char> isLit);

    const TableContentPtr& content() const { return m_shown; }
    std::size_t sourceRow(int row) const { return m_order[std::size_t(row)]; }
    const std::vector<std::uint32_t>& order() const { return m_order; }
    int rowOf(std::size_t sourceRow) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

signals:
    // Before a reset, unless the same things will stand in the same rows.
    void rowsAboutToBeReplaced();

private:
    void rearrange();
    bool isDimmed(std::size_t row) const { return row < m_shownLit.size() && m_shownLit[row] == 0; }

    TableContentPtr m_wanted;
    TableContentPtr m_shown;
    std::vector<std::uint32_t> m_order;
    std::size_t m_identityOfRows = 0;
    std::string m_filter;
    std::string m_sortColumn; // by name, so that it survives a change of columns
    Qt::SortOrder m_sortOrder = Qt::DescendingOrder;
    std::optional<std::size_t> m_markedRow;
    std::vector<char> m_wantedLit;
    std::vector<char> m_shownLit;
    LatestJob m_job;
};

} // namespace traceloom
