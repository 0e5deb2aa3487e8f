#pragma once

class QWidget;

namespace traceloom {

// Neither blocks, and each deletes itself when it is closed.
void showManual(QWidget* parent);
void showAbout(QWidget* parent);

} // namespace traceloom
