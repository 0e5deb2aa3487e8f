#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "app/dialogs/ssh_question.h"
#include "app/remote/process_group.h"
#include "app/remote/ssh_transport.h"
#include "app/settings/settings.h"
#include "core/explorer/remote/failure_text.h"
#include "widgets/theme/icons.h"

#include <QApplication>

namespace traceloom {

// The answer goes from this process to ssh, and never reaches the window's.
int runAskpass(const QString& prompt, char* programName)
{
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString&) {}); // they would pass for ssh's
    endWithParent();
    int count = 1;
    const QApplication application(count, &programName);
    applyTheme(Settings().theme());
    QApplication::setWindowIcon(themedIcon("traceloom"));
    const std::optional<QString> answer =
        askSshQuestion(qEnvironmentVariable(askpassVariable), prompt, qEnvironmentVariable("SSH_ASKPASS_PROMPT"));
    if (answer) {
        printResult(answer->toStdString() + '\n');
        return 0;
    }
    std::fputs((std::string(loginCancelled) + '\n').c_str(), stderr);
    endOwnGroup(); // ssh would take a refusal for a wrong password, and ask again
    return 1;
}

} // namespace traceloom
