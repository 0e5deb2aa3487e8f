#include "tests/support/test_registry.h"
#include "widgets/support/latest_job.h"
#include "widgets/theme/theme.h"

#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>

int main(int argc, char** argv)
{
    using namespace traceloom;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    qputenv("XDG_CACHE_HOME", settings.filePath("cache").toLocal8Bit());
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());
    applyTheme(ThemeChoice::Light);
    const int status = test::runRegisteredTests(QApplication::arguments());
    waitForBackgroundWork();
    return status;
}
