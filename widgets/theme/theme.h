#pragma once

#include "core/analysis/engine/swatch.h"
#include "core/model/slice_type.h"

#include <QColor>
#include <QFont>

#include <array>

namespace traceloom {

QString swatchName(Swatch swatch);

struct Theme {
    QColor surface, chrome, hover, border, grid;
    QColor text, mutedText, faintText;
    QColor accent, accentFill, onAccent, warning;
    QColor onSlice; // slice colours are light in both themes, so that one label colour suits all
    std::array<QRgb, std::size_t(Swatch::Sampling) + 1> swatches;
    bool isDark;

    QRgb rgb(Swatch swatch) const { return swatches[std::size_t(swatch)]; }
    // A shade of the swatch for host slices, so that neighbours differ; work keeps its class's colour.
    QRgb shadeFor(Swatch swatch, std::string_view name) const;
    QRgb colorForName(std::string_view name) const;
    // What is left of a colour outside the highlight.
    QRgb dimmed(QRgb color) const;

    static const Theme& light();
    static const Theme& dark();
};

// `share` runs from 0, all of `from`, to 256, all of `to`.
constexpr QRgb mixColors(QRgb from, QRgb to, unsigned share)
{
    const unsigned redAndBlue = ((from & 0xFF00FFU) * (256 - share) + (to & 0xFF00FFU) * share) >> 8;
    const unsigned green = ((from & 0xFF00U) * (256 - share) + (to & 0xFF00U) * share) >> 8;
    return 0xFF000000U | (redAndBlue & 0xFF00FFU) | (green & 0xFF00U);
}

inline QColor withAlpha(QColor color, int alpha)
{
    color.setAlpha(alpha);
    return color;
}

enum class ThemeChoice : std::uint8_t { System, Light, Dark };

// Styles the whole application. Widgets hear of it through QEvent::PaletteChange or QEvent::StyleChange.
void applyTheme(ThemeChoice choice);
const Theme& currentTheme();

// A style sheet of the resources, with its words such as "@text" replaced.
QString styleSheetOf(const QString& resource, const Theme& theme);

// Pictures size their text in pixels, so that screen, PNG and SVG agree.
QFont pictureFont(int pixels = 12, QFont::Weight weight = QFont::Normal);

} // namespace traceloom
