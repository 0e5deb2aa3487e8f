#pragma once

#include <QProcess>

// A child that starts others, such as ssh with its ProxyCommand, is ended with all of them. Windows ends only the
// child.
namespace traceloom {

// On Linux, this process is then asked to end once the thread that started it has, even by a signal.
void endWithParent();
// Before it is started. It then has no terminal, and ends with its parent.
void startInOwnGroup(QProcess& process);
// Asks it to end, and kills it if it does not.
void endProcess(QProcess& process, bool hasOwnGroup);
// For a process in such a group.
void endOwnGroup();

} // namespace traceloom
