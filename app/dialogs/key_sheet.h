#pragma once

#include <QDialog>

class QMenuBar;

namespace traceloom {

// Lists the mouse gestures, and the keys as the menus have them, so that it cannot fall behind.
class KeySheet : public QDialog {
    Q_OBJECT

public:
    KeySheet(const QMenuBar& menus, QWidget* parent);
};

} // namespace traceloom
