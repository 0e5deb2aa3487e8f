#include "widgets/theme/theme.h"

#include <QCoreApplication>

namespace traceloom {
namespace {

// The same on every run and system, unlike qHash.
std::uint32_t stableHash(std::string_view name)
{
    std::uint32_t hash = 2166136261U;
    for (const char c : name)
        hash = (hash ^ static_cast<unsigned char>(c)) * 16777619U;
    return hash ^ (hash >> 15);
}

} // namespace

QString swatchName(Swatch swatch)
{
    return QCoreApplication::translate("Swatch", titleOf(swatch).data());
}

QRgb Theme::shadeFor(Swatch swatch, std::string_view name) const
{
    if (swatch < Swatch::Operator || swatch > Swatch::OtherHost)
        return rgb(swatch);
    return mixColors(rgb(swatch), 0xFFFFFFFF, stableHash(name) % 4 * (isDark ? 14 : 22));
}

QRgb Theme::colorForName(std::string_view name) const
{
    const std::uint32_t hash = stableHash(name);
    return QColor::fromHsl(int(hash % 360), isDark ? 105 : 140, (isDark ? 168 : 180) + int(hash / 360 % 3) * 9).rgb();
}

QRgb Theme::dimmed(QRgb color) const
{
    const int grey = qGray(color);
    return mixColors(surface.rgb(), mixColors(color, qRgb(grey, grey, grey), 110), isDark ? 62 : 72);
}

// Blue, orange and green follow Okabe and Ito's palette for colour-blind readers, lightened to carry labels.
// Time in which computation hides other work is computation too, and so a darker blue.
const Theme& Theme::light()
{
    static const Theme theme{.surface = 0xFFFFFF,
                             .chrome = 0xF5F6F8,
                             .hover = 0xE8EBF0,
                             .border = 0xD8DCE3,
                             .grid = 0xECEEF2,
                             .text = 0x1C2430,
                             .mutedText = 0x5B6675,
                             .faintText = 0x98A1AE,
                             .accent = 0x2563D9,
                             .accentFill = 0xDDE8FC,
                             .onAccent = 0xFFFFFF,
                             .warning = 0xB4480B,
                             .onSlice = 0x141A24,
                             .swatches = {0xFF6AAEF0, 0xFFF2A238, 0xFF3FBF9A, 0xFFB3AFC4, 0xFF2F74CC, 0xFFA3DDE0,
                                          0xFFB9BE5A, 0xFF2B4F9E, 0xFFDDE1E7, 0xFFBBADEB, 0xFFE8AECB, 0xFFB9C7B0,
                                          0xFFDCC9A3, 0xFFC0C6CF, 0xFF7A63C4, 0xFF8FCDBB, 0xFFF0D9C2, 0xFFEC7F6B,
                                          0xFF12C6BE, 0xFFF6C6BB, 0xFFADE9E5, 0xFF86CBE6, 0xFF9585E6, 0xFFDB6A55,
                                          0xFFE08AB8, 0xFF4AAFC4, 0xFFC9B53F, 0xFF5C8FF0, 0xFFA5D8F3, 0xFFE377B0,
                                          0xFFA58AE8, 0xFFEBDC55, 0xFFA6DA8E, 0xFF9C8F7A, 0xFFF7BFB0, 0xFF93A33A},
                             .isDark = false};
    return theme;
}

const Theme& Theme::dark()
{
    static const Theme theme{.surface = 0x171B22,
                             .chrome = 0x1F242D,
                             .hover = 0x2C333F,
                             .border = 0x353D4A,
                             .grid = 0x262C36,
                             .text = 0xE4E8EE,
                             .mutedText = 0x9EA8B7,
                             .faintText = 0x6B7584,
                             .accent = 0x7DB0FF,
                             .accentFill = 0x263B5E,
                             .onAccent = 0x10151D,
                             .warning = 0xF5B063,
                             .onSlice = 0x0E1218,
                             .swatches = {0xFF5FA3E6, 0xFFE89A32, 0xFF38B590, 0xFF9E9AB0, 0xFF2F6CBD, 0xFF93CED1,
                                          0xFFABB051, 0xFF4458B0, 0xFF39414E, 0xFFA797DB, 0xFFD399B6, 0xFFA0AF97,
                                          0xFFC6B38D, 0xFF9FA6B1, 0xFFB6A4F5, 0xFF3F8572, 0xFFB59C82, 0xFFE47C69,
                                          0xFF1FBDB6, 0xFFE9BBB0, 0xFFA5DEDA, 0xFF7CC0DB, 0xFF8E7EDD, 0xFFD46550,
                                          0xFFD682AF, 0xFF45A7BB, 0xFFC0AD3C, 0xFF5889E8, 0xFF9ACDE8, 0xFFDA70A8,
                                          0xFF9D83DE, 0xFFDFD04F, 0xFFA0D18A, 0xFF9A8E7B, 0xFFEAB3A5, 0xFF8D9C38},
                             .isDark = true};
    return theme;
}

} // namespace traceloom
