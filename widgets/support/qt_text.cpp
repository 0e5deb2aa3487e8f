#include "widgets/support/qt_text.h"

#include "core/base/text.h"
#include "core/model/names/labels.h"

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
    if (const QString whole = isPythonFrameName(text) ? printableText(text) : QString(); whole.size() > longest)
        return (u'…' + whole.right(longest)).toHtmlEscaped();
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
