#pragma once

#include "core/explorer/loading/load_options.h"
#include "widgets/theme/theme.h"

#include <filesystem>

#include <QSettings>

namespace traceloom {

struct SourceSettings {
    QStringList folders;
    QString editor; // a command with {file} and {line}; empty for none
};

// What the window remembers between runs. docs/stored-files.md lists the keys.
class Settings {
public:
    static constexpr int version = 1;

    Settings();

    // Newest first; each job is the paths that it was opened with.
    QList<QStringList> recentJobs() const;
    void addRecentJob(const QStringList& paths);
    void clearRecentJobs();

    // Newest first. They are kept in a file of their own.
    static QStringList queryHistory();
    static void setQueryHistory(const QStringList& queries);

    // Likewise.
    static SourceSettings sources();
    static void setSources(const SourceSettings& sources);

    std::filesystem::path rulesFile() const;

    ThemeChoice theme() const;
    void setTheme(ThemeChoice theme);

    // In bytes; 0 means half of the machine's.
    std::uint64_t memory() const { return m_store.value("memory_bytes").toULongLong(); }
    void setMemory(std::uint64_t bytes) { m_store.setValue("memory_bytes", qulonglong(bytes)); }
    // 0 turns the cache off.
    std::uint64_t cacheBytes() const
    {
        return m_store.value("cache_bytes", qulonglong(defaultCacheBytes)).toULongLong();
    }
    void setCacheBytes(std::uint64_t bytes) { m_store.setValue("cache_bytes", qulonglong(bytes)); }
    static std::filesystem::path cacheFolder();
    // How the window loads under these settings.
    LoadOptions loadOptions() const;

    QByteArray windowGeometry() const { return m_store.value("window/geometry").toByteArray(); }
    QByteArray dockLayout() const { return m_store.value("window/docks").toByteArray(); }
    void setWindowState(const QByteArray& geometry, const QByteArray& docks);

private:
    QSettings m_store;
};

} // namespace traceloom
