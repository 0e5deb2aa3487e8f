#pragma once

#include "core/base/string_pool.h"
#include "widgets/theme/theme.h"

#include <QFontMetricsF>
#include <QImage>
#include <QPainter>

namespace traceloom {

// One line of plain text in the painter's font, centred on the box's height and cut with an ellipsis to fit.
void drawLine(QPainter& painter, const QRectF& box, const QString& text, const QColor& color,
              Qt::Alignment alignment = Qt::AlignLeft);

// A Python frame is cut at its front, down to its function. Any other name is cut in its middle, since look-alikes
// differ at their ends.
QString elidedName(const QFontMetricsF& metrics, const QString& name, qreal width);
void drawName(QPainter& painter, const QRectF& box, const QString& name, const QColor& color);

// Draws many labels in one font and colour. Shaping text costs tens of microseconds, so on a
// bitmap each distinct label is drawn once and copied from then on.
class LabelPainter {
public:
    LabelPainter(const QFont& font, const QColor& color, qreal scale, bool isForBitmap);

    // Draws nothing where fewer than two characters fit.
    void draw(QPainter& painter, const QRectF& box, std::string_view text);

private:
    struct Label {
        QString text;
        std::vector<float> edges; // the right edge of each character
        QImage image;
        bool keepsEnd = false;
    };

    Label& labelFor(std::string_view text);
    void copyLabel(QPainter& painter, Label& label, QPointF topLeft, qreal from, qreal width);

    QFont m_font;
    QFontMetricsF m_metrics;
    QColor m_color;
    qreal m_scale;
    bool m_isForBitmap;
    std::array<float, 128> m_asciiWidths{};
    StringPool m_texts;
    std::vector<Label> m_labels;
    Label m_ellipsis;
};

struct LegendEntry {
    Swatch swatch;
    QString text;
    QString value;
};

// The entries' boxes, flowing from the top left of `area`. One without a text takes no room.
std::vector<QRectF> layOutLegend(const std::vector<LegendEntry>& entries, const QRectF& area);
void paintLegend(QPainter& painter, const std::vector<LegendEntry>& entries, const std::vector<QRectF>& boxes,
                 const Theme& theme);

// A centred, wrapped sentence where a picture has nothing to show.
void paintNotice(QPainter& painter, const QRectF& area, const QString& text, const Theme& theme);

} // namespace traceloom
