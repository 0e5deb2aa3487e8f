#pragma once

#include "app/window/main_window.h"
#include "app/workspace/workspace.h"
#include "widgets/charts/bar_chart_view.h"
#include "widgets/flame/flame_view.h"
#include "widgets/tables/table_view.h"
#include "widgets/timeline/timeline_view.h"

#include <QAbstractButton>
#include <QAction>
#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QTest>

namespace traceloom::test {

// Runs the event loop until no background work and no key motion is left.
void settle();

// The real window, worked through mouse and key events.
class Window : public MainWindow {
public:
    // Without a path it stays on the welcome page.
    explicit Window(const QString& path = {}, bool staysOnSummary = false);

    template <class Widget>
    Widget& named(const QString& accessibleName)
    {
        QList<Widget*> widgets = findChildren<Widget*>();
        std::stable_partition(widgets.begin(), widgets.end(),
                              [](const Widget* widget) { return !widget->visibleRegion().isEmpty(); });
        for (Widget* widget : widgets) {
            if (widget->accessibleName() == accessibleName)
                return *widget;
        }
        throw std::runtime_error("no widget is named " + accessibleName.toStdString());
    }

    TimelineView& timeline() { return named<TimelineView>("Timeline"); }
    TimelineModel& model();
    TableView& kernelTable() { return named<TableView>("Kernel table"); }
    BarChartView& chart(const QString& name) { return named<BarChartView>(name); }
    FlameView& flame() { return named<FlameView>("Flame graph"); }
    QString details();
    const Rank& rank(int number = 0) { return *selection().job()->findRank(number)->data; }
    std::string currentName();

    QPoint pointOn(std::string_view sliceName, int rankNumber = 0);
    // On the first lane of the row with that title.
    QPoint pointAt(Nanos time, const QString& rowTitle);
    QStringList rowTitles();

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
    void type(const QString& text);
    void showPanel(const QString& name);
    void clickButton(const QString& text);
    void chooseInBox(const QString& name, const QString& entry);
    void clickRow(TableView& table, int row);
    void clickBar(const QString& chartName, BarHit hit);
    void clickLink(const QString& text);
    // Answers the next one with this path, and the file type at that position.
    void answerFileDialog(const QString& path, int fileType = 0);
    // In the context menu that a right click there opens.
    void chooseFromMenu(QAbstractScrollArea& view, QPoint point, const QString& entry);
};

void click(QAbstractScrollArea& view, QPoint point, Qt::KeyboardModifiers modifiers = {});
void hover(QAbstractScrollArea& view, QPoint point);
void drag(QAbstractScrollArea& view, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
void turnWheel(QAbstractScrollArea& view, QPoint point, int notches, Qt::KeyboardModifiers modifiers = {});
QRgb colorAt(QAbstractScrollArea& view, QPoint point);
QString cellText(TableView& table, int row, int column);
QStringList textsOf(const QString& svg);

class Folder;

// Two ranks and two steps of 10 ms. In each step a Python frame runs aten::mm, which launches "gemm", and then
// aten::relu; an all-reduce on stream 20 is half hidden behind gemm. Rank 1's gemm takes twice as long.
void writeSmallJob(const Folder& folder);

} // namespace traceloom::test
