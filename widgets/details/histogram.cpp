#include "widgets/details/histogram.h"

#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"

#include <QObject>

namespace traceloom {

QImage drawHistogram(const CallDistribution& calls, Nanos own, int width, qreal scale, const Theme& theme)
{
    constexpr int barsHeight = 40;
    constexpr int labelHeight = 18;
    QImage image(QSize(width, barsHeight + labelHeight) * scale, QImage::Format_RGB32);
    image.setDevicePixelRatio(scale);
    image.fill(theme.surface);
    QPainter painter(&image);
    const auto tallest = double(std::max<std::int64_t>(std::ranges::max(calls.bins), 1));
    const auto leftOf = [&](std::size_t bin) { return int(std::size_t(width) * bin / CallDistribution::binCount); };
    for (std::size_t bin = 0; bin < CallDistribution::binCount; ++bin) {
        const bool isOwn = bin == calls.binOf(own);
        const int barWidth = leftOf(bin + 1) - leftOf(bin) - 1;
        if (isOwn)
            painter.fillRect(leftOf(bin), 0, barWidth, barsHeight, theme.accentFill);
        // A lone outlier must not vanish beside thousands.
        const int height =
            calls.bins[bin] == 0 ? 0 : std::max(qRound(barsHeight * double(calls.bins[bin]) / tallest), 3);
        painter.fillRect(leftOf(bin), barsHeight - height, barWidth, height, isOwn ? theme.accent : theme.faintText);
    }
    painter.fillRect(0, barsHeight, width, 1, theme.border);
    const QRectF labels(0, barsHeight + 1, width, labelHeight - 1);
    painter.setFont(pictureFont(11));
    drawLine(painter, labels, durationText(double(calls.stats.min)), theme.mutedText);
    drawLine(painter, labels, calls.isLogarithmic ? QObject::tr("log scale") : QString(), theme.faintText,
             Qt::AlignHCenter);
    drawLine(painter, labels, durationText(double(calls.stats.max)), theme.mutedText, Qt::AlignRight);
    return image;
}

} // namespace traceloom
