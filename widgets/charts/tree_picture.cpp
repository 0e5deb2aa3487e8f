#include "widgets/charts/bar_chart.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"

#include <QPainter>

#include <numeric>
#include <utility>

namespace traceloom {
namespace {

constexpr qreal branchHeight = 20;
constexpr qreal branchIndent = 14;

class TreePicture final : public ChartPicture {
public:
    explicit TreePicture(Tree chart) : m_chart(std::move(chart))
    {
        int deepest = 1;
        for (const Branch& branch : m_chart.branches) {
            m_longest = std::max(m_longest, branch.bar.sum());
            deepest = std::max(deepest, branch.depth);
        }
        m_indent = std::min(branchIndent, 10 * branchIndent / deepest);
    }

    qreal weight() const override { return 1.9; }
    qreal heightFor(qreal width) const override { return rowBox({0, 0, width, 0}, m_chart.branches.size()).top(); }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        headIn(area).paint(painter, theme);
        painter.setFont(pictureFont());
        const QRectF bars = barColumnIn(area);
        std::vector<qreal> lineStarts; // by depth: where the line to the next branch there begins
        for (std::size_t row = 0; row < m_chart.branches.size(); ++row) {
            const Branch& branch = m_chart.branches[row];
            const QRectF box = rowBox(area, row);
            const qreal left = box.left() + m_indent * branch.depth;
            lineStarts.resize(std::size_t(branch.depth) + 1);
            if (const qreal middle = std::round(box.center().y()); branch.depth > 0) {
                const qreal x = std::round(left - m_indent + 3);
                const qreal top = std::exchange(lineStarts[std::size_t(branch.depth) - 1], middle);
                painter.fillRect(QRectF(x, top, 1, middle - top), theme.faintText);
                painter.fillRect(QRectF(x, middle, std::max(left - x - 3, 1.0), 1), theme.faintText);
            }
            lineStarts.back() = std::round(box.bottom()) - 2;
            const bool isLit = !branch.isDimmed && chosen.agreesWith(branch.bar.filter);
            drawName(painter, {left, box.top(), bars.left() - left - 8, box.height()}, toQt(branch.bar.label),
                     isLit ? theme.text : theme.faintText);
            drawLine(painter, box, toQt(branch.bar.note), isLit ? theme.text : theme.faintText, Qt::AlignRight);
            for (std::size_t series = 0; series < m_chart.series.size(); ++series) {
                const QRgb color = theme.rgb(m_chart.series[series].swatch);
                painter.fillRect(
                    partBox(bars, box, branch.bar, series),
                    QColor(isLit && chosen.agreesWith(m_chart.series[series].filter) ? color : theme.dimmed(color)));
            }
        }
    }

    bool stretches() const override { return true; }

    void fill(QPainter& painter, const QRectF& area, const Theme& theme) const override
    {
        TreePicture stretched = *this;
        stretched.m_stretch = std::clamp(area.height() / std::max(heightFor(area.width()), 1.0), 1.0, mostStretch);
        stretched.paint(painter, area, theme, {});
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        const QRectF bars = barColumnIn(area);
        std::vector<ChartTarget> found;
        for (std::size_t row = 0; row < m_chart.branches.size(); ++row) {
            const Bar& bar = m_chart.branches[row].bar;
            found.push_back({rowBox(area, row), row});
            for (std::size_t series = 0; series < m_chart.series.size(); ++series) {
                if (bar.values[series] > 0 && bar.values[series] < bar.sum())
                    found.push_back({partBox(bars, rowBox(area, row), bar, series), row, series});
            }
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        const Bar& bar = m_chart.branches[target.major].bar;
        ChartPart part{bar.label, barTooltip({.series = m_chart.series}, bar), bar.filter};
        if (target.minor) {
            part.label += " · " + m_chart.series[*target.minor].name;
            part.filter->include(m_chart.series[*target.minor].filter);
        }
        return part;
    }

private:
    ChartHead headIn(const QRectF& area) const { return {m_chart.title, legendOf(m_chart.series), area}; }
    QRectF rowBox(const QRectF& area, std::size_t row) const
    {
        const qreal height = std::floor(branchHeight * m_stretch);
        return {area.left(), std::ceil(headIn(area).bottom()) + height * qreal(row), area.width(), height};
    }

    QRectF barColumnIn(const QRectF& area) const
    {
        const QFontMetricsF metrics(pictureFont());
        qreal labels = 0;
        qreal notes = 0;
        for (const Branch& branch : m_chart.branches) {
            labels =
                std::max(labels, m_indent * branch.depth + metrics.horizontalAdvance(toQt(branch.bar.label).left(100)));
            notes = std::max(notes, metrics.horizontalAdvance(toQt(branch.bar.note)));
        }
        const qreal left = std::ceil(std::min(labels, area.width() * 0.55)) + 10;
        return {area.left() + left, 0, std::max(area.width() - left - notes - 12, 1.0), 0};
    }

    QRectF partBox(const QRectF& bars, const QRectF& row, const Bar& bar, std::size_t series) const
    {
        const double before = std::accumulate(bar.values.begin(), bar.values.begin() + std::ptrdiff_t(series), 0.0);
        const qreal scale = bars.width() / m_longest;
        return {bars.left() + before * scale, row.top() + 3, bar.values[series] * scale, row.height() - 6};
    }

    Tree m_chart;
    qreal m_stretch = 1;
    double m_longest = 1;
    qreal m_indent = branchIndent;
};

} // namespace

ChartPicturePtr pictureOf(Tree chart)
{
    return std::make_shared<TreePicture>(std::move(chart));
}

} // namespace traceloom
