#include "widgets/figures/figure.h"

#include "widgets/support/qt_text.h"

#include <QBuffer>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QSvgGenerator>

namespace traceloom {
namespace {

constexpr std::array figureEndings{"svg", "png", "pdf"};
constexpr int figureMargin = 20;
constexpr int captionHeight = 62;
constexpr int tallestAutomaticBody = 6000;

QString headingOf(const Figure& figure)
{
    return figure.title + (figure.title.isEmpty() || figure.caveat.isEmpty() ? "" : ", ") + figure.caveat;
}

int captionBottom(const Figure& figure)
{
    return !figure.title.isEmpty() ? captionHeight : figure.caveat.isEmpty() ? 4 : 40;
}

std::vector<QRectF> figureLegend(const Figure& figure, int width)
{
    return layOutLegend(figure.legend, QRectF(figureMargin, captionBottom(figure), width - 2 * figureMargin, 0));
}

int bodyTop(const Figure& figure, const std::vector<QRectF>& legend)
{
    if (legend.empty())
        return captionBottom(figure) + (figure.title.isEmpty() ? 0 : 8);
    return qCeil(legend.back().bottom()) + 8;
}

// In the units of layout.
int heightNeededBy(const Figure& figure, int width)
{
    const int body = std::min(figure.bodyHeight(width - 2 * figureMargin), tallestAutomaticBody);
    return bodyTop(figure, figureLegend(figure, width)) + body + figureMargin;
}

// Returns the room that is left for the body, if there is any.
QRect paintCaption(QPainter& painter, const Figure& figure, QSize size, const Theme& theme)
{
    const int width = size.width() - 2 * figureMargin;
    painter.fillRect(QRect({}, size + QSize(1, 1)), theme.surface);
    painter.setFont(pictureFont(17, QFont::DemiBold));
    drawLine(painter, QRectF(figureMargin, 14, width, 24), headingOf(figure), theme.text);
    painter.setFont(pictureFont());
    if (!figure.title.isEmpty())
        drawLine(painter, QRectF(figureMargin, 38, width, 20), figure.subtitle, theme.mutedText);
    const std::vector<QRectF> legend = figureLegend(figure, size.width());
    paintLegend(painter, figure.legend, legend, theme);
    const QRect body(figureMargin, bodyTop(figure, legend), width,
                     size.height() - bodyTop(figure, legend) - figureMargin);
    return body.width() > 40 && body.height() > 20 ? body : QRect();
}

// Qt opens a group for every change of pen or brush, and names a font that the reader may not have.
QByteArray tidySvg(const QByteArray& written, QSize size)
{
    QString svg = QString::fromUtf8(written);
    svg.remove(QRegularExpression(R"(<g [^>]*>\s*</g>\s*)"));
    svg.remove(QRegularExpression(R"(\sfont-\w+="[^"]*"(?=[^<>]*>\s*<(?:rect|path|poly)))"));
    svg.replace(QRegularExpression(R"re((<text [^>]*font-family="[^"]*)")re"), R"(\1, Helvetica, Arial, sans-serif")");
    svg.replace(QRegularExpression(R"(<svg width="[^"]*" height="[^"]*")"),
                QString(R"(<svg width="%1" height="%2")").arg(size.width()).arg(size.height()));
    // Some fonts would turn the x of a kernel's "128x64" into a times sign.
    svg.replace("<defs>",
                "<defs><style>text { font-feature-settings: \"calt\" 0; font-variant-ligatures: none; }</style>");
    return svg.toUtf8();
}

} // namespace

QString subtitleFor(const Inputs& inputs)
{
    QString text = printableText(inputs.job->title);
    if (inputs.job->isSimulated() && !text.contains("simulated"))
        text += QObject::tr(" (simulated)");
    if (inputs.job->comparison)
        text += QObject::tr(" against ") + printableText(inputs.job->comparison->run->title);
    if (!inputs.job->ranks.empty())
        text += " · " + toQt(describe(inputs.scope, *inputs.job));
    if (inputs.highlight)
        text += QObject::tr(" · highlighted: ") + printableText(inputs.highlight->label);
    if (inputs.highlight && inputs.highlight->unsearchedRanks > 0)
        text += QObject::tr(" (%1 not searched)").arg(toQt(counted(inputs.highlight->unsearchedRanks, "rank")));
    return text;
}

Figure withCoverage(Figure figure, const Coverage& coverage)
{
    if (!coverage.isWhole())
        figure.caveat = QObject::tr("without %1").arg(toQt(counted(std::int64_t(coverage.leftOutCount()), "rank")));
    return figure;
}

qreal suitableScale(QSize size)
{
    const qreal toFitSmall = std::min(size.width() / 640.0, size.height() / 300.0);
    const qreal toFillLarge = std::floor(std::min(size.width() / 1400.0, size.height() / 600.0));
    return toFitSmall < 1 ? std::max(toFitSmall, 0.05) : std::max(toFillLarge, 1.0);
}

FigureFormat enlargedToFill(const Figure& figure, FigureFormat format)
{
    // Quarters keep the lines of a bitmap even.
    const qreal step = std::max(std::floor(format.scale), 1.0) / 4;
    const auto fitsAt = [&](qreal scale) {
        const QSize size = format.size / scale;
        return size.width() >= figure.narrowestWidth && heightNeededBy(figure, size.width()) <= size.height();
    };
    while (fitsAt(format.scale + step))
        format.scale += step;
    return format;
}

std::optional<FigureFile> figureFileOf(const QString& path)
{
    const auto found = std::ranges::find_if(
        figureEndings, [&](const char* ending) { return path.endsWith(QString(".") + ending, Qt::CaseInsensitive); });
    return found != figureEndings.end() ? std::optional(FigureFile(found - figureEndings.begin())) : std::nullopt;
}

QSize sizeOf(const Figure& figure, const FigureFormat& format)
{
    if (format.size.height() > 0)
        return format.size;
    const int height = heightNeededBy(figure, qRound(format.size.width() / format.scale));
    return {format.size.width(), std::min(qCeil(height * format.scale), largestFigureSide)};
}

QImage renderImage(const Figure& figure, const FigureFormat& format)
{
    QImage image(sizeOf(figure, format), QImage::Format_RGB32);
    if (image.isNull())
        return image;
    // A painter ignores a device pixel ratio below 1.
    image.setDevicePixelRatio(std::max(format.scale, 1.0));
    QPainter painter(&image);
    if (format.scale < 1) {
        painter.scale(format.scale, format.scale);
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
    }
    if (const QRect body = paintCaption(painter, figure, image.size() / format.scale, *format.theme); !body.isNull())
        figure.paintBody(painter, body, *format.theme);
    return image;
}

QByteArray renderSvg(const Figure& figure, const FigureFormat& format)
{
    Figure measured = figure;
    measured.bodyHeight = figure.svgBody ? figure.svgBodyHeight : figure.bodyHeight;
    const QSize size = sizeOf(measured, format);
    QBuffer buffer;
    QSvgGenerator generator;
    generator.setOutputDevice(&buffer);
    generator.setSize(size);
    generator.setViewBox(QRect({}, size / format.scale));
    generator.setTitle(headingOf(figure));
    generator.setDescription("Drawn by Traceloom");
    QPainter painter(&generator);
    const QRect body = paintCaption(painter, figure, size / format.scale, *format.theme);
    if (!body.isNull() && !figure.svgBody)
        figure.paintBody(painter, body, *format.theme);
    painter.end();
    QByteArray svg = tidySvg(buffer.data(), size);
    if (!body.isNull() && figure.svgBody)
        svg.insert(svg.lastIndexOf("</svg>"), figure.svgBody(body, *format.theme).toUtf8());
    return svg;
}

QByteArray renderPdf(const Figure& figure, const FigureFormat& format)
{
    constexpr int pixelsPerInch = 96;
    const QSize size = sizeOf(figure, format);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter writer(&buffer);
    writer.setTitle(headingOf(figure));
    writer.setCreator("Traceloom");
    writer.setResolution(pixelsPerInch);
    writer.setPageSize(QPageSize(QSizeF(size) / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    painter.scale(format.scale, format.scale);
    if (const QRect body = paintCaption(painter, figure, size / format.scale, *format.theme); !body.isNull())
        figure.paintBody(painter, body, *format.theme);
    painter.end();
    return buffer.data();
}

QByteArray encodePng(const QImage& image)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (!image.save(&buffer, "PNG"))
        throw std::bad_alloc();
    return buffer.data();
}

} // namespace traceloom
