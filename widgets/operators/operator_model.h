#pragma once

#include "core/model/side_files.h"

#include <QAbstractItemModel>

namespace traceloom {

// The nodes of one execution trace as a tree.
class OperatorModel : public QAbstractItemModel {
    Q_OBJECT

public:
    using QAbstractItemModel::QAbstractItemModel;

    void setTrace(std::shared_ptr<const ExecutionTrace> trace);
    static NodeId nodeAt(const QModelIndex& index) { return index.isValid() ? NodeId(index.internalId()) : noNode; }
    QModelIndex indexOf(NodeId node) const;

    QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    QModelIndex parent(const QModelIndex& child) const override;
    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& = {}) const override { return 3; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const ExecutionTrace> m_trace = std::make_shared<const ExecutionTrace>();
};

} // namespace traceloom
