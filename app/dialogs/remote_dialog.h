#pragma once

#include "core/explorer/remote/connection.h"
#include "widgets/support/latest_job.h"

#include <QDialog>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QTreeWidget;

namespace traceloom {

// Browses the folders of a host.
class RemoteDialog : public QDialog {
    Q_OBJECT

public:
    // `recent` are HOST:PATH, the last used first.
    RemoteDialog(std::shared_ptr<RemoteHosts> hosts, const QStringList& recent, QWidget* parent);

signals:
    // Whoever holds the connection spares the user a second login.
    void chosen(const QStringList& paths, const std::shared_ptr<traceloom::Connection>& connection);

private:
    void arrange();
    void list();
    void enter(const QString& path);
    void showFolder(const RemoteFolder& folder);
    void showStatus(const QString& text, bool isProblem);
    void choose();
    QString pathOf(const QString& name) const;

    const std::shared_ptr<RemoteHosts> m_hosts;
    std::shared_ptr<Connection> m_connection;
    QString m_folder; // that is shown; empty while there is none
    QComboBox* m_host;
    QLineEdit* m_path;
    QTreeWidget* m_entries;
    QLabel* m_status;
    QLabel* m_problem;
    QPushButton* m_list;
    QPushButton* m_up;
    QPushButton* m_open;
    LatestJob m_job;
};

} // namespace traceloom
