#include "app/storage/saved_view.h"

#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/storage/rules/rules_file.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/support/qt_text.h"

#include <QDir>
#include <QFile>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace traceloom {
namespace {

constexpr const char* formatName = "traceloom-view";
constexpr qint64 largestViewBytes = 16 * 1024 * 1024;

struct BadView : std::runtime_error {
    explicit BadView(const QString& cause) : std::runtime_error(cause.toStdString()) {}
};

template <class Range, class Convert>
QJsonArray arrayOf(const Range& values, Convert convert)
{
    QJsonArray array;
    for (const auto& value : values)
        array.append(convert(value));
    return array;
}

// Times are strings, since most JSON tools would round a number of 19 digits.
QJsonObject rangeJson(TimeRange range)
{
    return {{"start_ns", QString::number(range.start)}, {"end_ns", QString::number(range.end)}};
}

QJsonObject keyJson(const RowKey& key)
{
    return {{"rank", key.rank}, {"row", toQt(key.id)}};
}

QJsonObject timelineJson(const TimelineState& state)
{
    const Arrangement& arrangement = state.arrangement;
    QJsonObject json{{"scroll", state.scroll},
                     {"expanded_ranks", arrayOf(arrangement.expandedRanks, [](int rank) { return rank; })},
                     {"collapsed_tracks", arrayOf(arrangement.collapsedTracks, keyJson)},
                     {"pinned", arrayOf(arrangement.pinned, keyJson)},
                     {"filter", arrangement.filter},
                     {"gpu_only", arrangement.showsGpuOnly},
                     {"unpack_replays", arrangement.unpacksReplays},
                     {"colour_by_name", arrangement.colorsByName},

                     {"marks", arrayOf(state.marks, [](const Mark& mark) {
                          QJsonObject entry = rangeJson(mark.range);
                          entry["note"] = mark.note;
                          return entry;
                      })}};
    if (arrangement.isDense)
        json["dense"] = true;
    if (!arrangement.rankOrder.empty())
        json["rank_order"] = toQt(arrangement.rankOrder);
    if (state.viewport)
        json["viewport"] =
            rangeJson({state.viewport->start, state.viewport->start + std::llround(state.viewport->span)});
    return json;
}

QJsonObject scopeJson(const Scope& scope)
{
    QJsonObject json;
    if (scope.ranks)
        json["ranks"] = toQt(scope.ranks->toString());
    if (scope.steps)
        json["steps"] = toQt(scope.steps->toString());
    if (scope.range)
        json["range"] = rangeJson(*scope.range);
    return json;
}

std::string stringFrom(const QJsonValue& json)
{
    return json.toString().toStdString();
}

std::vector<std::string> stringsFrom(const QJsonValue& json)
{
    std::vector<std::string> strings;
    for (const auto& entry : json.toArray())
        strings.push_back(stringFrom(entry));
    return strings;
}

TimeRange rangeFrom(const QJsonValue& json)
{
    const auto start = parseDecimal(stringFrom(json["start_ns"]), 0);
    const auto end = parseDecimal(stringFrom(json["end_ns"]), 0);
    if (!start || !end || *start > *end)
        throw BadView("a time range in it is not valid");
    return {*start, *end};
}

std::optional<NumberSet> numbersFrom(const QJsonValue& json)
{
    std::optional<NumberSet> numbers = NumberSet::parse(stringFrom(json));
    if (!json.isUndefined() && !numbers)
        throw BadView("its ranks or steps are not a list such as 0,4-7");
    return numbers;
}

int choiceFrom(const QJsonValue& json, const QStringList& names, int fallback)
{
    const auto position = json.isUndefined() ? fallback : int(names.indexOf(json.toString()));
    if (position < 0)
        throw BadView(QString("“%1” is none of %2").arg(json.toString(), names.join(", ")));
    return position;
}

RowKey keyFrom(const QJsonValue& key)
{
    return {key["rank"].toInt(), stringFrom(key["row"])};
}

TimelineState timelineFrom(const QJsonValue& json)
{
    TimelineState state{.scroll = std::max(json["scroll"].toInt(), 0),
                        .arrangement = {.filter = json["filter"].toString(),
                                        .showsGpuOnly = json["gpu_only"].toBool(),
                                        .unpacksReplays = json["unpack_replays"].toBool(),
                                        .colorsByName = json["colour_by_name"].toBool(),
                                        .isDense = json["dense"].toBool(),
                                        .rankOrder = stringFrom(json["rank_order"])}};
    if (!json["viewport"].isUndefined())
        state.viewport = Viewport::showing(rangeFrom(json["viewport"]));
    for (const auto& rank : json["expanded_ranks"].toArray())
        state.arrangement.expandedRanks.insert(rank.toInt());
    for (const auto& key : json["collapsed_tracks"].toArray())
        state.arrangement.collapsedTracks.insert(keyFrom(key));
    for (const auto& key : json["pinned"].toArray())
        state.arrangement.pinned.push_back(keyFrom(key));
    for (const auto& mark : json["marks"].toArray())
        state.marks.push_back({rangeFrom(mark), mark.toObject()["note"].toString()});
    return state;
}

Parameters parametersFrom(const QJsonValue& json)
{
    Parameters parameters;
    // Version 1 did not align clocks, and its times are those of the traces.
    if (json["version"].toInt() == 1)
        parameters.set(alignClocks, "false");
    for (const QString& key : json["settings"].toObject().keys()) {
        const Parameter* parameter = findParameter(key.toStdString());
        if (parameter == nullptr || !parameters.set(*parameter, stringFrom(json["settings"][key])))
            throw BadView(QString("its setting “%1” is not valid").arg(key));
    }
    return parameters;
}

SavedView viewFrom(const QJsonValue& json, const QString& path, const QDir& folder)
{
    if (json["format"] != formatName || json["version"].toInt() < 1)
        throw BadView("it is not a saved view");
    if (json["version"].toInt() > savedViewVersion)
        throw BadView(QString("it has format version %1, which takes a newer Traceloom").arg(json["version"].toInt()));
    SavedView view;
    for (const auto& input : json["inputs"].toArray())
        view.inputs << QDir::cleanPath(folder.absoluteFilePath(input.toString()));
    if (view.inputs.isEmpty())
        throw BadView("it names no traces");

    const QJsonValue scope = json["scope"];
    view.scope = {numbersFrom(scope["ranks"]), numbersFrom(scope["steps"])};
    if (!scope["range"].isUndefined())
        view.scope.range = rangeFrom(scope["range"]);
    view.timeline = timelineFrom(json["timeline"]);
    if (const QJsonValue slice = json["current"]; !slice.isUndefined())
        view.current = {slice["rank"].toInt(), stringFrom(slice["pid"]), stringFrom(slice["tid"]),
                        stringFrom(slice["name"]), rangeFrom(slice)};
    view.highlight = stringsFrom(json["highlight"]);
    if (!view.highlight.empty() && !queryFromRecipe(view.highlight))
        throw BadView("its highlight is not valid");
    view.kernels = {KernelGrouping(choiceFrom(json["kernels"]["group_by"], kernelGroupingNames, 0)),
                    json["kernels"]["per_rank"].toBool()};
    const QJsonValue flame = json["flame"];
    view.flame = {FlameMetric(choiceFrom(flame["metric"], flameMetricNames, int(FlameMetric::GpuTime))),
                  flame["bottom_up"].toBool(), flame["hide_python"].toBool()};
    if (flame["focus"].isString())
        view.flame.focus = stringFrom(flame["focus"]);
    view.flameZoom = stringsFrom(flame["zoom"]);
    view.kernelFilter = json["kernel_filter"].toString();
    for (const auto& key : json["range_tracks"].toArray())
        view.rangeTracks.insert(keyFrom(key));
    view.frontPanel = json["front_panel"].toString();
    view.frontPages = json["front_pages"].toVariant().toStringList();
    view.parameters = parametersFrom(json);
    for (const auto& input : json["against"]["inputs"].toArray())
        view.comparedInputs << QDir::cleanPath(folder.absoluteFilePath(input.toString()));
    if (const QJsonValue steps = json["against"]["steps"]; steps.isArray())
        view.comparedSteps = StepPair(steps[0].toInteger(), steps[1].toInteger());
    if (!json["rules"].isUndefined())
        view.rules = parseRules(QJsonDocument(json["rules"].toObject()).toJson().toStdString(), path.toStdString());
    return view;
}

QDir folderOf(const QString& path)
{
    const QFileInfo folder(QFileInfo(path).absolutePath());
    return {folder.exists() ? folder.canonicalFilePath() : folder.absoluteFilePath()};
}

} // namespace

SliceAddress addressOf(const Job& job, SliceRef slice)
{
    const JobRank& entry = *job.findRank(slice.rank);
    const Track& track = entry.data->tracks[entry.data->trackOf(slice.slice)];
    return {slice.rank, track.process, track.thread, std::string(entry.data->name(slice.slice)),
            entry.range(slice.slice)};
}

std::optional<SliceRef> findSlice(const Job& job, const SliceAddress& address)
{
    const JobRank* entry = job.findRank(address.rank);
    if (entry == nullptr)
        return std::nullopt;
    const Rank& rank = *entry->data;
    const Nanos start = entry->toOwn(address.range.start); // under a drift it may be a nanosecond off
    for (const Track& track : rank.tracks) {
        for (SliceId slice = rank.firstFrom(track, start - 2); slice < track.end && rank.start[slice] <= start + 2;
             ++slice) {
            if (addressOf(job, {address.rank, slice}) == address)
                return SliceRef{address.rank, slice};
        }
    }
    return std::nullopt;
}

bool isSavedView(const QString& path)
{
    QFile file(path);
    if (!QFileInfo(path).isFile())
        return false;
    return path.endsWith(".traceloom", Qt::CaseInsensitive) ||
           (file.size() < largestViewBytes && file.open(QIODevice::ReadOnly) && file.read(64).contains(formatName));
}

SavedView readSavedView(const QString& path)
{
    try {
        QFile file(path);
        if (!file.open(QIODevice::ReadOnly))
            throw BadView(file.errorString());
        if (file.size() > largestViewBytes)
            throw BadView("it is too large for a saved view");
        QJsonParseError error;
        const QJsonDocument document = QJsonDocument::fromJson(file.readAll(), &error);
        if (document.isNull())
            throw BadView(QString("%1 at byte %2").arg(error.errorString()).arg(error.offset));
        return viewFrom(document.object(), path, folderOf(path));
    } catch (const BadView& bad) {
        throw std::runtime_error(path.toStdString() + ": Could not be read: " + bad.what() + ".");
    }
}

QByteArray encodeSavedView(const SavedView& view, const QString& path)
{
    const QDir folder = folderOf(path);
    const auto relative = [&](const QString& input) {
        const QString real = QFileInfo(input).canonicalFilePath();
        const QString way = folder.relativeFilePath(real.isEmpty() ? input : real);
        return way.isEmpty() ? QString(".") : way;
    };
    QJsonObject flame{{"metric", flameMetricNames[int(view.flame.metric)]},
                      {"bottom_up", view.flame.isBottomUp},
                      {"hide_python", view.flame.hidesPython},
                      {"zoom", arrayOf(view.flameZoom, toQt)}};
    if (view.flame.focus)
        flame["focus"] = toQt(*view.flame.focus);
    QJsonObject json{{"version", savedViewVersion},
                     {"inputs", arrayOf(view.inputs, relative)},
                     {"scope", scopeJson(view.scope)},
                     {"timeline", timelineJson(view.timeline)},
                     {"highlight", arrayOf(view.highlight, toQt)},
                     {"kernels", QJsonObject{{"group_by", kernelGroupingNames[int(view.kernels.grouping)]},
                                             {"per_rank", view.kernels.isPerRank}}},
                     {"flame", flame},
                     {"front_panel", view.frontPanel}};
    if (const std::optional<SliceAddress>& slice = view.current) {
        QJsonObject current = rangeJson(slice->range);
        current["rank"] = slice->rank;
        current["pid"] = toQt(slice->process);
        current["tid"] = toQt(slice->thread);
        current["name"] = toQt(slice->name);
        json["current"] = current;
    }
    QJsonObject settings;
    for (const auto& [key, value] : view.parameters.changed())
        settings[toQt(key)] = toQt(value);
    json["settings"] = settings;
    json["front_pages"] = QJsonArray::fromStringList(view.frontPages);
    if (!view.comparedInputs.isEmpty()) {
        QJsonObject against{{"inputs", arrayOf(view.comparedInputs, relative)}};
        if (view.comparedSteps)
            against["steps"] = QJsonArray{qint64(view.comparedSteps->first), qint64(view.comparedSteps->second)};
        json["against"] = against;
    }
    if (!view.kernelFilter.isEmpty())
        json["kernel_filter"] = view.kernelFilter;
    if (!view.rangeTracks.empty())
        json["range_tracks"] = arrayOf(view.rangeTracks, keyJson);
    if (!view.rules.empty())
        json["rules"] = QJsonDocument::fromJson(QByteArray::fromStdString(encodeRules(view.rules))).object();
    // Qt sorts the keys, and the format's name has to come first to be recognised.
    return QJsonDocument(json).toJson().insert(1, QByteArray("\n    \"format\": \"") + formatName + "\",");
}

} // namespace traceloom
