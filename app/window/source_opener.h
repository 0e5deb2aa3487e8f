#pragma once

#include "app/settings/settings.h"
#include "widgets/selection/selection.h"

namespace traceloom {

class Workspace;

// Takes the user to a line of code, in Details or in their editor. It first asks where the code is, if nobody has said.
class SourceOpener : public QObject {
    Q_OBJECT

public:
    SourceOpener(Selection& selection, Workspace& workspace);

    // `then` is called if the user names a folder.
    void askForSettings(const std::function<void()>& then = {});

private:
    void open(const std::string& frame, SourceViewer viewer);

    Selection& m_selection;
    Workspace& m_workspace;
    SourceSettings m_settings = Settings::sources();
    LatestJob m_job;
};

} // namespace traceloom
