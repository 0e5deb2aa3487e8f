#pragma once

#include "core/explorer/sql/sql_table.h"

#include <QPlainTextEdit>
#include <QStringListModel>

class QCompleter;
class QSyntaxHighlighter;

namespace traceloom {

// Completes tables and columns as they are typed, or on Ctrl+Space.
class SqlEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    SqlEditor();

    void setTables(std::vector<SqlTable> tables) { m_tables = std::move(tables); }
    // As an edit that can be undone.
    void replaceText(const QString& text);
    // Underlines the word there, which counts in bytes of UTF-8, until the text changes.
    void markFault(std::size_t byte);
    QCompleter& completer() const { return *m_completer; }

signals:
    void runWanted();
    void cancelWanted();

protected:
    bool event(QEvent* event) override;
    bool focusNextPrevChild(bool isNext) override;
    void keyPressEvent(QKeyEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    // The part of a word that lies before the cursor.
    QTextCursor typedWord() const;
    void offerWords(bool wasAsked);

    std::vector<SqlTable> m_tables;
    QStringListModel m_words;
    QCompleter* m_completer;
    QSyntaxHighlighter* m_colours;
};

} // namespace traceloom
