#include "core/base/format.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"

#include <QPainter>

#include <numeric>

namespace traceloom {
namespace {

constexpr int wrapFlags = Qt::AlignLeft | Qt::AlignTop | Qt::TextWordWrap | Qt::TextDontClip;
constexpr qreal tableRowHeight = 22;

qreal wrappedHeight(const QString& text, qreal width, const QFont& font)
{
    return std::ceil(
        QFontMetricsF(font).boundingRect(QRectF(0, 0, std::max(width, 40.0), 1e5), wrapFlags, text).height());
}

void drawWrapped(QPainter& painter, const QRectF& box, const QString& text, const QColor& color)
{
    painter.setPen(color);
    painter.drawText(box, wrapFlags, text);
}

class FactsPicture final : public ChartPicture {
public:
    explicit FactsPicture(Facts chart) : m_chart(std::move(chart)) {}

    qreal weight() const override { return 0.75; }

    qreal heightFor(qreal width) const override
    {
        qreal height = 24;
        for (const auto& line : m_chart.lines)
            height += heightOf(line, width);
        return height;
    }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter&) const override
    {
        ChartHead(m_chart.title, {}, area).paint(painter, theme);
        painter.setFont(pictureFont());
        qreal top = area.top() + 24;
        for (const auto& line : m_chart.lines) {
            const QRectF box(area.left(), top, area.width(), heightOf(line, area.width()));
            drawWrapped(painter, {box.topLeft(), QSizeF(nameWidth - 4, box.height())}, toQt(line.first),
                        theme.mutedText);
            drawWrapped(painter, box.adjusted(nameWidth, 0, 0, 0), toQt(line.second), theme.text);
            top = box.bottom();
        }
    }

private:
    static constexpr qreal nameWidth = 64;

    static qreal heightOf(const std::pair<std::string, std::string>& line, qreal width)
    {
        return std::max(wrappedHeight(toQt(line.first), nameWidth - 4, pictureFont()),
                        wrappedHeight(toQt(line.second), width - nameWidth, pictureFont())) +
               5;
    }

    Facts m_chart;
};

// A line must not end between a number and its sign.
QString unbroken(const std::string& text)
{
    return toQt(text).replace(" %", QStringLiteral("\u00a0%"));
}

class StatementsPicture final : public ChartPicture {
public:
    explicit StatementsPicture(Statements chart) : m_chart(std::move(chart))
    {
        m_indent =
            std::ranges::all_of(m_chart.lines, [](const Statement& line) { return line.figure.empty(); }) ? 0 : 78;
    }

    qreal weight() const override { return 0; }

    qreal heightFor(qreal width) const override
    {
        const std::vector<ChartTarget> lines = targets({0, 0, width, 0});
        return lines.empty() ? 0 : lines.back().box.bottom();
    }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        ChartHead(m_chart.title, {}, area).paint(painter, theme);
        for (const ChartTarget& target : targets(area)) {
            const Statement& line = m_chart.lines[target.major];
            if (line.filter == chosen && chosen != RowFilter())
                painter.fillRect(target.box, theme.accentFill);
            const QRectF tag(area.left(), target.box.top() + 3, m_indent - 12, 20);
            if (!line.figure.empty()) {
                painter.fillRect(tag, line.isAlarming ? QColor(theme.rgb(Swatch::Slower)) : theme.hover);
                painter.setFont(pictureFont(12, QFont::DemiBold));
                drawLine(painter, tag, toQt(line.figure), line.isAlarming ? theme.onSlice : theme.text,
                         Qt::AlignHCenter);
            }
            painter.setFont(pictureFont(13));
            drawWrapped(painter,
                        {area.left() + m_indent, target.box.top() + 5, area.width() - m_indent, target.box.height()},
                        unbroken(line.text), line.filter ? theme.text : theme.mutedText);
        }
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        std::vector<ChartTarget> found;
        qreal top = ChartHead(m_chart.title, {}, area).bottom();
        for (const Statement& line : m_chart.lines) {
            found.push_back({{area.left() - 4, top, area.width() + 8,
                              wrappedHeight(unbroken(line.text), area.width() - m_indent, pictureFont(13)) + 10},
                             found.size()});
            top = found.back().box.bottom();
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        const std::optional<RowFilter>& filter = m_chart.lines[target.major].filter;
        return filter ? ChartPart{wordsOfCode(filter->text("kind").value_or("")), {}, filter} : ChartPart();
    }

private:
    Statements m_chart;
    qreal m_indent = 0;
};

class RowsPicture final : public ChartPicture {
public:
    RowsPicture(const Table& table, std::size_t mostRows)
    {
        const std::size_t count = std::min(table.rows.size(), mostRows);
        for (std::size_t i = 0; i < table.columns.size(); ++i) {
            if (table.columns[i].isForScripts)
                continue;
            TextColumn& column =
                m_columns.emplace_back(TextColumn{table.columns[i].unit <= Unit::Name, {toQt(table.columns[i].title)}});
            for (const Row& row : std::span(table.rows).first(count))
                column.cells << toQt(shownText(row[i], table.columns[i])).left(300);
        }
        if (count < table.rows.size())
            m_footnote =
                QObject::tr("The first %1 of %2 rows").arg(count).arg(toQt(formatCount(std::ssize(table.rows))));
    }

    qreal weight() const override { return 0; }
    qreal heightFor(qreal) const override
    {
        return tableRowHeight * qreal(m_columns.front().cells.size() + (m_footnote.isEmpty() ? 0 : 1));
    }

    bool stretches() const override { return true; }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter&) const override
    {
        const qreal rowHeight =
            std::floor(tableRowHeight * std::clamp(area.height() / heightFor(area.width()), 1.0, 2.0));
        const std::vector<qreal> widths = widthsIn(area.width());
        const qreal width = std::accumulate(widths.begin(), widths.end(), 0.0);
        painter.setFont(pictureFont());
        qreal top = area.top();
        for (qsizetype row = 0; row < m_columns.front().cells.size() && top + rowHeight <= area.bottom() + 1; ++row) {
            qreal left = area.left();
            for (std::size_t i = 0; i < widths.size(); left += widths[i++])
                drawLine(painter, {left, top, widths[i] - gap, rowHeight},
                         elidedName(QFontMetricsF(painter.font()), m_columns[i].cells[row], widths[i] - gap),
                         row == 0 ? theme.mutedText : theme.text, m_columns[i].isText ? Qt::AlignLeft : Qt::AlignRight);
            top += rowHeight;
            painter.fillRect(QRectF(area.left(), top - 1, width - gap, 1), row == 0 ? theme.border : theme.grid);
        }
        drawLine(painter, {area.left(), top, area.width(), rowHeight}, m_footnote, theme.mutedText);
    }

private:
    static constexpr qreal gap = 24;

    struct TextColumn {
        bool isText = false;
        QStringList cells; // the title first
    };

    // What is too much is taken from the widest text.
    std::vector<qreal> widthsIn(qreal room) const
    {
        const QFontMetricsF metrics(pictureFont());
        std::vector<qreal> widths;
        for (const TextColumn& column : m_columns) {
            qreal& width = widths.emplace_back(0);
            for (const QString& cell : column.cells)
                width = std::max(width, std::ceil(metrics.horizontalAdvance(cell)) + gap);
        }
        while (std::accumulate(widths.begin(), widths.end(), -gap) > room && std::ranges::max(widths) > 2 * gap)
            *std::ranges::max_element(widths) -= 8;
        const qreal spare = std::max(room - std::accumulate(widths.begin(), widths.end(), -gap), 0.0);
        for (qreal& width : widths)
            width += std::floor(spare / qreal(widths.size()));
        return widths;
    }

    std::vector<TextColumn> m_columns;
    QString m_footnote;
};

} // namespace

ChartPicturePtr pictureOf(Facts chart)
{
    return std::make_shared<FactsPicture>(std::move(chart));
}

ChartPicturePtr pictureOf(Statements chart)
{
    return std::make_shared<StatementsPicture>(std::move(chart));
}

ChartPicturePtr pictureOfRows(const Table& table, std::size_t mostRows)
{
    return std::make_shared<RowsPicture>(table, mostRows);
}

} // namespace traceloom
