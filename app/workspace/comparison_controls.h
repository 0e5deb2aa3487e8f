#pragma once

class QWidget;

namespace traceloom {

class ExplorerDriver;
class Selection;

// The two steps to align, and a button that ends the comparison.
QWidget* createComparisonControls(Selection& selection, ExplorerDriver& driver);

} // namespace traceloom
