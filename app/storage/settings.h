#pragma once

#include "widgets/theme/theme.h"

#include <QSettings>

namespace traceloom {

// What the window remembers between runs. docs/stored-files.md lists the keys.
class Settings {
public:
    static constexpr int version = 1;

    Settings();

    // Newest first; each job is the paths that it was opened with.
    QList<QStringList> recentJobs() const;
    void addRecentJob(const QStringList& paths);
    void clearRecentJobs();

    QString rulesFile() const;

    ThemeChoice theme() const;
    void setTheme(ThemeChoice theme);

    QByteArray windowGeometry() const { return m_store.value("window/geometry").toByteArray(); }
    QByteArray dockLayout() const { return m_store.value("window/docks").toByteArray(); }
    void setWindowState(const QByteArray& geometry, const QByteArray& docks);

private:
    QSettings m_store;
};

} // namespace traceloom
