#include "app/settings/settings.h"

#include "widgets/support/qt_text.h"

#include <QStandardPaths>

namespace traceloom {
namespace {

constexpr int mostRecentJobs = 8;
const QStringList themeNames{"system", "light", "dark"};

QString recentKey(int position)
{
    return QString("recent/job%1").arg(position);
}

std::unique_ptr<QSettings> storeNamed(const QString& name)
{
    return std::make_unique<QSettings>(QSettings::IniFormat, QSettings::UserScope, "traceloom", name);
}

} // namespace

Settings::Settings() : m_store(QSettings::IniFormat, QSettings::UserScope, "traceloom", "traceloom")
{
    if (!m_store.contains("version"))
        m_store.setValue("version", version);
}

QList<QStringList> Settings::recentJobs() const
{
    QList<QStringList> jobs;
    for (int i = 0; i < mostRecentJobs; ++i) {
        if (const QStringList paths = m_store.value(recentKey(i)).toStringList(); !paths.isEmpty())
            jobs << paths;
    }
    return jobs;
}

void Settings::addRecentJob(const QStringList& paths)
{
    QList<QStringList> jobs = recentJobs();
    jobs.removeAll(paths);
    jobs.prepend(paths);
    for (int i = 0; i < std::min(int(jobs.size()), mostRecentJobs); ++i)
        m_store.setValue(recentKey(i), jobs[i]);
}

void Settings::clearRecentJobs()
{
    m_store.remove("recent");
}

QStringList Settings::queryHistory()
{
    return storeNamed("query-history")->value("queries").toStringList();
}

void Settings::setQueryHistory(const QStringList& queries)
{
    const std::unique_ptr<QSettings> store = storeNamed("query-history");
    store->setValue("version", 1);
    store->setValue("queries", queries);
}

SourceSettings Settings::sources()
{
    const std::unique_ptr<QSettings> store = storeNamed("sources");
    return {store->value("folders").toStringList(), store->value("editor").toString()};
}

void Settings::setSources(const SourceSettings& sources)
{
    const std::unique_ptr<QSettings> store = storeNamed("sources");
    store->setValue("version", 1);
    store->setValue("folders", sources.folders);
    store->setValue("editor", sources.editor);
}

std::filesystem::path Settings::rulesFile() const
{
    return toPaths({m_store.fileName()}).front().replace_filename("rules.json");
}

LoadOptions Settings::loadOptions() const
{
    const std::filesystem::path cache = cacheBytes() > 0 ? cacheFolder() : "";
    return {.withLayouts = true, .memory = memory(), .cache = cache, .cacheBytes = cacheBytes(), .remoteCache = cache};
}

std::filesystem::path Settings::cacheFolder()
{
    return toPaths({QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/traceloom/indexes"})
        .front();
}

ThemeChoice Settings::theme() const
{
    return ThemeChoice(std::max<qsizetype>(themeNames.indexOf(m_store.value("theme").toString()), 0));
}

void Settings::setTheme(ThemeChoice theme)
{
    m_store.setValue("theme", themeNames[int(theme)]);
}

void Settings::setWindowState(const QByteArray& geometry, const QByteArray& docks)
{
    m_store.setValue("window/geometry", geometry);
    m_store.setValue("window/docks", docks);
}

} // namespace traceloom
