#include "widgets/query/sql_editor.h"

#include "widgets/query/sql_words.h"
#include "widgets/theme/theme.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QRegularExpression>
#include <QScrollBar>
#include <QSyntaxHighlighter>

namespace traceloom {
namespace {

// A comment, a text in quotes, or a word.
const QRegularExpression& tokenPattern()
{
    static const QRegularExpression pattern(R"(--.*|'[^']*'?|\w+)");
    return pattern;
}

class SqlColours final : public QSyntaxHighlighter {
public:
    using QSyntaxHighlighter::QSyntaxHighlighter;

protected:
    void highlightBlock(const QString& line) override
    {
        const Theme& theme = currentTheme();
        for (const QRegularExpressionMatch& match : tokenPattern().globalMatch(line)) {
            const QString token = match.captured();
            if (const bool isKeyword = sqlKeywords().contains(token, Qt::CaseInsensitive);
                isKeyword || token.startsWith('-') || token.startsWith('\''))
                setFormat(int(match.capturedStart()), int(token.size()),
                          isKeyword               ? theme.accent
                          : token.startsWith('-') ? theme.mutedText
                                                  : theme.warning);
        }
    }
};

bool isInWord(QChar c)
{
    return c.isLetterOrNumber() || c == '_';
}

bool endsInCommentOrText(const QString& line)
{
    QString last;
    for (const QRegularExpressionMatch& match : tokenPattern().globalMatch(line))
        last = match.captured();
    return last.startsWith('-') || last.count('\'') == 1;
}

bool isEnter(const QKeyEvent& event)
{
    return event.key() == Qt::Key_Return || event.key() == Qt::Key_Enter;
}

} // namespace

SqlEditor::SqlEditor() : m_completer(new QCompleter(&m_words, this)), m_colours(new SqlColours(document()))
{
    setAccessibleName(tr("Query text"));
    setPlaceholderText(tr("Type a query in SQL, or take one of the examples. Ctrl+Enter runs it."));
    setTabChangesFocus(true);
    setFrameShape(NoFrame);
    QFont fixed = font();
    fixed.setFamilies({"DejaVu Sans Mono", "Menlo", "Consolas"});
    fixed.setStyleHint(QFont::Monospace);
    setFont(fixed);
    document()->setDocumentMargin(8);
    m_completer->setWidget(this);
    m_completer->setCaseSensitivity(Qt::CaseInsensitive);
    m_completer->popup()->setAccessibleName(tr("Completions"));
    connect(m_completer, qOverload<const QString&>(&QCompleter::activated), this,
            [this](const QString& word) { typedWord().insertText(word); });
    connect(document(), &QTextDocument::contentsChange, this, [this] { setExtraSelections({}); });
}

void SqlEditor::replaceText(const QString& text)
{
    selectAll();
    insertPlainText(text);
    moveCursor(QTextCursor::Start);
}

void SqlEditor::markFault(std::size_t byte)
{
    const QString text = toPlainText();
    const auto place = int(QString::fromUtf8(text.toUtf8().left(qsizetype(byte))).size());
    const int start = std::clamp(place, 0, std::max(int(text.size()) - 1, 0));
    int end = std::min(start + 1, int(text.size()));
    while (end < text.size() && isInWord(text[start]) && (isInWord(text[end]) || text[end] == '.'))
        ++end;
    QTextEdit::ExtraSelection fault{textCursor(), {}};
    fault.cursor.setPosition(place);
    setTextCursor(fault.cursor);
    fault.cursor.setPosition(start);
    fault.cursor.setPosition(end, QTextCursor::KeepAnchor);
    fault.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    fault.format.setUnderlineColor(currentTheme().warning);
    fault.format.setBackground(withAlpha(currentTheme().warning, 45));
    setExtraSelections({fault});
}

QTextCursor SqlEditor::typedWord() const
{
    QTextCursor word = textCursor();
    word.clearSelection();
    while (word.position() > 0 && isInWord(document()->characterAt(word.position() - 1)))
        word.movePosition(QTextCursor::PreviousCharacter, QTextCursor::KeepAnchor);
    return word;
}

void SqlEditor::offerWords(bool wasAsked)
{
    const QTextCursor word = typedWord();
    const QString typed = word.selectedText();
    const bool isWanted = wasAsked || typed.size() >= 2 || document()->characterAt(word.position() - 1) == '.';
    const QStringList words =
        isWanted && !endsInCommentOrText(textCursor().block().text().left(textCursor().positionInBlock()))
            ? wordsThatFit(toPlainText(), word.position(), m_tables)
            : QStringList();
    m_words.setStringList(words);
    m_completer->setCompletionPrefix(typed);
    QAbstractItemView& popup = *m_completer->popup();
    // After a whole word, Enter must start a new line.
    if (m_completer->completionCount() == 0 || (!wasAsked && words.contains(typed, Qt::CaseInsensitive))) {
        popup.hide();
        return;
    }
    QRect place = cursorRect(word);
    place.setWidth(popup.sizeHintForColumn(0) + popup.verticalScrollBar()->sizeHint().width() + 12);
    m_completer->complete(place);
}

bool SqlEditor::event(QEvent* event)
{
    // These are the window's shortcuts too.
    if (const auto* key = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        key != nullptr && (isEnter(*key) || key->key() == Qt::Key_Escape)) {
        event->accept();
        return true;
    }
    return QPlainTextEdit::event(event);
}

// While words are offered, Tab takes one.
bool SqlEditor::focusNextPrevChild(bool isNext)
{
    return !m_completer->popup()->isVisible() && QPlainTextEdit::focusNextPrevChild(isNext);
}

void SqlEditor::keyPressEvent(QKeyEvent* event)
{
    QAbstractItemView& popup = *m_completer->popup();
    const bool hasControl = (event->modifiers() & Qt::ControlModifier) != 0;
    if (isEnter(*event) && hasControl) {
        popup.hide();
        emit runWanted();
    } else if (popup.isVisible() &&
               (event->key() == Qt::Key_Tab || (isEnter(*event) && popup.currentIndex().isValid()))) {
        const QModelIndex chosen = popup.currentIndex().isValid() ? popup.currentIndex() : popup.model()->index(0, 0);
        typedWord().insertText(chosen.data().toString());
        popup.hide();
    } else if (event->key() == Qt::Key_Escape) {
        if (!popup.isVisible())
            emit cancelWanted();
        popup.hide();
    } else if (event->key() == Qt::Key_Space && hasControl) {
        offerWords(true);
    } else {
        QPlainTextEdit::keyPressEvent(event);
        if (popup.isVisible() || (!hasControl && !event->text().isEmpty() && event->text().front().isPrint()))
            offerWords(false);
    }
}

void SqlEditor::changeEvent(QEvent* event)
{
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange && !document()->isEmpty())
        m_colours->rehighlight();
}

} // namespace traceloom
