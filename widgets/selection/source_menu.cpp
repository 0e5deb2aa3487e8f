#include "widgets/selection/source_menu.h"

#include "core/explorer/source_code.h"
#include "core/structure/origins/work_origins.h"

#include <QMenu>

namespace traceloom {
namespace {

void addSourceEntries(QMenu& menu, Selection& selection, const std::string& frame)
{
    menu.addAction(QObject::tr("Show Source"), &selection,
                   [&selection, frame] { emit selection.sourceRequested(frame, SourceViewer::Details); });
    menu.addAction(QObject::tr("Open in E&ditor"), &selection,
                   [&selection, frame] { emit selection.sourceRequested(frame, SourceViewer::Editor); });
}

} // namespace

void addSourceMenu(QMenu& menu, Selection& selection, std::string_view frame)
{
    if (codeLineOf(frame))
        addSourceEntries(menu, selection, std::string(frame));
}

void addSourceMenu(QMenu& menu, Selection& selection, const Row& row)
{
    for (const Cell& cell : row) {
        const auto* text = std::get_if<std::string>(&cell);
        // A stack or a sentence holds frames too.
        if (const auto code = text != nullptr ? codeLineOf(*text) : std::nullopt;
            code && text->find('\n') == std::string::npos && code->function.find(' ') == std::string::npos) {
            addSourceEntries(menu, selection, *text);
            return;
        }
    }
}

void addSourceMenu(QMenu& menu, Selection& selection, SliceRef current)
{
    if (std::ranges::any_of(selection.job()->findRank(current.rank)->data->types,
                            [](const SliceType& type) { return type.has(Trait::SourceLine); }))
        addSourceEntries(menu, selection, {});
}

std::string sourceFrameOf(const Rank& rank, SliceId slice)
{
    const SliceId frame = codeLineOf(rank.name(slice)) ? slice : WorkOrigins(rank).lineOf(slice);
    return frame != noSlice ? std::string(rank.name(frame)) : std::string();
}

} // namespace traceloom
