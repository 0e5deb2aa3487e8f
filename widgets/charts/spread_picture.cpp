#include "core/analysis/engine/spread.h"
#include "core/base/statistics.h"
#include "widgets/charts/chart_picture.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QObject>
#include <QPainter>

#include <span>

namespace traceloom {
namespace {

constexpr qreal spreadTitleHeight = 22;
constexpr qreal spreadRowHeight = 44;
constexpr qreal spreadTextHeight = 15;
constexpr std::size_t mostOutliersNamed = 3;

// One strip for each series: a histogram of the ranks between the least and the most, with a dot on each outlier.
class SpreadPicture final : public ChartPicture {
public:
    explicit SpreadPicture(Bars chart) : m_chart(std::move(chart))
    {
        std::vector<double> sums(m_chart.bars.size());
        std::ranges::transform(m_chart.bars, sums.begin(), &Bar::sum);
        const double scale = medianOf(sums);
        for (std::size_t series = 0; series < m_chart.series.size(); ++series) {
            Strip strip{series, std::vector<double>(sums.size())};
            std::ranges::transform(m_chart.bars, strip.values.begin(),
                                   [&](const Bar& bar) { return bar.values[series]; });
            strip.spread = spreadOf(strip.values, scale);
            if (strip.spread.most > 0 || (m_strips.empty() && series + 1 == m_chart.series.size()))
                m_strips.push_back(std::move(strip));
        }
    }

    qreal weight() const override { return 1.3; }
    qreal heightFor(qreal) const override { return spreadTitleHeight + qreal(m_strips.size()) * spreadRowHeight; }

    void paint(QPainter& painter, const QRectF& area, const Theme& theme, const RowFilter& chosen) const override
    {
        ChartHead(m_chart.title + ", over " + counted(std::ssize(m_chart.bars), "rank"), {}, area)
            .paint(painter, theme);
        painter.setFont(pictureFont(11));
        for (std::size_t row = 0; row < m_strips.size(); ++row) {
            paintTexts(painter, rowBox(area, row), m_strips[row], theme);
            paintStrip(painter, plotOf(rowBox(area, row)), m_strips[row], theme, chosen);
        }
    }

    bool stretches() const override { return true; }

    void fill(QPainter& painter, const QRectF& area, const Theme& theme) const override
    {
        SpreadPicture stretched = *this;
        stretched.m_stretch = std::clamp(area.height() / std::max(heightFor(area.width()), 1.0), 1.0, mostStretch);
        stretched.paint(painter, area, theme, {});
    }

    std::vector<ChartTarget> targets(const QRectF& area) const override
    {
        std::vector<ChartTarget> found;
        for (std::size_t row = 0; row < m_strips.size(); ++row) {
            const Strip& strip = m_strips[row];
            const QRectF plot = plotOf(rowBox(area, row));
            std::map<int, std::size_t> byPlace; // one rank stands for those at its place
            for (const std::size_t bar : strip.spread.outliers)
                byPlace.try_emplace(int(xOf(plot, strip, bar) / 6), bar);
            for (std::size_t bar = 0; bar < strip.values.size(); ++bar)
                byPlace.try_emplace(int(xOf(plot, strip, bar) / 6), bar);
            for (const auto& [place, bar] : byPlace)
                found.push_back({{xOf(plot, strip, bar) - 4, plot.top(), 8, plot.height()}, bar, strip.series});
        }
        return found;
    }

    ChartPart partOf(const ChartTarget& target) const override
    {
        const Bar& bar = m_chart.bars[target.major];
        TooltipFacts facts;
        for (const Strip& strip : m_strips)
            facts.emplace_back(toQt(m_chart.series[strip.series].name), valueText(bar.values[strip.series]));
        ChartPart part{bar.label, tooltipHtml(toQt(bar.label), facts), bar.filter};
        part.filter->include(m_chart.series[*target.minor].filter);
        return part;
    }

private:
    struct Strip {
        std::size_t series = 0;
        std::vector<double> values; // by bar
        Spread spread;
    };

    QString valueText(double value) const { return toQt(numberText(value, m_chart.unit)); }

    QRectF rowBox(const QRectF& area, std::size_t row) const
    {
        const qreal height =
            std::min((area.height() - spreadTitleHeight) / qreal(m_strips.size()), 1.5 * m_stretch * spreadRowHeight);
        return {area.left(), std::round(area.top() + spreadTitleHeight + qreal(row) * height), area.width(),
                std::floor(height)};
    }

    static QRectF plotOf(const QRectF& box) { return box.adjusted(70, spreadTextHeight + 2, -70, -7); }

    static qreal xOf(const QRectF& plot, const Strip& strip, double value)
    {
        const double range = strip.spread.most - strip.spread.least;
        return plot.left() + plot.width() * (range > 0 ? (value - strip.spread.least) / range : 0.5);
    }

    static qreal xOf(const QRectF& plot, const Strip& strip, std::size_t bar)
    {
        return xOf(plot, strip, strip.values[bar]);
    }

    QString outliersText(const Strip& strip) const
    {
        const std::vector<std::size_t>& outliers = strip.spread.outliers;
        if (outliers.empty())
            return strip.spread.most > strip.spread.least ? QObject::tr("no outlier") : QObject::tr("all alike");
        QStringList numbers;
        const std::size_t named = outliers.size() <= mostOutliersNamed + 1 ? outliers.size() : mostOutliersNamed;
        for (const std::size_t bar : std::span(outliers).first(named))
            numbers << toQt(*m_chart.bars[bar].filter.text("rank"));
        return (outliers.size() == 1 ? QObject::tr("rank %1") : QObject::tr("ranks %1")).arg(numbers.join(", ")) +
               (outliers.size() > named ? QObject::tr(" and %1 more").arg(outliers.size() - named) : "");
    }

    void paintTexts(QPainter& painter, const QRectF& box, const Strip& strip, const Theme& theme) const
    {
        const QRectF line(box.topLeft(), QSizeF(box.width(), spreadTextHeight));
        const QString outliers = outliersText(strip);
        const QString name = toQt(m_chart.series[strip.series].name);
        drawLine(painter, line, outliers, strip.spread.outliers.empty() ? theme.faintText : theme.warning,
                 Qt::AlignRight);
        drawLine(painter, line.adjusted(0, 0, -QFontMetricsF(painter.font()).horizontalAdvance(outliers) - 10, 0),
                 (name.isEmpty() ? QObject::tr("Median %1") : name + QObject::tr(" · median %1"))
                     .arg(valueText(strip.spread.median)),
                 theme.text);
        const QRectF ends(box.left(), plotOf(box).bottom() - 12, 62, spreadTextHeight);
        if (strip.spread.most > strip.spread.least) {
            drawLine(painter, ends, valueText(strip.spread.least), theme.mutedText, Qt::AlignRight);
            drawLine(painter, ends.translated(box.width() - ends.width(), 0), valueText(strip.spread.most),
                     theme.mutedText);
        }
    }

    void paintStrip(QPainter& painter, const QRectF& plot, const Strip& strip, const Theme& theme,
                    const RowFilter& chosen) const
    {
        constexpr qreal binWidth = 4;
        std::map<int, int> bins;
        int highest = 1;
        for (const double value : strip.values)
            highest = std::max(highest, ++bins[int(xOf(plot, strip, value) / binWidth)]);
        const QColor color(theme.rgb(m_chart.series[strip.series].swatch));
        painter.fillRect(QRectF(plot.left() - 3, plot.bottom(), plot.width() + 6, 1), theme.border);
        for (const auto& [bin, count] : bins) {
            const qreal height = std::max(std::round(plot.height() * count / highest), 2.0);
            painter.fillRect(QRectF(bin * binWidth, plot.bottom() - height, binWidth - 1, height), color);
        }
        const qreal lower = std::floor(xOf(plot, strip, strip.spread.lowerQuartile));
        painter.fillRect(
            QRectF(lower, plot.bottom() + 2, std::max(xOf(plot, strip, strip.spread.upperQuartile) - lower, 1.0), 2),
            theme.faintText);
        painter.fillRect(QRectF(std::round(xOf(plot, strip, strip.spread.median)), plot.bottom() + 1, 1, 4),
                         theme.text);

        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        const auto paintDot = [&](std::size_t bar, const QColor& ink) {
            painter.setBrush(ink);
            painter.drawEllipse(QPointF(xOf(plot, strip, bar), plot.bottom() - 7), 3, 3);
        };
        for (const std::size_t bar : strip.spread.outliers)
            paintDot(bar, theme.warning);
        for (std::size_t bar = 0; chosen.text("rank") && bar < strip.values.size(); ++bar) {
            if (chosen.agreesWith(m_chart.bars[bar].filter))
                paintDot(bar, theme.accent);
        }
        painter.setRenderHint(QPainter::Antialiasing, false);
    }

    Bars m_chart;
    qreal m_stretch = 1;
    std::vector<Strip> m_strips;
};

} // namespace

ChartPicturePtr pictureOfSpread(Bars chart)
{
    return std::make_shared<SpreadPicture>(std::move(chart));
}

} // namespace traceloom
