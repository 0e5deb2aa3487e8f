#include "app/palette/command_palette.h"

#include "widgets/theme/theme.h"

#include <QApplication>
#include <QBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMainWindow>
#include <QMenu>
#include <QTreeWidget>

namespace traceloom {

CommandPalette::CommandPalette(QMainWindow& window, Workspace& workspace)
    : QFrame(&window, Qt::Popup), m_typed(new QLineEdit), m_list(new QTreeWidget),
      m_commands(commandsOf(*window.menuBar(), workspace, *new QMenu(this)))
{
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("palette");
    setAccessibleName(tr("Command palette"));
    m_typed->setAccessibleName(tr("Command"));
    m_typed->setPlaceholderText(tr("Type a few words of a command, a panel or an analysis"));
    m_typed->installEventFilter(this);
    m_list->setAccessibleName(tr("Commands"));
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->setColumnWidth(1, fontMetrics().horizontalAdvance("Ctrl+Shift+W") + 20);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 8, 8, 8);
    layout->addWidget(m_typed);
    layout->addWidget(m_list);

    connect(m_typed, &QLineEdit::textChanged, this, &CommandPalette::showMatches);
    connect(m_typed, &QLineEdit::returnPressed, this, &CommandPalette::runCurrent);
    connect(m_list, &QTreeWidget::itemClicked, this, &CommandPalette::runCurrent);
    showMatches();
    resize(QSize(680, 420).boundedTo(window.size() - QSize(40, 80)));
    move(window.mapToGlobal(QPoint((window.width() - width()) / 2, 40)));
    m_typed->setFocus();
}

void CommandPalette::showMatches()
{
    m_matches = matchingCommands(m_commands, m_typed->text());
    m_list->clear();
    for (const std::size_t position : m_matches) {
        auto* item = new QTreeWidgetItem(m_list, {m_commands[position].title, m_commands[position].keys});
        item->setForeground(1, currentTheme().mutedText);
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    }
    if (m_matches.empty())
        (new QTreeWidgetItem(m_list, {tr("No command matches.")}))->setDisabled(true);
    else
        m_list->setCurrentItem(m_list->topLevelItem(0));
}

void CommandPalette::runCurrent()
{
    const int row = m_list->currentIndex().row();
    if (row < 0 || row >= std::ssize(m_matches))
        return;
    const std::function<void()> run = m_commands[m_matches[std::size_t(row)]].run;
    close();
    run();
}

// The keys that move in the list do so while the user types.
bool CommandPalette::eventFilter(QObject*, QEvent* event)
{
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key != Qt::Key_Up && key != Qt::Key_Down && key != Qt::Key_PageUp && key != Qt::Key_PageDown)
        return false;
    QApplication::sendEvent(m_list, event);
    return true;
}

} // namespace traceloom
