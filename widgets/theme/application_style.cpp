#include "core/base/system.h"
#include "widgets/theme/theme.h"

#include <QApplication>
#include <QFile>
#include <QFontDatabase>
#include <QPalette>
#include <QStyleHints>

// The macro declares a function, which must not land in a namespace.
static void registerResources()
{
    Q_INIT_RESOURCE(resources);
}

namespace traceloom {
namespace {

const Theme* activeTheme = &Theme::light();
ThemeChoice activeChoice = ThemeChoice::System;

bool systemPrefersDark()
{
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
    if (const Qt::ColorScheme scheme = QGuiApplication::styleHints()->colorScheme(); scheme != Qt::ColorScheme::Unknown)
        return scheme == Qt::ColorScheme::Dark;
#endif
    // The desktop's palette, as it was before ours replaced it.
    static const bool startedDark = QGuiApplication::palette().color(QPalette::Window).lightness() < 128;
    return startedDark;
}

QPalette paletteOf(const Theme& theme)
{
    QPalette palette(theme.text, theme.chrome, theme.hover, theme.border, theme.border, theme.text, theme.text,
                     theme.surface, theme.surface);
    palette.setColor(QPalette::AlternateBase, theme.chrome);
    palette.setColor(QPalette::ButtonText, theme.text);
    palette.setColor(QPalette::Highlight, theme.accent);
    palette.setColor(QPalette::HighlightedText, theme.onAccent);
    palette.setColor(QPalette::Link, theme.accent);
    palette.setColor(QPalette::PlaceholderText, theme.faintText);
    for (const QPalette::ColorRole role : {QPalette::Text, QPalette::WindowText, QPalette::ButtonText})
        palette.setColor(QPalette::Disabled, role, theme.faintText);
    return palette;
}

void prepareApplication()
{
    registerResources();
    systemPrefersDark();
    QApplication::setStyle("Fusion");
    // A bare Linux falls back on DejaVu Sans, which is too wide for a dense window.
    if (!hasDesktopFont() && QFontDatabase::hasFamily("Inter")) {
        QFont font("Inter");
        font.setPointSizeF(std::max(QApplication::font().pointSizeF(), 9.0));
        font.setHintingPreference(QFont::PreferVerticalHinting);
        // Shaping would turn the x of a kernel's "128x64" into a times sign.
        font.setStyleStrategy(QFont::StyleStrategy(QFont::NoSubpixelAntialias | QFont::PreferNoShaping));
        QApplication::setFont(font);
    }
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
    QObject::connect(QGuiApplication::styleHints(), &QStyleHints::colorSchemeChanged, qApp,
                     [] { applyTheme(activeChoice); });
#endif
}

} // namespace

void applyTheme(ThemeChoice choice)
{
    static bool isPrepared = false;
    if (!std::exchange(isPrepared, true))
        prepareApplication();
    activeChoice = choice;
    const bool isDark = choice == ThemeChoice::Dark || (choice == ThemeChoice::System && systemPrefersDark());
    activeTheme = isDark ? &Theme::dark() : &Theme::light();
    QApplication::setPalette(paletteOf(*activeTheme));
    qApp->setStyleSheet(styleSheetOf(":/style.qss", *activeTheme));
}

const Theme& currentTheme()
{
    return *activeTheme;
}

QFont pictureFont(int pixels, QFont::Weight weight)
{
    QFont font = QApplication::font();
    font.setPixelSize(pixels);
    font.setWeight(weight);
    font.setKerning(false); // so that a label's width is the sum of its characters'
    return font;
}

QString styleSheetOf(const QString& resource, const Theme& theme)
{
    QFile file(resource);
    QString sheet = file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    const std::pair<const char*, QColor> colors[] = {
        {"@surface", theme.surface},
        {"@chrome", theme.chrome},
        {"@hover", theme.hover},
        {"@border", theme.border},
        {"@grid", theme.grid},
        {"@text", theme.text},
        {"@mutedText", theme.mutedText},
        {"@faintText", theme.faintText},
        {"@accentFill", theme.accentFill},
        {"@accent", theme.accent},
        {"@onAccent", theme.onAccent},
        {"@warning", theme.warning},
        {"@onSlice", theme.onSlice},
        {"@slower", theme.rgb(Swatch::Slower)},
        {"@scrollHandle", mixColors(theme.border.rgb(), theme.faintText.rgb(), 90)}};
    for (const auto& [name, color] : colors)
        sheet.replace(name, color.name());
    return sheet;
}

} // namespace traceloom
