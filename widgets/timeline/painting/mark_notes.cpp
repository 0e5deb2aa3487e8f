#include "widgets/timeline/painting/mark_notes.h"

#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"

#include <QTextLayout>
#include <QtMath>

#include <numeric>

namespace traceloom {
namespace {

constexpr int notesGap = 10;
constexpr int noteIndent = 34;
constexpr int noteLineHeight = 18;

QStringList wrappedLines(const QString& text, int width)
{
    QTextLayout layout(text, pictureFont());
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(option);
    QStringList lines;
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid(); line = layout.createLine()) {
        line.setLineWidth(std::max(width - 12, 40));
        lines << text.mid(line.textStart(), line.textLength()).trimmed();
    }
    layout.endLayout();
    return lines;
}

} // namespace

QString timeTextOf(const Mark& mark, const Job& job)
{
    const TimeRange range = mark.range.shifted(-job.extent.start);
    return range.length() == 0 ? QObject::tr("at %1").arg(durationText(double(range.start)))
                               : QObject::tr("%1 long, from %2")
                                     .arg(durationText(double(range.length())), durationText(double(range.start)));
}

MarkNotes::MarkNotes(std::vector<Mark> marks, const TimelineGeometry& geometry)
    : m_marks(std::move(marks)), m_width(geometry.size().width())
{
    std::ranges::stable_sort(m_marks, {}, [](const Mark& mark) { return mark.range.start; });
    const std::vector<QRectF> flags = flagsOf(m_marks, geometry);
    if (std::ranges::equal(flags, m_marks,
                           [&](const QRectF& flag, const Mark& mark) { return showsWhole(flag, mark, geometry); }))
        return;
    for (std::size_t i = 0; i < m_marks.size(); ++i) {
        Mark& mark = m_marks[i];
        m_notes << printableText(mark.note) + " (" + timeTextOf(mark, geometry.job()) +
                       (flags[i].isEmpty() ? QObject::tr(", outside this picture)") : ")");
        mark.note = std::to_string(m_notes.size());
    }
}

int MarkNotes::heightOf(const QString& note) const
{
    return int(wrappedLines(note, m_width - noteIndent).size()) * noteLineHeight + 3;
}

int MarkNotes::height() const
{
    return std::accumulate(m_notes.begin(), m_notes.end(), m_notes.isEmpty() ? 0 : notesGap,
                           [&](int sum, const QString& note) { return sum + heightOf(note); });
}

void MarkNotes::paint(QPainter& painter, const QRect& area, const Theme& theme) const
{
    int top = area.top() + notesGap;
    for (qsizetype i = 0; i < m_notes.size(); ++i) {
        painter.setFont(pictureFont());
        if (top + heightOf(m_notes[i]) > area.top() + area.height()) {
            drawLine(
                painter, QRectF(area.left(), top, area.width(), noteLineHeight),
                QObject::tr("Make the picture taller to show %1.").arg(toQt(counted(m_notes.size() - i, "more note"))),
                theme.mutedText);
            return;
        }
        const QRectF tag(area.left(), top + 1, noteIndent - 8, noteLineHeight - 2);
        for (const QString& line : wrappedLines(m_notes[i], m_width - noteIndent)) {
            drawLine(painter, QRectF(area.left() + noteIndent, top, area.width() - noteIndent, noteLineHeight), line,
                     theme.text);
            top += noteLineHeight;
        }
        top += 3;
        painter.fillRect(tag, theme.warning);
        painter.setFont(pictureFont(11, QFont::DemiBold));
        drawLine(painter, tag, QString::number(i + 1), theme.onAccent, Qt::AlignHCenter);
    }
}

} // namespace traceloom
