#pragma once

#include "core/base/format.h"

#include <QStringList>

#include <filesystem>
#include <vector>

// Qt reads labels and tooltips as HTML when they look like it, and kernel names do.
// Text from a trace reaches them only through these.
namespace traceloom {

inline QString toQt(std::string_view text)
{
    return QString::fromUtf8(text.data(), qsizetype(text.size()));
}

template <class Texts>
QStringList toQtList(const Texts& texts)
{
    QStringList list;
    for (const auto& text : texts)
        list << toQt(text);
    return list;
}

inline QString durationText(double nanos)
{
    return toQt(formatDuration(nanos));
}

QString printableText(std::string_view text);
QString htmlText(std::string_view text, qsizetype longest = 100'000);
// For buttons and menus, where & marks a shortcut.
QString buttonText(const QString& text);

std::vector<std::filesystem::path> toPaths(const QStringList& paths);

} // namespace traceloom
