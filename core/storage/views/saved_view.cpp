#include "core/storage/views/saved_view.h"

#include "core/analysis/registry.h"
#include "core/base/remote_path.h"
#include "core/base/text.h"
#include "core/storage/files/json_file.h"
#include "core/storage/rules/rules_file.h"

#include <fstream>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view viewFormat = "traceloom-view";
constexpr int viewVersion = 3;

fs::path realPath(const fs::path& path)
{
    std::error_code error;
    const fs::path real = fs::weakly_canonical(absolutePath(path), error);
    return error ? absolutePath(path) : real;
}

// Keys, and their values as JSON. One whose value is empty is left out.
using Members = std::vector<std::pair<std::string_view, std::string>>;

std::string membersJson(const Members& members, std::string_view separator = ", ")
{
    std::string json;
    for (const auto& [key, value] : members) {
        if (!value.empty())
            json.append(json.empty() ? "" : separator).append(jsonString(key)).append(": ").append(value);
    }
    return json;
}

std::string objectJson(const Members& members)
{
    return "{" + membersJson(members) + "}";
}

template <class Range, class Convert>
std::string listJson(const Range& values, Convert convert)
{
    std::string json;
    for (const auto& value : values)
        json.append(json.empty() ? "" : ", ").append(convert(value));
    return "[" + json + "]";
}

// A document as a member of another.
std::string nestedJson(std::string_view document)
{
    std::string json;
    for (const std::string_view line : split(trimmed(document), '\n'))
        json.append(json.empty() ? "" : "\n  ").append(line);
    return json;
}

std::string flagJson(bool flag)
{
    return flag ? "true" : "false";
}

std::string numberJson(std::int64_t number)
{
    return std::to_string(number);
}

// Times are strings, since most JSON tools would round a number of 19 digits.
std::string rangeJson(TimeRange range, Members members = {})
{
    members.emplace_back("start_ns", jsonString(numberJson(range.start)));
    members.emplace_back("end_ns", jsonString(numberJson(range.end)));
    return objectJson(members);
}

std::string keyJson(const RowKey& key)
{
    return objectJson({{"rank", numberJson(key.rank)}, {"row", jsonString(key.id)}});
}

std::string markJson(const Mark& mark)
{
    return rangeJson(mark.range, {{"note", jsonString(mark.note)}});
}

std::string sliceJson(const SliceAddress& slice)
{
    return rangeJson(slice.range, {{"rank", numberJson(slice.rank)},
                                   {"pid", jsonString(slice.process)},
                                   {"tid", jsonString(slice.thread)},
                                   {"name", jsonString(slice.name)}});
}

std::string scopeJson(const Scope& scope)
{
    return objectJson({{"ranks", scope.ranks ? jsonString(scope.ranks->toString()) : ""},
                       {"steps", scope.steps ? jsonString(scope.steps->toString()) : ""},
                       {"phase", scope.phase ? jsonString(phaseWords[std::size_t(*scope.phase)]) : ""},
                       {"range", scope.range ? rangeJson(*scope.range) : ""}});
}

std::string queryTrackJson(const QueryTrack& track)
{
    return objectJson({{"sql", jsonString(track.sql)}, {"scope", scopeJson(track.scope)}});
}

std::string queryJson(const SavedQuery& query)
{
    return objectJson({{"text", jsonString(query.text)},
                       {"last_run", jsonString(query.lastRun)},
                       {"chart", flagJson(query.showsChart)}});
}

std::string timelineJson(const TimelineState& state)
{
    const Arrangement& rows = state.arrangement;
    const std::optional<Viewport>& shown = state.viewport;
    return objectJson({{"viewport", shown ? rangeJson({shown->start, shown->start + std::llround(shown->span)}) : ""},
                       {"scroll", numberJson(state.scroll)},
                       {"expanded_ranks", listJson(rows.expandedRanks, numberJson)},
                       {"collapsed_tracks", listJson(rows.collapsedTracks, keyJson)},
                       {"pinned", listJson(rows.pinned, keyJson)},
                       {"filter", jsonString(rows.filter)},
                       {"gpu_only", flagJson(rows.showsGpuOnly)},
                       {"unpack_replays", flagJson(rows.unpacksReplays)},
                       {"colour_by", jsonString(coloringNames[std::size_t(rows.coloring)])},
                       {"host_ranges", flagJson(rows.showsHostSpans)},
                       {"dense", rows.isDense ? "true" : ""},
                       {"rank_order", rows.rankOrder.empty() ? "" : jsonString(rows.rankOrder)},
                       {"marks", listJson(state.marks, markJson)},
                       {"query_tracks", state.queryTracks.empty() ? "" : listJson(state.queryTracks, queryTrackJson)}});
}

TimeRange rangeFrom(const JsonValue& json)
{
    const auto start = parseDecimal(json["start_ns"].text(), 0);
    const auto end = parseDecimal(json["end_ns"].text(), 0);
    if (!start || !end || *start > *end)
        json.refuse("a time range in it is not valid");
    return {*start, *end};
}

std::optional<NumberSet> numbersFrom(const JsonValue& json)
{
    std::optional<NumberSet> numbers = NumberSet::parse(json.text());
    if (json && !numbers)
        json.refuse("its ranks or steps are not a list such as 0,4-7");
    return numbers;
}

template <class Choice>
Choice choiceFrom(const JsonValue& json, std::span<const std::string_view> names, Choice standard)
{
    const auto found = std::ranges::find(names, json.text());
    if (json && found == names.end())
        json.refuse("“" + json.text() + "” is none of " + shortList({names.begin(), names.end()}, names.size()));
    return json ? Choice(found - names.begin()) : standard;
}

Scope scopeFrom(const JsonValue& json)
{
    Scope scope{numbersFrom(json["ranks"]), numbersFrom(json["steps"])};
    if (json["phase"] && !scope.steps)
        json["phase"].refuse("it has a phase but no steps");
    if (json["phase"])
        scope.phase = choiceFrom(json["phase"], phaseWords, Phase::Mixed);
    if (json["range"])
        scope.range = rangeFrom(json["range"]);
    return scope;
}

KernelGroupings groupingsFrom(const JsonValue& json, std::int64_t version)
{
    const std::string text = version < 3 && json.text() == "module" ? "instance" : json.text();
    const std::optional<KernelGroupings> groupings = parseGroupings(text);
    if (json && !groupings)
        json.refuse("“" + text + "” is not " + std::string(groupWorkBy.expectation()));
    return groupings.value_or(KernelGroupings());
}

RowKey keyFrom(const JsonValue& key)
{
    return {int(key["rank"].integer()), key["row"].text()};
}

// Of a path that is relative to the view.
using PathFinder = std::function<fs::path(const fs::path&)>;

// A remote one is an object, so that no local name is taken for it.
Paths pathsFrom(const JsonValue& json, const PathFinder& findPath, std::int64_t version)
{
    Paths paths;
    for (const JsonValue& item : json.items()) {
        if (version < 3 || !item.element()->is_object()) {
            paths.push_back(findPath(pathFromText(item.text())));
            continue;
        }
        const RemotePath remote{item["host"].text(), item["path"].text()};
        paths.push_back(pathFromText(remote.text()));
        if (!isPlainHostName(remote.host) || RemotePath::parse(paths.back()).value_or(RemotePath()).host != remote.host)
            item.refuse("“" + remote.host + "” is not a host name");
    }
    return paths;
}

TimelineState timelineFrom(const JsonValue& json, std::int64_t version)
{
    TimelineState state{
        .scroll = std::max(int(json["scroll"].integer()), 0),
        .arrangement = {.filter = json["filter"].text(),
                        .showsGpuOnly = json["gpu_only"].flag(),
                        .unpacksReplays = json["unpack_replays"].flag(),
                        .coloring = version < 3 ? (json["colour_by_name"].flag() ? Coloring::Name : Coloring::Class)
                                                : choiceFrom(json["colour_by"], coloringNames, Coloring::Class),
                        .showsHostSpans = json["host_ranges"].flag(),
                        .isDense = json["dense"].flag(),
                        .rankOrder = json["rank_order"].text()}};
    if (json["viewport"])
        state.viewport = Viewport::showing(rangeFrom(json["viewport"]));
    for (const JsonValue& rank : json["expanded_ranks"].items())
        state.arrangement.expandedRanks.insert(int(rank.integer()));
    for (const JsonValue& key : json["collapsed_tracks"].items())
        state.arrangement.collapsedTracks.insert(keyFrom(key));
    for (const JsonValue& key : json["pinned"].items())
        state.arrangement.pinned.push_back(keyFrom(key));
    for (const JsonValue& mark : json["marks"].items())
        state.marks.push_back({rangeFrom(mark), mark["note"].text()});
    for (const JsonValue& track : json["query_tracks"].items())
        state.queryTracks.push_back({track["sql"].text(), scopeFrom(track["scope"])});
    return state;
}

Parameters parametersFrom(const JsonValue& json)
{
    Parameters parameters;
    // Version 1 did not align clocks, and its times are those of the traces.
    if (json["version"].integer() == 1)
        parameters.set(alignClocks, "false");
    for (const std::string& key : json["settings"].keys()) {
        const Parameter* parameter = findParameter(key);
        if (parameter != nullptr && !parameters.set(*parameter, json["settings"][key].text()))
            json["settings"][key].refuse("its setting “" + key + "” is not valid");
    }
    return parameters;
}

SavedView viewFrom(const JsonValue& json, const fs::path& path, const PathFinder& findPath)
{
    const std::int64_t version = json["version"].integer();
    if (json["format"].text() != viewFormat || version < 1)
        throw BadFile("it is not a saved view");
    if (version > viewVersion)
        throw BadFile("it has format version " + std::to_string(version) + ", which needs a newer Traceloom");
    const JsonValue query = json["query"];
    const JsonValue flame = json["flame"];
    SavedView view{.inputs = pathsFrom(json["inputs"], findPath, version),
                   .scope = scopeFrom(json["scope"]),
                   .timeline = timelineFrom(json["timeline"], version),
                   .highlight = json["highlight"].texts(),
                   .kernels = {groupingsFrom(json["kernels"]["group_by"], version), json["kernels"]["per_rank"].flag()},
                   .flame = {choiceFrom(flame["metric"], flameMetricNames, FlameMetric::GpuTime),
                             flame["bottom_up"].flag(), flame["hide_python"].flag()},
                   .flameZoom = flame["zoom"].texts(),
                   .frontPanel = json["front_panel"].text(),
                   .kernelFilter = json["kernel_filter"].text(),
                   .parameters = parametersFrom(json),
                   .comparedInputs = pathsFrom(json["against"]["inputs"], findPath, version),
                   .frontPages = json["front_pages"].texts(),
                   .query = {query["text"].text(), query["last_run"].text(), query["chart"].flag()}};
    if (view.inputs.empty())
        json["inputs"].refuse("it names no traces");
    if (const JsonValue slice = json["current"])
        view.current = {int(slice["rank"].integer()), slice["pid"].text(), slice["tid"].text(), slice["name"].text(),
                        rangeFrom(slice)};
    // Earlier versions had backward work apart, and their paths of frames lead there.
    view.flame.joinsPasses = version >= 3 && !flame["backward_apart"].flag();
    if (flame["focus"])
        view.flame.focus = flame["focus"].text();
    for (const JsonValue& key : json["range_tracks"].items())
        view.rangeTracks.insert(keyFrom(key));
    if (const std::vector<JsonValue> steps = json["against"]["steps"].items(); !steps.empty())
        view.comparedSteps = StepPair(steps.front().integer(), steps.back().integer());
    if (json["rules"])
        view.rules = rulesFrom(json["rules"], pathText(path));
    return view;
}

} // namespace

bool isSavedView(const fs::path& path)
{
    if (std::error_code error; !fs::is_regular_file(path, error))
        return false;
    std::string head(64, '\0');
    std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
    return toLower(pathText(path)).ends_with(".traceloom") || mentions(head, viewFormat);
}

static SavedView parseView(const fs::path& path, const std::function<std::string()>& read, const PathFinder& findPath)
{
    const std::string name = pathText(path);
    try {
        JsonFile file(read());
        SavedView view = viewFrom(file.root(), path, findPath);
        for (const std::string& phrase : file.ignored())
            view.warnings.push_back({.severity = Severity::Warning,
                                     .code = "view-key-ignored",
                                     .message = std::string(name).append(": Ignored ").append(phrase) + ".",
                                     .file = name});
        return view;
    } catch (const BadFile& bad) {
        throw std::runtime_error(name + ": Could not be read: " + bad.what() + ".");
    }
}

SavedView readSavedView(const fs::path& path)
{
    const fs::path folder = realPath(absolutePath(path).parent_path());
    return parseView(
        path, [&] { return readWholeFile(path); }, [&](const fs::path& own) { return absolutePath(folder / own); });
}

SavedView parseRemoteView(const RemotePath& place, const std::string& folder, const std::string& text)
{
    const auto findPath = [&](const fs::path& own) {
        return pathFromText(
            RemotePath{place.host, portableText((pathFromText(folder) / own).lexically_normal())}.text());
    };
    return parseView(
        pathFromText(place.text()), [&] { return text; }, findPath);
}

std::string encodeSavedView(const SavedView& view, const fs::path& path)
{
    const auto pathJson = [folder = realPath(absolutePath(path).parent_path())](const fs::path& input) {
        if (const std::optional<RemotePath> remote = RemotePath::parse(input))
            return objectJson({{"host", jsonString(remote->host)}, {"path", jsonString(remote->path)}});
        return jsonString(portableText(realPath(input).lexically_proximate(folder)));
    };
    Members settings;
    for (const auto& [key, value] : view.parameters.changed())
        settings.emplace_back(key, jsonString(value));
    const std::optional<StepPair>& steps = view.comparedSteps;
    const Members against{{"inputs", listJson(view.comparedInputs, pathJson)},
                          {"steps", steps ? listJson(std::array{steps->first, steps->second}, numberJson) : ""}};
    const Members members{
        {"format", jsonString(viewFormat)}, // first, to be recognised
        {"version", numberJson(viewVersion)},
        {"inputs", listJson(view.inputs, pathJson)},
        {"against", view.comparedInputs.empty() ? "" : objectJson(against)},
        {"settings", objectJson(settings)},
        {"scope", scopeJson(view.scope)},
        {"range_tracks", view.rangeTracks.empty() ? "" : listJson(view.rangeTracks, keyJson)},
        {"current", view.current ? sliceJson(*view.current) : ""},
        {"highlight", listJson(view.highlight, jsonString)},
        {"timeline", timelineJson(view.timeline)},
        {"kernels", objectJson({{"group_by", jsonString(view.kernels.groupings.text())},
                                {"per_rank", flagJson(view.kernels.isPerRank)}})},
        {"kernel_filter", view.kernelFilter.empty() ? "" : jsonString(view.kernelFilter)},
        {"flame", objectJson({{"metric", jsonString(flameMetricNames[std::size_t(view.flame.metric)])},
                              {"bottom_up", flagJson(view.flame.isBottomUp)},
                              {"hide_python", flagJson(view.flame.hidesPython)},
                              {"backward_apart", flagJson(!view.flame.joinsPasses)},
                              {"focus", view.flame.focus ? jsonString(*view.flame.focus) : ""},
                              {"zoom", listJson(view.flameZoom, jsonString)}})},
        {"query", view.query.text.empty() && view.query.lastRun.empty() ? "" : queryJson(view.query)},
        {"front_panel", jsonString(view.frontPanel)},
        {"front_pages", listJson(view.frontPages, jsonString)},
        {"rules", view.rules.empty() ? "" : nestedJson(encodeRules(view.rules))}};
    return "{\n  " + membersJson(members, ",\n  ") + "\n}\n";
}

} // namespace traceloom
