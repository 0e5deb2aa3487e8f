#pragma once

class QToolButton;

namespace traceloom {

class Selection;

// Says where the job's steps came from, and offers others.
QToolButton* createStepSourceButton(Selection& selection);

} // namespace traceloom
