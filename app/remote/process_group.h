#pragma once

#include <QProcess>

// A child that starts others, such as ssh with its ProxyCommand, is ended with all of them. Windows ends only the
// child.
namespace traceloom {

// Before it is started. It then has no terminal.
void startInOwnGroup(QProcess& process);
// Asks it to end, and kills it if it does not.
void endProcess(QProcess& process, bool hasOwnGroup);
// For a process in such a group.
void endOwnGroup();

} // namespace traceloom
