#pragma once

#include <QWidget>

class QLabel;
class QVBoxLayout;

namespace traceloom {

class WelcomePage : public QWidget {
    Q_OBJECT

public:
    WelcomePage();

    void setRecentJobs(const QList<QStringList>& jobs);
    // Why the last attempt opened nothing; empty for none.
    void setProblem(const QString& text);

signals:
    void folderRequested();
    void filesRequested();
    void remoteRequested();
    void sampleRequested();
    void recentJobChosen(const QStringList& paths);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    QWidget* createDropTarget();

    QLabel* m_problem;
    QLabel* m_recentHeading;
    QVBoxLayout* m_recent;
};

// A recent job as one line of plain text.
QString recentJobText(const QStringList& paths);

} // namespace traceloom
