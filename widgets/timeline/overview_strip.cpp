#include "widgets/timeline/overview_strip.h"

#include "widgets/support/qt_text.h"
#include "widgets/theme/picture_text.h"
#include "widgets/timeline/painting/timeline_overlay.h"
#include "widgets/timeline/timeline_geometry.h"

#include <QMouseEvent>

#include <numeric>

namespace traceloom {
namespace {

constexpr qreal matchBandHeight = 5;

} // namespace

OverviewStrip::OverviewStrip(TimelineModel& model) : PictureView(tr("Overview")), m_model(model)
{
    setFixedHeight(usualHeight);
    setFocusPolicy(Qt::NoFocus);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn); // empty, but it lines the strip up with the timeline
    const auto repaintOverlay = [this] { viewport()->update(); };
    connect(&model.selection(), &Selection::inputsChanged, this, &OverviewStrip::recompute);
    connect(&model.selection(), &Selection::scopeChanged, this, repaintOverlay);
    connect(&model, &TimelineModel::viewportChanged, this, repaintOverlay);
    connect(&model, &TimelineModel::marksChanged, this, repaintOverlay);
    recompute();
}

void OverviewStrip::recompute()
{
    const Inputs& inputs = m_model.selection().inputs();
    if (std::tie(inputs.job, inputs.scope.ranks, inputs.highlight) ==
        std::tie(m_inputs.job, m_inputs.scope.ranks, m_inputs.highlight))
        return;
    m_inputs = inputs;
    m_job.start(
        [inputs](const Execution& execution) {
            return activityOf(*inputs.job, inputs.scope, inputs.highlight.get(), execution);
        },
        [this](Activity activity) {
            m_activity = std::move(activity);
            invalidatePicture();
        });
}

QRectF OverviewStrip::plot() const
{
    const int left = TimelineGeometry::gutterWidthFor(viewport()->width());
    return {qreal(left), 0, qreal(std::max(viewport()->width() - left, 1)), height() - 1.0};
}

qreal OverviewStrip::xOf(Nanos time) const
{
    return plot().left() + wholeViewport(m_model.selection().job()->drawnExtent()).shareOf(time) * plot().width();
}

Nanos OverviewStrip::timeAt(qreal x) const
{
    return wholeViewport(m_model.selection().job()->drawnExtent())
        .timeAt(std::clamp((x - plot().left()) / plot().width(), 0.0, 1.0));
}

QRectF OverviewStrip::frameOfViewport() const
{
    const TimeRange shown = m_model.viewport().range();
    const qreal left = std::round(xOf(shown.start));
    return {left, 0, std::max(std::round(xOf(shown.end)) - left, 2.0), plot().height()};
}

void OverviewStrip::paintPicture(QImage& image, const Theme& theme)
{
    QPainter painter(&image);
    const Job& job = *m_model.selection().job();
    painter.fillRect(0, height() - 1, viewport()->width(), 1, theme.border);
    painter.fillRect(QRectF(plot().left() - 1, 0, 1, height()), theme.border);
    if (!job.hasTimeAxis())
        return;
    painter.setFont(pictureFont(11));
    drawLine(painter, QRectF(10, 0, plot().left() - 18, height()),
             tr("%1 recorded").arg(durationText(double(job.extent.length()))), theme.mutedText);

    const int left = qRound(xOf(job.drawnExtent().start));
    const int width = std::max(qRound(xOf(job.drawnExtent().end)) - left, 1);
    const qreal middle = std::round((plot().height() + matchBandHeight) / 2);
    const qreal reach = plot().height() - middle - 2;
    for (int x = 0; x < width; ++x) {
        const std::size_t first = Activity::bucketCount * std::size_t(x) / std::size_t(width);
        const std::size_t count =
            std::max<std::size_t>(Activity::bucketCount * std::size_t(x + 1) / std::size_t(width) - first, 1);
        const auto heightOf = [&](const std::vector<float>& busy) {
            const auto part = std::span(busy).subspan(first, count);
            return std::accumulate(part.begin(), part.end(), 0.0) / double(count) * reach;
        };
        // The last pixel of a column is as strong as it is filled.
        const auto paintColumn = [&](qreal height, qreal direction, const QColor& color) {
            const qreal whole = std::floor(height);
            painter.fillRect(QRectF(left + x, middle, 1, direction * whole).normalized(), color);
            painter.fillRect(
                QRectF(left + x, middle + direction * whole, 1, direction).normalized(),
                withAlpha(color, height > 0 ? std::max(int(255 * (height - whole)), whole == 0 ? 90 : 0) : 0));
        };
        paintColumn(heightOf(m_activity.busy[0]), -1, theme.rgb(Swatch::Computation));
        paintColumn(heightOf(m_activity.busy[1]), 1, theme.rgb(Swatch::Communication));
        if (std::ranges::count(std::span(m_activity.hasMatch).subspan(first, count), 1) > 0)
            painter.fillRect(QRectF(left + x, 1, 2, matchBandHeight - 1), theme.text);
    }
}

void OverviewStrip::paintOverlay(QPainter& painter, const Theme& theme)
{
    const Selection& selection = m_model.selection();
    const auto underline = [&](TimeRange range, const QColor& color) {
        const QRectF box(QPointF(xOf(range.start), plot().bottom() - 3), QPointF(xOf(range.end) + 2, plot().bottom()));
        painter.fillRect(box.intersected(plot()), color);
    };
    if (m_model.state().viewport) {
        const QColor veil = withAlpha(theme.chrome, 165);
        const QRectF frame = frameOfViewport().intersected(plot());
        painter.fillRect(QRectF(plot().topLeft(), frame.bottomLeft()), veil);
        painter.fillRect(QRectF(frame.topRight(), plot().bottomRight()), veil);
        outlineBox(painter, frame.adjusted(0, 1, 0, -1), theme.accent);
    }
    if (const auto scope = veiledOutside(selection.scope(), *selection.job()))
        underline(*scope, theme.accent);
    for (const Mark& mark : m_model.state().marks)
        underline(mark.range, theme.warning);
}

OverviewStrip::Grip OverviewStrip::gripAt(qreal x) const
{
    constexpr qreal reach = 4;
    const QRectF frame = frameOfViewport();
    if (!m_model.state().viewport || x < frame.left() - reach || x > frame.right() + reach)
        return Grip::None;
    if (frame.width() < 4 * reach)
        return Grip::Body;
    return x < frame.left() + reach ? Grip::LeftEdge : x > frame.right() - reach ? Grip::RightEdge : Grip::Body;
}

QString OverviewStrip::hoverAt(std::optional<QPointF> position)
{
    const Grip grip = position ? gripAt(position->x()) : Grip::None;
    viewport()->setCursor(grip == Grip::None   ? Qt::CrossCursor
                          : grip == Grip::Body ? Qt::OpenHandCursor
                                               : Qt::SizeHorCursor);
    return {};
}

void OverviewStrip::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::LeftButton && event->position().x() >= plot().left())
        m_drag = Drag{event->position().x(), gripAt(event->position().x()), m_model.viewport()};
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event)
{
    const qreal x = event->position().x();
    if (!m_drag) {
        PictureView::mouseMoveEvent(event);
        return;
    }
    m_drag->hasMoved = m_drag->hasMoved || std::abs(x - m_drag->fromX) >= 3;
    if (!m_drag->hasMoved)
        return;
    const Viewport& before = m_drag->viewport;
    if (m_drag->grip == Grip::Body) {
        m_model.setViewport(before.panned(double(timeAt(x) - timeAt(m_drag->fromX)) / before.span));
        return;
    }
    const Nanos fixed = m_drag->grip == Grip::LeftEdge    ? before.range().end
                        : m_drag->grip == Grip::RightEdge ? before.start
                                                          : timeAt(m_drag->fromX);
    m_model.setViewport(Viewport::showing({std::min(fixed, timeAt(x)), std::max(fixed, timeAt(x))}));
}

void OverviewStrip::mouseReleaseEvent(QMouseEvent* event)
{
    const std::optional<Drag> drag = std::exchange(m_drag, std::nullopt);
    if (drag && !drag->hasMoved)
        m_model.setViewport(drag->viewport.panned(drag->viewport.shareOf(timeAt(event->position().x())) - 0.5));
}

void OverviewStrip::mouseDoubleClickEvent(QMouseEvent*)
{
    m_model.setViewport(std::nullopt);
}

} // namespace traceloom
