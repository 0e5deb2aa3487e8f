#include "app/dialogs/questions.h"
#include "core/base/format.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>
#include <QVBoxLayout>

namespace traceloom {

void askWhichRun(QWidget* window, const std::vector<Run>& runs, const OpenRuns& open)
{
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Several Runs"));
    auto* list = new QListWidget;
    list->setAccessibleName(QObject::tr("Runs"));
    list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    for (const Run& run : runs)
        list->addItem(printableText(run.name) + " (" + toQt(counted(run.traceCount, "trace")) + ")");
    auto* buttons = new QDialogButtonBox;
    QPushButton* one = buttons->addButton(QObject::tr("&Open This Run"), QDialogButtonBox::AcceptRole);
    QPushButton* two = buttons->addButton(QObject::tr("&Compare Two"), QDialogButtonBox::AcceptRole);
    buttons->addButton(QObject::tr("Show &All Together"), QDialogButtonBox::RejectRole);
    auto* layout = new QVBoxLayout(dialog);
    layout->addWidget(plainLabel(QObject::tr("These traces come from different runs, listed earliest first.")));
    layout->addWidget(list);
    if (runs.size() > 2)
        layout->addWidget(plainLabel(QObject::tr("To compare two runs, Ctrl+click the second."), true));
    layout->addWidget(buttons);

    const auto chosenRows = [list] {
        std::vector<std::size_t> rows;
        for (const QListWidgetItem* item : list->selectedItems())
            rows.push_back(std::size_t(list->row(item)));
        std::ranges::sort(rows);
        return rows;
    };
    const auto pathsOf = [runs](std::size_t row) { return toPaths(toQtList(runs[row].paths)); };
    QObject::connect(list, &QListWidget::itemSelectionChanged, dialog, [=] {
        one->setEnabled(chosenRows().size() == 1);
        two->setEnabled(chosenRows().size() == 2 || list->count() == 2);
    });
    QObject::connect(one, &QPushButton::clicked, window, [=] { open(pathsOf(chosenRows().front()), {}); });
    QObject::connect(two, &QPushButton::clicked, window, [=] {
        const std::vector<std::size_t> rows = list->count() == 2 ? std::vector<std::size_t>{0, 1} : chosenRows();
        open(pathsOf(rows.front()), pathsOf(rows.back()));
    });
    QObject::connect(list, &QListWidget::itemDoubleClicked, one, &QPushButton::click);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    list->setCurrentRow(0);
    one->setDefault(true);
    dialog->open();
}

} // namespace traceloom
