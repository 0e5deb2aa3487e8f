#pragma once

#include "core/explorer/source_code.h"
#include "widgets/details/page.h"

class QTextEdit;

namespace traceloom {

inline const QUrl openInEditorUrl("action:open-in-editor");
inline const QUrl sourceFoldersUrl("action:source-folders");

struct SourceStory {
    std::string frame;                    // empty if there is no line of code
    std::optional<SourceExcerpt> excerpt; // unset until the user has named a folder
};

// It reads files.
SourceStory sourceStoryOf(std::string frame, std::span<const std::filesystem::path> folders, int linesAfter);

void addSourceSection(Page& page, const SourceStory& story, const Theme& theme);
// A page of its own, for a frame that is no slice.
QString sourcePage(const SourceStory& story, const Theme& theme);
// No further than it takes to show that line of the page.
void scrollToSourceLine(QTextEdit& view, int line);

} // namespace traceloom
