#include "widgets/controls/grouping_boxes.h"

#include "core/base/text.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QAbstractItemView>
#include <QHBoxLayout>
#include <QStandardItemModel>

namespace traceloom {

GroupingBoxes::GroupingBoxes(const QString& name)
    : m_first(choiceBox(name, {})), m_second(choiceBox(tr("%1 also").arg(name), {tr("and nothing else")}))
{
    using enum KernelGrouping;
    for (const KernelGrouping grouping :
         {Name, Operator, OperatorAndShapes, Shapes, Family, Pass, Module, ModuleInstance, Source, Annotation}) {
        const QString title = grouping == Name ? tr("name") : toQt(toLower(termsOf(grouping).title));
        m_first->addItem(tr("By %1").arg(title), int(grouping));
        m_second->addItem(tr("and %1").arg(title), int(grouping));
    }
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    for (QComboBox* box : {m_first, m_second}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        box->setMinimumContentsLength(11);
        box->setMaxVisibleItems(box->count());
        box->view()->setMinimumWidth(box->view()->sizeHintForColumn(0) + 30);
        layout->addWidget(box);
        connect(box, &QComboBox::activated, this, [this] {
            setGroupings(groupings());
            emit chosen();
        });
    }
    setGroupings({});
}

KernelGroupings GroupingBoxes::groupings() const
{
    const bool hasSecond = m_second->currentIndex() > 0 && m_second->currentData() != m_first->currentData();
    return {KernelGrouping(m_first->currentData().toInt()),
            hasSecond ? std::optional(KernelGrouping(m_second->currentData().toInt())) : std::nullopt};
}

void GroupingBoxes::setGroupings(KernelGroupings groupings)
{
    m_first->setCurrentIndex(m_first->findData(int(groupings.first)));
    for (int row = 1; row < m_second->count(); ++row)
        static_cast<QStandardItemModel*>(m_second->model())
            ->item(row)
            ->setEnabled(m_second->itemData(row) != int(groupings.first));
    m_second->setCurrentIndex(groupings.second ? m_second->findData(int(*groupings.second)) : 0);
}

} // namespace traceloom
