#include "app/workspace/number_picker.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QBoxLayout>
#include <QListWidget>
#include <QMenu>
#include <QWidgetAction>

namespace traceloom {

NumberPicker::NumberPicker(const QString& plural, const QString& singular)
    : m_plural(plural), m_singular(singular), m_text(new QLineEdit), m_list(new QListWidget)
{
    setAccessibleName(plural);
    setPopupMode(InstantPopup);
    setFocusPolicy(Qt::TabFocus);
    m_text->setPlaceholderText(tr("Such as 0,4-7"));
    m_text->setAccessibleName(tr("%1 as text").arg(plural));
    m_list->setAccessibleName(tr("%1 as a list").arg(plural));
    m_list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_list->setUniformItemSizes(true);
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setFixedWidth(200);

    auto* content = new QWidget;
    auto* layout = new QVBoxLayout(content);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(m_text);
    layout->addWidget(m_list);
    layout->addWidget(plainLabel(tr("Ctrl or Shift adds more."), true));
    auto* holder = new QWidgetAction(this);
    holder->setDefaultWidget(content);
    setMenu(new QMenu(this));
    menu()->addAction(holder);

    connect(menu(), &QMenu::aboutToShow, this, [this, holder] {
        fillList();
        // The menu measures its content only when an action comes or goes.
        menu()->removeAction(holder);
        menu()->addAction(holder);
        m_text->setFocus();
    });
    connect(m_list, &QListWidget::itemSelectionChanged, this, &NumberPicker::chooseFromList);
    connect(m_text, &QLineEdit::returnPressed, this, &NumberPicker::chooseFromText);
    setState({}, std::nullopt);
}

void NumberPicker::setState(std::vector<std::int64_t> numbers, std::optional<NumberSet> choice)
{
    m_numbers = std::move(numbers);
    m_choice = std::move(choice);
    const QString typed = m_choice ? toQt(m_choice->toString()) : QString();
    const QString all = m_numbers.empty()       ? tr("none")
                        : m_numbers.size() == 1 ? tr("all")
                                                : tr("all %1").arg(toQt(formatCount(std::ssize(m_numbers))));
    const bool isSingle = m_choice && m_choice->isSingle();
    setText((isSingle ? m_singular : m_plural) + ": " +
            (m_choice ? fontMetrics().elidedText(typed, Qt::ElideRight, 120) : all));
    setEnabled(!m_numbers.empty());
    m_text->setText(typed);
    markInvalid(m_text, false);
}

void NumberPicker::fillList()
{
    const QSignalBlocker blocker(m_list);
    m_list->clear();
    m_list->addItem(tr("All"));
    m_list->item(0)->setSelected(!m_choice);
    m_presets = presets ? presets() : std::vector<Preset>();
    for (const Preset& preset : m_presets)
        (new QListWidgetItem(preset.name, m_list))->setSelected(preset.isChosen);
    const bool isNamed = m_choice && !m_list->selectedItems().isEmpty();
    for (const std::int64_t number : m_numbers) {
        auto* item = new QListWidgetItem(m_singular + ' ' + QString::number(number), m_list);
        item->setData(Qt::UserRole, qlonglong(number));
        item->setSelected(!isNamed && m_choice && m_choice->contains(number));
    }
    m_list->setFixedHeight(m_list->sizeHintForRow(0) * std::min(m_list->count(), 14) + 2);
}

void NumberPicker::chooseFromList()
{
    NumberSet numbers;
    for (const QListWidgetItem* item : m_list->selectedItems()) {
        const auto row = std::size_t(m_list->row(item));
        if (row > m_presets.size()) {
            numbers.insert(item->data(Qt::UserRole).toLongLong());
        } else if (row > 0 && item == m_list->currentItem()) {
            m_presets[row - 1].choose();
            return;
        }
    }
    emit chosen(numbers.isEmpty() ? std::nullopt : std::optional(numbers));
}

void NumberPicker::chooseFromText()
{
    const QString text = m_text->text().trimmed();
    const std::optional<NumberSet> numbers = NumberSet::parse(text.toStdString());
    const bool namesSome =
        numbers && std::ranges::any_of(m_numbers, [&](std::int64_t number) { return numbers->contains(number); });
    markInvalid(m_text, !namesSome && !text.isEmpty());
    if (!namesSome && !text.isEmpty())
        return;
    menu()->close();
    emit chosen(numbers);
}

} // namespace traceloom
