#pragma once

#include <QTextBrowser>

namespace traceloom {

// Shows the Markdown pages of the installed manual, and follows the links between them.
class ManualPage : public QTextBrowser {
    Q_OBJECT

public:
    explicit ManualPage(const QString& page);

    // "docs/ranks.md#clocks", from the manual's folder. False, with a notice in its place, if there is no such page or
    // heading.
    bool showPage(const QString& address);
    void goBack();

signals:
    void pageChanged(const QString& page, bool canGoBack);

protected:
    void resizeEvent(QResizeEvent* event) override;
    QVariant loadResource(int type, const QUrl& name) override;

private:
    void follow(const QUrl& link);
    void styleBlocks();
    void fitPictures();
    bool scrollToHeading(const QString& anchor);

    QStringList m_history;
    QString m_page;
};

} // namespace traceloom
