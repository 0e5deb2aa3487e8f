#include "app/help/help_windows.h"

#include "app/help/manual_page.h"
#include "generated/build_info.h"
#include "widgets/controls/controls.h"
#include "widgets/theme/icons.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QToolButton>

namespace traceloom {
namespace {

const std::vector<std::pair<const char*, const char*>> manualPages{{"Overview", "README.md"},
                                                                   {"Common tasks", "docs/tasks.md"},
                                                                   {"Install", "docs/install.md"},
                                                                   {"Record a job", "docs/record.md"},
                                                                   {"The window", "docs/window.md"},
                                                                   {"Glossary", "docs/glossary.md"},
                                                                   {"Large jobs", "docs/large-jobs.md"},
                                                                   {"Remote jobs", "docs/remote.md"},
                                                                   {"Command line", "docs/command-line.md"},
                                                                   {"Queries", "docs/queries.md"},
                                                                   {"Extracts", "docs/extracts.md"},
                                                                   {"Checks in CI", "docs/ci.md"},
                                                                   {"Analyses", "docs/analyses.md"},
                                                                   {"Passes, modules and efficiency", "docs/model.md"},
                                                                   {"GPU memory", "docs/memory.md"},
                                                                   {"Ranks, runs and steps", "docs/job-structure.md"},
                                                                   {"Findings", "docs/findings.md"},
                                                                   {"Replay and what-if", "docs/replay.md"},
                                                                   {"Across ranks", "docs/ranks.md"},
                                                                   {"Coming from HTA", "docs/hta.md"},
                                                                   {"Input and limits", "docs/formats.md"},
                                                                   {"Other producers", "docs/producers.md"},
                                                                   {"Stored files", "docs/stored-files.md"},
                                                                   {"Performance", "docs/performance.md"},
                                                                   {"Development", "docs/development.md"},
                                                                   {"Licences", "docs/licences.md"}};

QDialog* helpDialog(QWidget* parent, const QString& title, QSize size)
{
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(title);
    dialog->resize(size.boundedTo(parent->size()));
    return dialog;
}

QListWidget* contentsFor(ManualPage* page)
{
    auto* list = new QListWidget;
    list->setObjectName("questions");
    list->setAccessibleName(QObject::tr("Contents"));
    for (const auto& entry : manualPages)
        list->addItem(entry.first);
    list->setFixedWidth(list->sizeHintForColumn(0) + 30);
    list->setCurrentRow(0);
    QObject::connect(list, &QListWidget::currentRowChanged, page, [page](int row) {
        if (row >= 0)
            page->showPage(manualPages[std::size_t(row)].second);
    });
    QObject::connect(page, &ManualPage::pageChanged, list, [list](const QString& shown) {
        const QSignalBlocker blocker(list);
        list->setCurrentRow(
            int(std::ranges::find_if(manualPages, [&](const auto& entry) { return shown == entry.second; }) -
                manualPages.begin()));
        list->viewport()->update();
    });
    return list;
}

QToolButton* backButtonFor(ManualPage* page)
{
    QToolButton* back = iconButton("left", QObject::tr("Back"));
    back->setShortcut(QKeySequence::Back);
    back->setEnabled(false);
    QObject::connect(back, &QToolButton::clicked, page, &ManualPage::goBack);
    QObject::connect(page, &ManualPage::pageChanged, back,
                     [back](const QString&, bool canGoBack) { back->setEnabled(canGoBack); });
    return back;
}

} // namespace

void showManual(QWidget* parent)
{
    QDialog* dialog = helpDialog(parent, QObject::tr("Traceloom Manual"), {1080, 820});
    auto* page = new ManualPage(manualPages.front().second);
    QLineEdit* search = filterField(QObject::tr("Find on this page"));
    QObject::connect(search, &QLineEdit::returnPressed, page, [page, search] {
        if (page->find(search->text()))
            return;
        page->moveCursor(QTextCursor::Start);
        markInvalid(search, !page->find(search->text()));
    });
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(6, 4, 6, 4);
    bar->addWidget(backButtonFor(page));
    bar->addStretch(1);
    bar->addWidget(search);
    auto* body = new QHBoxLayout;
    body->addWidget(contentsFor(page));
    body->addWidget(page, 1);
    auto* layout = new QVBoxLayout(dialog);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(bar);
    layout->addLayout(body, 1);
    dialog->show();
    page->setFocus();
}

void showAbout(QWidget* parent)
{
    QDialog* dialog = helpDialog(parent, QObject::tr("About Traceloom"), {680, 660});
    auto* icon = new QLabel;
    icon->setPixmap(themedIcon("traceloom").pixmap(56));
    auto* text = new QLabel(QObject::tr("<h2 style='margin:0'>Traceloom %1</h2>A desktop explorer for multi-rank "
                                        "profiler traces. Running on Qt %2.")
                                .arg(programVersion, qVersion()));
    text->setAccessibleName(QObject::tr("Version"));
    text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* head = new QHBoxLayout;
    head->setSpacing(14);
    head->addWidget(icon);
    head->addWidget(text, 1);
    auto* page = new ManualPage("docs/licences.md");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* foot = new QHBoxLayout;
    foot->addWidget(backButtonFor(page));
    foot->addWidget(buttons, 1);
    auto* layout = new QVBoxLayout(dialog);
    layout->addLayout(head);
    layout->addWidget(page, 1);
    layout->addLayout(foot);
    dialog->open();
}

} // namespace traceloom
