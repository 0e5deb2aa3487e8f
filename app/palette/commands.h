#pragma once

#include <QString>

#include <functional>
#include <vector>

class QMenu;
class QMenuBar;

namespace traceloom {

class Workspace;

struct Command {
    QString title; // with where it is found, as in "View: Theme: Dark"
    QString keys;
    std::function<void()> run;
    QString explanation; // searched too
};

// All that can be done in the window as it stands: in its menus, with the current slice, and with the pages, buttons
// and choices of its panels. They may refer to entries that are added to `scratch`.
std::vector<Command> commandsOf(const QMenuBar& menus, Workspace& workspace, QMenu& scratch);

// The positions of those whose titles or explanations have all the typed words, the best first.
std::vector<std::size_t> matchingCommands(const std::vector<Command>& commands, const QString& typed);

} // namespace traceloom
