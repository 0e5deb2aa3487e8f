#include "app/settings/data_folder.h"

#include "core/base/system.h"
#include "core/base/text.h"
#include "generated/build_info.h"
#include "widgets/support/qt_text.h"

#include <QDir>
#include <QFileInfo>

namespace traceloom {

QString dataFilePath(const QString& name)
{
    return QDir::cleanPath(toQt(pathText(programPath().parent_path())) + '/' + dataFolderFromProgram + '/' + name);
}

void useBundledData()
{
    const QString fonts = dataFilePath("fonts.conf");
    if (!QFileInfo::exists(fonts))
        return;
    qputenv("FONTCONFIG_FILE", QFile::encodeName(fonts));
    // A conda environment or a module may name plugins of another Qt.
    qunsetenv("QT_PLUGIN_PATH");
    qunsetenv("QT_QPA_PLATFORM_PLUGIN_PATH");
    for (const auto& [variable, folder] :
         {std::pair("XKB_CONFIG_ROOT", "/usr/share/X11/xkb"), {"XLOCALEDIR", "/usr/share/X11/locale"}}) {
        if (qEnvironmentVariableIsEmpty(variable) && QFileInfo::exists(folder))
            qputenv(variable, folder);
    }
}

} // namespace traceloom
