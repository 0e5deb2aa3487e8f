#pragma once

class QMenuBar;
class QWidget;

namespace traceloom {

// None of these blocks, and each deletes itself when it is closed.
void showManual(QWidget* parent);
// Lists the mouse gestures, and the keys as the menus have them, so that it cannot fall behind.
void showKeys(QWidget* parent, const QMenuBar& menus);
void showAbout(QWidget* parent);

} // namespace traceloom
