#include "widgets/timeline/key_motion.h"

#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QKeyEvent>

namespace traceloom {
namespace {

constexpr double doublingsPerSecond = 4.5;
constexpr double widthsPerSecond = 1.2;
constexpr double tapSeconds = 0.1;

std::optional<KeyMotion::Motion> motionOf(int key)
{
    switch (key) {
    case Qt::Key_W: return KeyMotion::ZoomIn;
    case Qt::Key_S: return KeyMotion::ZoomOut;
    case Qt::Key_A: return KeyMotion::PanLeft;
    case Qt::Key_D: return KeyMotion::PanRight;
    default: return std::nullopt;
    }
}

bool takesLetters(const QWidget& widget)
{
    // A combo box or a spin box gets the keys of the field within it.
    return widget.inherits("QLineEdit") || widget.inherits("QPlainTextEdit") || widget.inherits("QMenuBar") ||
           widget.inherits("QAbstractSpinBox") || widget.property("editable").toBool();
}

} // namespace

KeyMotion::KeyMotion(TimelineModel& model, TimelineView& view) : QObject(&view), m_model(model), m_view(view)
{
    m_timer.setTimerType(Qt::PreciseTimer);
    m_timer.setInterval(8);
    m_timer.callOnTimeout(this, &KeyMotion::advance);
    qApp->installEventFilter(this);
}

void KeyMotion::nudge(Motion motion)
{
    m_keys[motion].owedSeconds += tapSeconds;
    if (!m_timer.isActive()) {
        m_clock.start();
        m_timer.start();
    }
}

bool KeyMotion::eventFilter(QObject* watched, QEvent* event)
{
    // The release of a key never comes if the focus goes to another window.
    if (event->type() == QEvent::WindowDeactivate) {
        for (Key& key : m_keys)
            key.isHeld = false;
    }
    if (event->type() != QEvent::KeyPress && event->type() != QEvent::KeyRelease)
        return false;
    const auto* keyEvent = static_cast<QKeyEvent*>(event);
    const std::optional<Motion> motion = motionOf(keyEvent->key());
    const auto* widget = qobject_cast<QWidget*>(watched);
    if (!motion || widget == nullptr)
        return false;
    if (event->type() == QEvent::KeyRelease) {
        m_keys[*motion].isHeld = m_keys[*motion].isHeld && keyEvent->isAutoRepeat();
        return false;
    }
    const bool isOurs = widget->window() == m_view.window() || widget->window()->inherits("QDockWidget");
    if (!isOurs || takesLetters(*widget) || !m_view.isVisible() || (keyEvent->modifiers() & ~Qt::ShiftModifier) != 0)
        return false;
    if (!std::exchange(m_keys[*motion].isHeld, true))
        nudge(*motion);
    return true;
}

void KeyMotion::advance()
{
    const double elapsed = std::min(double(m_clock.nsecsElapsed()) / 1e9, 0.05);
    m_clock.start();
    std::array<double, 4> seconds{};
    for (std::size_t i = 0; i < m_keys.size(); ++i) {
        seconds[i] = m_keys[i].isHeld ? elapsed : std::min(elapsed, m_keys[i].owedSeconds);
        m_keys[i].owedSeconds = std::max(m_keys[i].owedSeconds - elapsed, 0.0);
    }
    if (seconds[ZoomIn] != seconds[ZoomOut])
        m_model.zoom(std::exp2(doublingsPerSecond * (seconds[ZoomIn] - seconds[ZoomOut])), m_view.anchorShare());
    if (seconds[PanRight] != seconds[PanLeft])
        m_model.pan(widthsPerSecond * (seconds[PanRight] - seconds[PanLeft]));
    if (std::none_of(m_keys.begin(), m_keys.end(), [](const Key& key) { return key.isHeld || key.owedSeconds > 0; }))
        m_timer.stop();
}

} // namespace traceloom
