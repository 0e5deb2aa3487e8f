#include "tests/app/window_driver.h"

#include "tests/support/traces.h"
#include "widgets/timeline/key_motion.h"
#include "widgets/timeline/timeline_panel.h"

#include <QAbstractTextDocumentLayout>
#include <QComboBox>
#include <QFileDialog>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBrowser>
#include <QTimer>

namespace traceloom::test {
namespace {

void require(bool condition, const QString& what)
{
    if (!condition)
        throw std::runtime_error(what.toStdString());
}

bool isAnythingMoving()
{
    return std::ranges::any_of(QApplication::topLevelWidgets(), [](const QWidget* window) {
        return std::ranges::any_of(window->findChildren<KeyMotion*>(), &KeyMotion::isMoving);
    });
}

} // namespace

void settle()
{
    for (int round = 0; round < 3; ++round) {
        QCoreApplication::processEvents();
        require(QTest::qWaitFor([] { return !LatestJob::isAnyRunning() && !isAnythingMoving(); }, 120'000),
                "the window never came to rest");
    }
    QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
}

Window::Window(const QString& path, bool staysOnSummary)
{
    resize(1366, 768);
    show();
    activateWindow();
    require(QTest::qWaitForWindowActive(this, 60'000), "the window did not become active");
    if (!path.isEmpty())
        open({path});
    settle();
    if (!path.isEmpty() && !staysOnSummary)
        showPanel("kernels");
}

TimelineModel& Window::model()
{
    return workspace().timeline().model();
}

QString Window::details()
{
    return named<QTextBrowser>("Details text").toPlainText();
}

std::string Window::currentName()
{
    const auto current = selection().current();
    return current ? std::string(rank(current->rank).name(current->slice)) : "(none)";
}

QPoint Window::pointOn(std::string_view sliceName, int rankNumber)
{
    const SliceRef slice{rankNumber, sliceNamed(rank(rankNumber), sliceName)};
    const TimelineGeometry geometry = timeline().currentGeometry();
    const std::vector<LanePlace> places = geometry.rows().placesOf(slice);
    const QRectF box = places.empty() ? QRectF() : geometry.boxOf(places.front(), slice.slice);
    require(!box.isEmpty(), "not on screen: " + QString::fromStdString(std::string(sliceName)));
    return box.center().toPoint();
}

QPoint Window::pointAt(Nanos time, const QString& rowTitle)
{
    const TimelineGeometry geometry = timeline().currentGeometry();
    for (const PlacedRow& placed : geometry.placedRows()) {
        if (placed.row->title == rowTitle)
            return {qRound(geometry.xOf(time)), placed.top + 10};
    }
    throw std::runtime_error("no row on screen is titled " + rowTitle.toStdString());
}

QStringList Window::rowTitles()
{
    QStringList titles;
    for (const auto* rows : {&model().rows()->pinned, &model().rows()->scrolling}) {
        for (const TimelineRow& row : *rows)
            titles << row.title;
    }
    return titles;
}

void Window::press(Qt::Key key, Qt::KeyboardModifiers modifiers)
{
    QTest::keyClick(QApplication::focusWidget() != nullptr ? QApplication::focusWidget() : this, key, modifiers);
    settle();
}

void Window::type(const QString& text)
{
    QTest::keyClicks(QApplication::focusWidget(), text);
    settle();
}

void Window::showPanel(const QString& name)
{
    workspace().showPanel(name);
    settle();
}

void Window::clickButton(const QString& text)
{
    for (QAbstractButton* button : findChildren<QAbstractButton*>()) {
        // Panels behind another tab count as visible, but lie outside the window.
        if (!button->visibleRegion().isEmpty() &&
            (button->text().remove('&') == text || button->accessibleName() == text)) {
            QTest::mouseClick(button, Qt::LeftButton);
            settle();
            return;
        }
    }
    require(false, "no button is named " + text);
}

void Window::chooseInBox(const QString& name, const QString& entry)
{
    auto& box = named<QComboBox>(name);
    require(box.findText(entry) >= box.currentIndex(), "no later entry is " + entry);
    while (box.currentText() != entry)
        QTest::keyClick(&box, Qt::Key_Down);
    settle();
}

void Window::answerFileDialog(const QString& path, int fileType)
{
    auto* poll = new QTimer(this);
    poll->callOnTimeout([poll, path, fileType] {
        if (auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget())) {
            poll->stop();
            for (int position = 0; position < fileType; ++position)
                QTest::keyClick(dialog->findChild<QComboBox*>("fileTypeCombo"), Qt::Key_Down);
            auto* field = dialog->findChild<QLineEdit*>("fileNameEdit");
            field->setText(path);
            QTest::keyClick(field, Qt::Key_Return);
        }
    });
    poll->start(5);
}

void Window::clickRow(TableView& table, int row)
{
    click(table, table.visualRect(table.model()->index(row, table.columnAt(0))).center());
}

void Window::clickBar(const QString& chartName, BarHit hit)
{
    const QRectF box = chart(chartName).chart().boxOf(hit);
    click(chart(chartName), (hit.series ? box.center() : QPointF(box.left() + 10, box.center().y())).toPoint());
}

void Window::clickLink(const QString& text)
{
    auto& page = named<QTextBrowser>("Details text");
    QTextCursor cursor = page.document()->find(text);
    while (!cursor.isNull() && !cursor.charFormat().isAnchor())
        cursor = page.document()->find(text, cursor);
    require(!cursor.isNull(), "no link says " + text);
    cursor.setPosition(cursor.selectionStart() + 1);
    page.setTextCursor(cursor);
    click(page, page.cursorRect(cursor).center());
}

void Window::chooseFromMenu(QAbstractScrollArea& view, QPoint point, const QString& entry)
{
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, view.viewport()->mapToGlobal(point));
    QCoreApplication::sendEvent(view.viewport(), &event);
    auto* menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
    require(menu != nullptr, "no menu opened");
    for (const QString& step : entry.split(" > ")) {
        const QList<QAction*> entries = menu->actions();
        const auto found =
            std::ranges::find_if(entries, [&](const QAction* action) { return action->text().remove('&') == step; });
        require(found != entries.end(), "the menu lacks " + entry);
        menu->setActiveAction(*found);
        if ((*found)->menu() == nullptr)
            QTest::keyClick(menu, Qt::Key_Return);
        menu = (*found)->menu();
    }
    activateWindow();
    settle();
}

void click(QAbstractScrollArea& view, QPoint point, Qt::KeyboardModifiers modifiers)
{
    QTest::mouseClick(view.viewport(), Qt::LeftButton, modifiers, point);
    settle();
}

void hover(QAbstractScrollArea& view, QPoint point)
{
    QMouseEvent move(QEvent::MouseMove, point, view.viewport()->mapToGlobal(point), Qt::NoButton, {}, {});
    QCoreApplication::sendEvent(view.viewport(), &move);
}

void drag(QAbstractScrollArea& view, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers)
{
    QTest::mousePress(view.viewport(), Qt::LeftButton, modifiers, from);
    for (const QPoint point : {(from + to) / 2, to}) {
        QMouseEvent move(QEvent::MouseMove, point, view.viewport()->mapToGlobal(point), Qt::NoButton, Qt::LeftButton,
                         modifiers);
        QCoreApplication::sendEvent(view.viewport(), &move);
    }
    QTest::mouseRelease(view.viewport(), Qt::LeftButton, modifiers, to);
    settle();
}

void turnWheel(QAbstractScrollArea& view, QPoint point, int notches, Qt::KeyboardModifiers modifiers)
{
    QWheelEvent wheel(point, view.viewport()->mapToGlobal(point), {}, {0, 120 * notches}, Qt::NoButton, modifiers,
                      Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(view.viewport(), &wheel);
}

QRgb colorAt(QAbstractScrollArea& view, QPoint point)
{
    return view.viewport()->grab().toImage().pixel(point);
}

QString cellText(TableView& table, int row, int column)
{
    return table.model()->index(row, column).data().toString();
}

QStringList textsOf(const QString& svg)
{
    QStringList texts;
    for (const auto& match : QRegularExpression(">([^<]*)</text>").globalMatch(svg))
        texts << match.captured(1).simplified();
    return texts;
}

void writeSmallJob(const Folder& folder)
{
    constexpr Nanos ms = 1'000'000;
    for (const int rank : {0, 1}) {
        Trace trace(rank);
        for (const int step : {1, 2}) {
            const Nanos at = step * 10 * ms;
            const Nanos gemm = (1 + rank) * 2 * ms + step;
            trace.step(step, at, 10 * ms).host("python_function", "net.py(7): forward", at + ms / 10, 8 * ms);
            trace.op("aten::mm", at + ms / 5, ms / 2, R"("Input Dims": [[64, 128]])").launch(step, at + ms / 4, ms / 5);
            trace.op("nccl:all_reduce", at + ms, ms / 2).launch(10 + step, at + ms, ms / 5);
            trace.op("load_batch", at + 2 * ms, 5 * ms)
                .op("aten::relu", at + 7 * ms, ms)
                .launch(20 + step, at + 7 * ms, ms / 5);
            trace.kernel("gemm", at + ms, gemm, step)
                .kernel("ncclKernel_AllReduce", at + gemm, 3 * ms / 2, 10 + step, 20);
            trace.kernel("void relu<float>(float*)", at + 8 * ms, ms, 20 + step);
        }
        folder.write(QString("rank%1.json").arg(rank), trace.json());
    }
}

} // namespace traceloom::test
