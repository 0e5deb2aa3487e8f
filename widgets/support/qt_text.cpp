#include "widgets/support/qt_text.h"

#include "core/base/text.h"

namespace traceloom {
namespace {

QString cutAt(const QString& text, qsizetype longest)
{
    return text.size() > longest ? text.left(longest) + u'…' : text;
}

} // namespace

QString printableText(std::string_view text)
{
    return toQt(printable(text));
}

QString htmlText(std::string_view text, qsizetype longest)
{
    return cutAt(printableText(text.substr(0, std::size_t(longest) * 4 + 4)), longest).toHtmlEscaped();
}

QString buttonText(const QString& text)
{
    return QString(text).replace('&', "&&");
}

std::vector<std::filesystem::path> toPaths(const QStringList& paths)
{
    std::vector<std::filesystem::path> converted;
    for (const QString& path : paths)
        converted.push_back(pathFromText(path.toStdString()));
    return converted;
}

} // namespace traceloom
