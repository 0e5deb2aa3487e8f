#include "app/help/manual_page.h"

#include "app/settings/data_folder.h"
#include "widgets/theme/theme.h"

#include <QAbstractTextDocumentLayout>
#include <QDesktopServices>
#include <QDir>
#include <QFile>
#include <QFileInfo>
#include <QImageReader>
#include <QRegularExpression>
#include <QScrollBar>
#include <QTextBlock>
#include <QTextTable>

namespace traceloom {
namespace {

constexpr int manualMargin = 22;

QString besidePage(const QString& page, const QString& link)
{
    return QDir::cleanPath(QFileInfo(page).path() + '/' + link);
}

// As code hosts make them.
QString anchorOf(const QString& heading)
{
    return heading.toLower().remove(QRegularExpression(R"([^\w\- ])")).replace(' ', '-');
}

void styleTable(QTextTable& table, const Theme& theme)
{
    QTextTableFormat format = table.format();
    format.setBorder(0);
    format.setBorderCollapse(true);
    format.setCellPadding(5);
    format.setTopMargin(6);
    format.setBottomMargin(8);
    table.setFormat(format);
    for (int i = 0; i < table.rows() * table.columns(); ++i) {
        QTextTableCell cell = table.cellAt(i / table.columns(), i % table.columns());
        QTextTableCellFormat own = cell.format().toTableCellFormat();
        own.setBottomBorder(1);
        own.setBottomBorderStyle(QTextFrameFormat::BorderStyle_Solid);
        own.setBottomBorderBrush(theme.border);
        cell.setFormat(own);
    }
}

// change(format) for each stretch of text with one format. It says whether it changed it.
template <class Change>
void changeFormats(QTextDocument& document, Change change)
{
    std::vector<std::tuple<int, int, QTextCharFormat>> changes;
    for (QTextBlock block = document.begin(); block.isValid(); block = block.next()) {
        for (auto part = block.begin(); !part.atEnd(); ++part) {
            if (QTextCharFormat format = part.fragment().charFormat(); change(format))
                changes.emplace_back(part.fragment().position(), part.fragment().length(), format);
        }
    }
    QTextCursor cursor(&document);
    cursor.beginEditBlock();
    for (const auto& [position, length, format] : changes) {
        cursor.setPosition(position);
        cursor.setPosition(position + length, QTextCursor::KeepAnchor);
        cursor.setCharFormat(format);
    }
    cursor.endEditBlock();
}

} // namespace

ManualPage::ManualPage(const QString& page)
{
    setAccessibleName(tr("Page of the manual"));
    setOpenLinks(false);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    connect(this, &QTextBrowser::anchorClicked, this, &ManualPage::follow);
    showPage(page);
}

bool ManualPage::showPage(const QString& address)
{
    m_history << address;
    m_page = address.section('#', 0, 0);
    QFile file(dataFilePath("manual/" + m_page));
    const bool isThere = file.open(QIODevice::ReadOnly);
    const QString text =
        isThere ? QString::fromUtf8(file.readAll()) : tr("%1 is missing from this installation.").arg(file.fileName());
    document()->clear();
    if (isThere && m_page.endsWith(".md"))
        document()->setMarkdown(text, {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    else
        document()->setPlainText(text);
    document()->setDocumentMargin(manualMargin);
    styleBlocks();
    fitPictures();
    moveCursor(QTextCursor::Start);
    verticalScrollBar()->setValue(0);
    emit pageChanged(m_page, m_history.size() > 1);
    return isThere && (!address.contains('#') || scrollToHeading(address.section('#', 1)));
}

void ManualPage::goBack()
{
    if (m_history.size() < 2)
        return;
    m_history.removeLast();
    showPage(m_history.takeLast());
}

void ManualPage::follow(const QUrl& link)
{
    if (!link.isRelative())
        QDesktopServices::openUrl(link);
    else
        showPage((link.path().isEmpty() ? m_page : besidePage(m_page, link.path())) +
                 (link.hasFragment() ? '#' + link.fragment() : ""));
}

void ManualPage::styleBlocks()
{
    const Theme& theme = currentTheme();
    QTextCursor batch(document());
    batch.beginEditBlock();
    for (QTextBlock block = document()->begin(); block.isValid() && m_page.endsWith(".md"); block = block.next()) {
        QTextBlockFormat format = block.blockFormat();
        if (format.headingLevel() > 0) {
            format.setTopMargin(18);
            format.setBottomMargin(6);
        } else if (format.hasProperty(QTextFormat::BlockCodeLanguage) ||
                   format.hasProperty(QTextFormat::BlockCodeFence)) {
            format.setBackground(theme.chrome);
            format.setNonBreakableLines(false);
        }
        QTextCursor(block).setBlockFormat(format);
    }
    for (QTextFrame* frame : document()->rootFrame()->childFrames()) {
        if (auto* table = qobject_cast<QTextTable*>(frame))
            styleTable(*table, theme);
    }
    batch.endEditBlock();
    changeFormats(*document(), [&](QTextCharFormat& format) {
        if (format.isAnchor())
            format.setForeground(theme.accent);
        return format.isAnchor();
    });
}

void ManualPage::fitPictures()
{
    changeFormats(*document(), [&](QTextCharFormat& format) {
        if (!format.isImageFormat())
            return false;
        QTextImageFormat picture = format.toImageFormat();
        const QUrl name(picture.name());
        const QImage image = loadResource(QTextDocument::ImageResource, name).value<QImage>();
        document()->addResource(QTextDocument::ImageResource, name, image);
        picture.setWidth(image.deviceIndependentSize().width());
        picture.setHeight(image.deviceIndependentSize().height());
        format = picture;
        return true;
    });
}

// Scaled here, since the text's own scaling is rough.
QVariant ManualPage::loadResource(int type, const QUrl& name)
{
    if (type != QTextDocument::ImageResource)
        return {};
    QImage image(dataFilePath("manual/" + besidePage(m_page, name.path())));
    const int width = qRound(std::max(viewport()->width() - 2 * manualMargin - 2, 100) * devicePixelRatioF());
    if (image.width() > width)
        image = image.scaledToWidth(width, Qt::SmoothTransformation);
    image.setDevicePixelRatio(devicePixelRatioF());
    return image;
}

bool ManualPage::scrollToHeading(const QString& anchor)
{
    for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
        if (block.blockFormat().headingLevel() > 0 && anchorOf(block.text()) == anchor) {
            document()->size(); // lays all of it out
            verticalScrollBar()->setValue(int(document()->documentLayout()->blockBoundingRect(block).top()) - 8);
            return true;
        }
    }
    return false;
}

void ManualPage::resizeEvent(QResizeEvent* event)
{
    QTextBrowser::resizeEvent(event);
    if (event->size().width() != event->oldSize().width())
        fitPictures();
}

} // namespace traceloom
