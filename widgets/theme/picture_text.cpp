#include "widgets/theme/picture_text.h"

#include "core/model/names/labels.h"
#include "widgets/support/qt_text.h"

#include <cmath>

namespace traceloom {
namespace {

constexpr qsizetype longestLabel = 120;
constexpr std::size_t mostCachedLabels = 1500;
constexpr qreal legendLineHeight = 20;
constexpr qreal legendSwatchWidth = 15;

qreal baselineIn(const QRectF& box, const QFontMetricsF& metrics)
{
    return std::round(box.center().y() + (metrics.ascent() - metrics.descent()) / 2);
}

// In a Python frame's name; 0 if it has none.
std::size_t functionStartIn(std::string_view frame)
{
    const std::size_t end = frame.rfind("): ");
    return end != std::string_view::npos ? end + 3 : 0;
}

} // namespace

void drawLine(QPainter& painter, const QRectF& box, const QString& text, const QColor& color, Qt::Alignment alignment)
{
    const QFontMetricsF metrics(painter.font());
    qreal width = metrics.horizontalAdvance(text);
    const QString shown = width > box.width() + 0.5 ? metrics.elidedText(text, Qt::ElideRight, box.width()) : text;
    width = shown.size() == text.size() ? width : metrics.horizontalAdvance(shown);
    const qreal x = alignment == Qt::AlignRight     ? box.right() - width
                    : alignment == Qt::AlignHCenter ? box.center().x() - width / 2
                                                    : box.left();
    painter.setPen(color);
    if (!shown.isEmpty())
        painter.drawText(QPointF(std::round(x), baselineIn(box, metrics)), shown);
}

QString elidedName(const QFontMetricsF& metrics, const QString& name, qreal width)
{
    constexpr qsizetype mostShown = 400;
    const QString text = name.size() > mostShown ? name.left(mostShown / 2) + u'…' + name.right(mostShown / 2) : name;
    const std::string utf8 = text.toStdString();
    if (!isPythonFrameName(utf8))
        return metrics.elidedText(text, Qt::ElideMiddle, width + 0.5);
    const QString function = toQt(std::string_view(utf8).substr(functionStartIn(utf8)));
    return function != text && metrics.horizontalAdvance(u'…' + function) > width
               ? metrics.elidedText(function, Qt::ElideRight, width + 0.5)
               : metrics.elidedText(text, Qt::ElideLeft, width + 0.5);
}

void drawName(QPainter& painter, const QRectF& box, const QString& name, const QColor& color)
{
    drawLine(painter, box, elidedName(QFontMetricsF(painter.font()), name, box.width()), color);
}

LabelPainter::LabelPainter(const QFont& font, const QColor& color, qreal scale, bool isForBitmap)
    : m_font(font), m_metrics(font), m_color(color), m_scale(scale), m_isForBitmap(isForBitmap),
      m_labels(1), m_ellipsis{QStringLiteral("…"), {float(m_metrics.horizontalAdvance(u'…'))}}
{
    for (std::size_t c = ' '; c < m_asciiWidths.size(); ++c)
        m_asciiWidths[c] = float(m_metrics.horizontalAdvance(QChar(char16_t(c))));
}

LabelPainter::Label& LabelPainter::labelFor(std::string_view text)
{
    if (m_labels.size() > mostCachedLabels) {
        m_texts = StringPool();
        m_labels.resize(1);
    }
    text = text.substr(0, longestLabel * 4);
    const StringId id = m_texts.intern(text);
    if (id == m_labels.size()) {
        Label& label = m_labels.emplace_back(Label{toQt(text)});
        label.keepsEnd = isPythonFrameName(text);
        if (label.text.size() > longestLabel)
            label.text = label.keepsEnd ? u'…' + label.text.right(longestLabel) : label.text.left(longestLabel) + u'…';
        float edge = 0;
        for (const QChar c : std::as_const(label.text)) {
            edge +=
                c.unicode() < m_asciiWidths.size() ? m_asciiWidths[c.unicode()] : float(m_metrics.horizontalAdvance(c));
            label.edges.push_back(edge);
        }
    }
    return m_labels[id];
}

void LabelPainter::copyLabel(QPainter& painter, Label& label, QPointF topLeft, qreal from, qreal width)
{
    if (label.image.isNull()) {
        const QSizeF size(label.edges.back() + 2, m_metrics.height() + 1);
        label.image = QImage((size * m_scale).toSize(), QImage::Format_ARGB32_Premultiplied);
        label.image.setDevicePixelRatio(m_scale);
        label.image.fill(Qt::transparent);
        QPainter onImage(&label.image);
        onImage.setFont(m_font);
        onImage.setPen(m_color);
        onImage.drawText(QPointF(0, std::ceil(m_metrics.ascent())), label.text);
    }
    const QPointF snapped(std::round(topLeft.x() * m_scale) / m_scale, std::round(topLeft.y() * m_scale) / m_scale);
    const qreal first = std::round(from * m_scale);
    const qreal columns = std::min(std::round(width * m_scale), label.image.width() - first);
    painter.drawImage(snapped, label.image, QRectF(first, 0, columns, label.image.height()));
}

void LabelPainter::draw(QPainter& painter, const QRectF& box, std::string_view text)
{
    if (text.empty())
        return;
    Label& label = labelFor(text);
    const bool isCut = label.edges.back() > box.width();
    const auto room = float(box.width()) - (isCut ? m_ellipsis.edges.back() : 0.0F);
    const bool cutsFront = isCut && label.keepsEnd;
    // Where not even the function's name fits, its start says more than its end.
    if (const std::size_t name = cutsFront ? functionStartIn(text) : 0; name > 0) {
        const qsizetype before = label.text.size() - qsizetype(text.size() - name) - 1;
        if (before >= 0 && label.edges.back() - label.edges[std::size_t(before)] > room) {
            draw(painter, box, text.substr(name));
            return;
        }
    }
    // The characters from `first` to `end` are shown.
    const auto first =
        !cutsFront ? 0 : std::ranges::lower_bound(label.edges, label.edges.back() - room) - label.edges.begin() + 1;
    const auto end =
        cutsFront ? std::ssize(label.edges) : std::ranges::upper_bound(label.edges, room) - label.edges.begin();
    if (isCut && end - first < 2)
        return;
    const QPointF baseline(box.left(), baselineIn(box, m_metrics));
    if (!m_isForBitmap) {
        painter.setFont(m_font);
        painter.setPen(m_color);
        const QString shown = label.text.mid(first + (label.text[first].isLowSurrogate() ? 1 : 0),
                                             end - first - (label.text[end - 1].isHighSurrogate() ? 1 : 0));
        painter.drawText(baseline, cutsFront ? u'…' + shown : isCut ? shown + u'…' : shown);
        return;
    }
    const QPointF topLeft = baseline - QPointF(0, std::ceil(m_metrics.ascent()));
    const qreal from = cutsFront ? label.edges[first - 1] : 0;
    const qreal width = isCut && !cutsFront ? label.edges[end - 1] : label.edges.back() + 2 - from;
    copyLabel(painter, label, topLeft + QPointF(cutsFront ? m_ellipsis.edges.back() : 0, 0), from, width);
    if (isCut)
        copyLabel(painter, m_ellipsis, topLeft + QPointF(cutsFront ? 0 : width, 0), 0, m_ellipsis.edges.back() + 2);
}

std::vector<QRectF> layOutLegend(const std::vector<LegendEntry>& entries, const QRectF& area)
{
    const QFontMetricsF metrics(pictureFont());
    std::vector<QRectF> boxes;
    QPointF at = area.topLeft();
    for (const LegendEntry& entry : entries) {
        const qreal valueWidth = entry.value.isEmpty() ? 0 : 6 + metrics.horizontalAdvance(entry.value);
        const qreal width = entry.text.isEmpty()
                                ? 0
                                : std::ceil(legendSwatchWidth + metrics.horizontalAdvance(entry.text) + valueWidth) + 1;
        if (at.x() + width > area.right() && at.x() > area.left())
            at = {area.left(), at.y() + legendLineHeight};
        boxes.emplace_back(at, QSizeF(width, legendLineHeight));
        at.rx() += width > 0 ? width + 16 : 0;
    }
    return boxes;
}

void paintLegend(QPainter& painter, const std::vector<LegendEntry>& entries, const std::vector<QRectF>& boxes,
                 const Theme& theme)
{
    painter.setFont(pictureFont());
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (entries[i].text.isEmpty())
            continue;
        painter.fillRect(QRectF(boxes[i].left(), boxes[i].center().y() - 5, 10, 10),
                         QColor(theme.rgb(entries[i].swatch)));
        const QRectF textBox = boxes[i].adjusted(legendSwatchWidth, 0, 0, 0);
        drawLine(painter, textBox, entries[i].text, theme.text);
        drawLine(painter, textBox, entries[i].value, theme.mutedText, Qt::AlignRight);
    }
}

void paintNotice(QPainter& painter, const QRectF& area, const QString& text, const Theme& theme)
{
    const qreal margin = std::max(12.0, (area.width() - 520) / 2);
    painter.setFont(pictureFont(13));
    painter.setPen(theme.mutedText);
    painter.drawText(area.adjusted(margin, 0, -margin, 0), Qt::AlignCenter | Qt::TextWordWrap | Qt::TextDontClip, text);
}

} // namespace traceloom
