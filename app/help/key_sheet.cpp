#include "app/help/help_windows.h"

#include "widgets/controls/controls.h"

#include <QAction>
#include <QDialog>
#include <QGridLayout>
#include <QMenu>
#include <QMenuBar>
#include <QShortcut>

namespace traceloom {
namespace {

struct KeySection {
    QString title;
    std::vector<std::pair<QString, QString>> lines; // input and effect
};

void collectKeys(const QMenu& menu, KeySection& section)
{
    for (const QAction* action : menu.actions()) {
        if (const QMenu* inner = action->menu()) {
            collectKeys(*inner, section);
            continue;
        }
        // Keys that are not shortcuts, such as those that can be held, follow a tab in the text.
        QStringList keys = action->text().split('\t').mid(1);
        for (const QKeySequence& key : keys.isEmpty() ? action->shortcuts() : QList<QKeySequence>())
            keys << key.toString(QKeySequence::NativeText);
        if (!keys.isEmpty())
            section.lines.emplace_back(keys.mid(0, 2).join(QObject::tr("  or  ")),
                                       action->text().section('\t', 0, 0).remove('&').remove(u'…'));
    }
}

std::vector<KeySection> keySections(const QMenuBar& menus)
{
    const auto text = [](const char* english) { return QObject::tr(english); };
    std::vector<KeySection> sections{{text("Mouse on the timeline"),
                                      {{text("Click"), text("Select a slice or a gap")},
                                       {text("Double-click"), text("Zoom to the slice")},
                                       {text("Drag"), text("Select a time range")},
                                       {text("Ctrl+drag"), text("Zoom to the range")},
                                       {text("Shift+drag"), text("Pan")},
                                       {text("Wheel"), text("Scroll")},
                                       {text("Ctrl+wheel, pinch"), text("Zoom")},
                                       {text("Shift+wheel"), text("Pan")},
                                       {text("Drag the overview"), text("Zoom or pan")},
                                       {text("Right-click"), text("Pin, highlight, edit a mark")}}},
                                     {text("In the focused view"),
                                      {{text("Arrow keys"), text("Move between slices, bars or frames")},
                                       {text("Space"), text("Choose the row, bar or frame")},
                                       {text("Enter, Backspace"), text("Zoom in, back in the flame graph")},
                                       {text("Ctrl+C"), text("Copy the table's rows")},
                                       {text("Menu key"), text("Open the context menu")}}}};
    for (const QAction* top : menus.actions()) {
        KeySection section{top->text().remove('&')};
        collectKeys(*top->menu(), section);
        if (section.lines.size() > 1)
            sections.push_back(std::move(section));
    }
    return sections;
}

} // namespace

void showKeys(QWidget* parent, const QMenuBar& menus)
{
    constexpr int longestColumn = 29;
    auto* sheet = new QDialog(parent);
    sheet->setAttribute(Qt::WA_DeleteOnClose);
    sheet->setWindowTitle(QObject::tr("Keys and Mouse"));
    auto* grid = new QGridLayout(sheet);
    grid->setContentsMargins(24, 8, 24, 20);
    grid->setHorizontalSpacing(12);
    grid->setVerticalSpacing(3);
    grid->setSizeConstraint(QLayout::SetFixedSize);
    int column = 0;
    int row = 0;
    for (const KeySection& section : keySections(menus)) {
        if (row > 0 && row + int(section.lines.size()) + 2 > longestColumn) {
            grid->setColumnMinimumWidth(column + 2, 18);
            column += 3;
            row = 0;
        }
        QLabel* title = plainLabel(section.title);
        title->setObjectName("panelTitle");
        grid->addWidget(plainLabel(" "), row++, column);
        grid->addWidget(title, row++, column, 1, 2);
        for (const auto& [input, effect] : section.lines) {
            grid->addWidget(plainLabel(input), row, column);
            grid->addWidget(plainLabel(effect, true), row++, column + 1);
        }
    }
    QObject::connect(new QShortcut(Qt::Key_Question, sheet), &QShortcut::activated, sheet, &QDialog::accept);
    sheet->open();
}

} // namespace traceloom
