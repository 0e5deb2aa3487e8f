#pragma once

#include "app/palette/commands.h"

#include <QFrame>

class QLineEdit;
class QMainWindow;
class QTreeWidget;

namespace traceloom {

// Finds any command of the window by a few typed words. It deletes itself when it closes.
class CommandPalette : public QFrame {
    Q_OBJECT

public:
    CommandPalette(QMainWindow& window, Workspace& workspace);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void showMatches();
    void runCurrent();

    QLineEdit* m_typed;
    QTreeWidget* m_list;
    std::vector<Command> m_commands;
    std::vector<std::size_t> m_matches;
};

} // namespace traceloom
