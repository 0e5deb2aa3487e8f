#include "widgets/operators/operator_model.h"

#include "widgets/details/operator_section.h"

namespace traceloom {

void OperatorModel::setTrace(std::shared_ptr<const ExecutionTrace> trace)
{
    beginResetModel();
    m_trace = std::move(trace);
    endResetModel();
}

QModelIndex OperatorModel::indexOf(NodeId node) const
{
    if (node >= m_trace->nodes.size())
        return {};
    const std::span<const NodeId> siblings = m_trace->childrenOf(m_trace->nodes[node].parent);
    return createIndex(int(std::ranges::lower_bound(siblings, node) - siblings.begin()), 0, node);
}

QModelIndex OperatorModel::index(int row, int column, const QModelIndex& parent) const
{
    return hasIndex(row, column, parent)
               ? createIndex(row, column, m_trace->childrenOf(nodeAt(parent))[std::size_t(row)])
               : QModelIndex();
}

QModelIndex OperatorModel::parent(const QModelIndex& child) const
{
    return child.isValid() ? indexOf(m_trace->nodes[nodeAt(child)].parent) : QModelIndex();
}

int OperatorModel::rowCount(const QModelIndex& parent) const
{
    return parent.column() > 0 ? 0 : int(m_trace->childrenOf(nodeAt(parent)).size());
}

QVariant OperatorModel::data(const QModelIndex& index, int role) const
{
    if (role != Qt::DisplayRole || !index.isValid())
        return {};
    const OperatorNode& node = m_trace->nodes[nodeAt(index)];
    const std::string_view name = m_trace->strings[node.name];
    if (index.column() == 0 && node.recordId == 0 && name.starts_with("[pytorch|profiler|"))
        return name.ends_with("thread]") ? tr("Thread %1").arg(node.thread)
                                         : tr("Process %1").arg(m_trace->process.value_or(0));
    if (index.column() == 0)
        return printableText(name.substr(0, 400));
    const bool isInput = index.column() == 1;
    QStringList tensors;
    for (const OperatorValue& value : std::span(m_trace->values)
                                          .subspan(node.firstValue + (isInput ? 0 : node.inputCount),
                                                   isInput ? node.inputCount : node.outputCount)) {
        if (value.shape != 0 && tensors.size() < 8)
            tensors << valueSummary(*m_trace, value);
    }
    if (tensors.isEmpty() && isInput && !m_trace->childrenOf(nodeAt(index)).empty())
        return "(" + toQt(counted(std::ssize(m_trace->childrenOf(nodeAt(index))), "operator")) + tr(" within)");
    return tensors.join(",  ");
}

QVariant OperatorModel::headerData(int section, Qt::Orientation, int role) const
{
    return role == Qt::DisplayRole
               ? QVariant(QStringList{tr("Operator"), tr("Input tensors"), tr("Output tensors")}.value(section))
               : QVariant();
}

} // namespace traceloom
