#include "widgets/slices/filter_dialog.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QPushButton>

namespace traceloom {
namespace {

// In the order of the tests.
QStringList testWords()
{
    return {"=", "≠", "≥", "≤", QObject::tr("contains")};
}

} // namespace

QString filterText(const SliceFilter& filter, const Column& column)
{
    const auto* whole = std::get_if<std::int64_t>(&filter.value);
    const QString value = filter.value == Cell()                    ? QObject::tr("nothing")
                          : whole != nullptr && isTime(column.unit) ? toQt(formatExactDuration(*whole))
                                                                    : toQt(shownText(filter.value, column));
    return toQt(column.title).left(30) + ' ' + testWords()[int(filter.test)] + ' ' + value.left(40);
}

void askForFilter(QWidget* parent, const std::vector<Column>& columns, std::size_t first,
                  const std::function<void(const SliceFilter&)>& take)
{
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Filter Slices"));
    QComboBox* column = choiceBox(QObject::tr("Column"), {});
    for (const Column& own : columns)
        column->addItem(toQt(own.title).left(60));
    QComboBox* test = choiceBox(QObject::tr("Comparison"), testWords());
    auto* value = new QLineEdit;
    value->setAccessibleName(QObject::tr("Value"));
    value->setMinimumWidth(240);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* row = new QHBoxLayout;
    for (QWidget* widget : QWidgetList{column, test, value})
        row->addWidget(widget);
    auto* layout = new QVBoxLayout(dialog);
    layout->addLayout(row);
    layout->addWidget(buttons);

    const auto filterNow = [=]() -> std::optional<SliceFilter> {
        const Column& chosen = columns[std::size_t(column->currentIndex())];
        const auto kind = SliceFilter::Test(test->currentIndex());
        const std::optional<Cell> cell = filterValueOf(value->text().toStdString(), chosen, kind);
        return cell ? std::optional(SliceFilter{chosen.name, kind, *cell}) : std::nullopt;
    };
    const auto validate = [=] {
        const bool isValid = filterNow().has_value();
        buttons->button(QDialogButtonBox::Ok)->setEnabled(isValid);
        markInvalid(value, !isValid && !value->text().isEmpty());
    };
    const auto suitColumn = [=] {
        const Unit unit = columns[std::size_t(column->currentIndex())].unit;
        using enum SliceFilter::Test;
        test->setCurrentIndex(int(unit <= Unit::Name ? Contains : isTime(unit) ? AtLeast : Is));
        value->setPlaceholderText(isTime(unit) ? QObject::tr("With its unit, such as 250us or 2ms") : QString());
        validate();
    };
    column->setCurrentIndex(int(first));
    suitColumn();
    QObject::connect(column, &QComboBox::currentIndexChanged, dialog, suitColumn);
    QObject::connect(test, &QComboBox::currentIndexChanged, dialog, validate);
    QObject::connect(value, &QLineEdit::textChanged, dialog, validate);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, parent, [=] {
        if (const std::optional<SliceFilter> filter = filterNow())
            take(*filter);
    });
    value->setFocus();
    dialog->open();
}

} // namespace traceloom
