#include "widgets/selection/query_recipe.h"

#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/base/text.h"
#include "core/explorer/loading/remote_loader.h"
#include "core/explorer/sql/queried_slices.h"
#include "widgets/selection/text_search.h"
#include "widgets/support/qt_text.h"

namespace traceloom {

std::optional<HighlightQuery> queryFromRecipe(const QueryRecipe& recipe, const Parameters& parameters)
{
    const auto is = [&](std::string_view kind, std::size_t size) {
        return recipe.size() >= size && recipe.front() == kind;
    };
    const auto number = [&](std::size_t i, std::int64_t highest) {
        return unsigned(std::clamp<std::int64_t>(parseInteger(recipe[i]).value_or(0), 0, highest));
    };
    const auto flag = [&](std::size_t i) { return number(i, 1) == 1; };

    if (const RowChoice rows = rowChoiceOf(recipe); rows.analysis != nullptr)
        return rowQuery(*rows.analysis, rows.parameters, rows.filter, recipe[2]);
    if (isSqlRecipe(recipe))
        return sqlHighlight(recipe[1], parameters);
    if (is("name", 3))
        return nameQuery(recipe[1], recipe[2]);
    if (is("search", 4))
        return queryForText(toQt(recipe[1]), {flag(2), flag(3)});
    if (is("classes", 6))
        return classQuery(recipe[1], {number(2, allClasses), number(3, allClasses), number(4, allClasses)},
                          number(5, allClasses));
    if (is("kernels", 4)) {
        return kernelGroupQuery(KernelGrouping(number(2, int(KernelGrouping::Shapes))),
                                WorkClass(number(3, int(WorkClass::Other))), recipe[1],
                                recipe.size() > 4 ? std::optional(int(number(4, INT_MAX))) : std::nullopt);
    }
    if (is("frame", 7) || is("joined_frame", 7)) {
        const FramePath path(recipe.begin() + 6, recipe.end());
        return frameQuery({FlameMetric(number(2, 1)), flag(3), flag(4),
                           flag(5) ? std::optional(path.front()) : std::nullopt, FlameBaseline::None, std::nullopt,
                           is("joined_frame", 7)},
                          path, recipe[1]);
    }
    return std::nullopt;
}

std::optional<FoundView> savedViewAmong(const Paths& paths, const LoadOptions& options, const std::stop_token& stop)
{
    const std::optional<RemotePath> remote = remoteViewAmong(paths);
    FoundView found;
    if (remote)
        static_cast<FetchedView&>(found) = fetchView(*remote, options, stop);
    else if (paths.size() == 1 && isSavedView(paths.front()))
        found.view = readSavedView(paths.front());
    else
        return std::nullopt;
    if (!found.view.highlight.empty() && !queryFromRecipe(found.view.highlight))
        throw std::runtime_error(pathText(paths.front()) + ": Could not be read: its highlight is not valid.");
    Paths named = found.view.inputs;
    named.insert(named.end(), found.view.comparedInputs.begin(), found.view.comparedInputs.end());
    found.otherHosts = hostsAmong(named);
    std::erase(found.otherHosts, remote.value_or(RemotePath()).host);
    return found;
}

} // namespace traceloom
