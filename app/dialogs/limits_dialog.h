#pragma once

#include <QDialog>

namespace traceloom {

class Settings;

// Asks for the memory budget and the size of the cache.
class LimitsDialog : public QDialog {
    Q_OBJECT

public:
    LimitsDialog(Settings& settings, QWidget* parent);
};

} // namespace traceloom
