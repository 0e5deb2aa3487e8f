#include "core/structure/ranks/run_detection.h"

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/structure/ranks/rank_numbering.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

constexpr Nanos oneSecond = 1'000'000'000; // the clocks of hosts differ by far less
constexpr Nanos oneMinute = 60 * oneSecond;
constexpr Nanos longestPause = 10 * oneMinute; // between captures that nothing else shows to be of one run

bool shareFolder(const Capture& a, const Capture& b)
{
    return a.path.parent_path() == b.path.parent_path();
}

// Such as "iteration_10" and "iteration_20", or two timestamps, but not "run1" and "run2".
bool haveFoldersOfOneSeries(const Capture& a, const Capture& b)
{
    const auto nameOf = [](const Capture& capture) {
        std::string name = toLower(pathText(capture.path.parent_path().filename()));
        std::erase_if(name, [](char c) { return isDigit(c) || mentions("_-.: ", {&c, 1}); });
        return name;
    };
    const std::string name = nameOf(a);
    return a.path.parent_path().parent_path() == b.path.parent_path().parent_path() && name == nameOf(b) &&
           (name.empty() || mentions(name, "iter") || mentions(name, "step"));
}

// Of two captures of one process. Containers give the same id to the processes of every run.
bool continues(const Capture& a, const Capture& b)
{
    const Nanos gap = gapBetween(a.extent, b.extent);
    const bool isInOrder = a.extent.start < b.extent.start;
    const auto earlier = (isInOrder ? a : b).stepNumbers();
    const auto later = (isInOrder ? b : a).stepNumbers();
    if (earlier && later)
        return gap >= 0 && later->first > earlier->second;
    return gap >= 0 && gap <= longestPause && (shareFolder(a, b) || haveFoldersOfOneSeries(a, b));
}

// Of two captures that claim one rank.
bool ranSideBySide(const Capture& a, const Capture& b)
{
    const Nanos gap = gapBetween(a.extent, b.extent);
    if (a.rank().info.sharesFile && b.rank().info.sharesFile)
        return false; // each file holds a whole job
    if (gap <= oneMinute && shareFolder(a, b) && areNamedAsOtherRanks(a.path, b.path))
        return true;
    return gap < 0 && a.process != b.process && (a.hasDate() || shareFolder(a, b));
}

class RunInProgress {
public:
    const CaptureList& captures() const { return m_captures; }

    void add(std::span<Capture* const> captures)
    {
        for (Capture* capture : captures) {
            m_captures.push_back(capture);
            m_byClaim[keyOf(*capture)].push_back(capture);
            m_extent = m_extent.united(capture->extent);
        }
    }

    bool knows(const Capture& capture) const
    {
        return std::ranges::any_of(namesakesOf(capture),
                                   [&](const Capture* other) { return other->process == capture.process; });
    }

    bool admits(const Capture& capture) const
    {
        const std::span<Capture* const> namesakes = namesakesOf(capture);
        if (namesakes.empty() || (!capture.claim && gapBetween(capture.extent, m_extent) < 0))
            return isNear(capture);
        const auto isItself = [&](const Capture* other) {
            return other->process == capture.process &&
                   !(capture.claim && areNamedAsOtherRanks(other->path, capture.path));
        };
        if (const auto last = std::find_if(namesakes.rbegin(), namesakes.rend(), isItself); last != namesakes.rend())
            return continues(**last, capture);
        return std::ranges::any_of(namesakes, [&](const Capture* other) { return ranSideBySide(*other, capture); });
    }

private:
    // What says which rank a capture is of: its number, else its place, else its process.
    using Key = std::tuple<std::optional<int>, decltype(Coordinates::places), std::string_view>;

    static Key keyOf(const Capture& capture)
    {
        const NamedPlace named =
            capture.claim || capture.rank().info.sharesFile ? NamedPlace() : placeInName(capture.path);
        return {capture.claim, (named.isCertain ? named.coordinates : Coordinates()).places,
                capture.claim || named.isCertain ? "" : std::string_view(capture.process)};
    }

    std::span<Capture* const> namesakesOf(const Capture& capture) const
    {
        const auto found = m_byClaim.find(keyOf(capture));
        return found != m_byClaim.end() ? std::span(found->second) : std::span<Capture* const>();
    }

    // For a rank that is new to the run. Clocks without a date cannot be compared between hosts.
    bool isNear(const Capture& capture) const
    {
        if (m_captures.empty())
            return true;
        const Capture& last = *m_captures.back();
        const Nanos gap = gapBetween(capture.extent, m_extent);
        if (capture.claim || last.claim)
            return gap <= longestPause || !capture.hasDate() || !last.hasDate() || !capture.rank().hasWork();
        const auto own = capture.stepNumbers();
        const auto other = last.stepNumbers();
        const bool repeatsSteps = own && other && own->first <= other->second && other->first <= own->second;
        return gap <= oneSecond ||
               (shareFolder(capture, last) && (!capture.hasDate() || (gap <= oneMinute && !repeatsSteps)));
    }

    CaptureList m_captures;
    std::map<Key, CaptureList> m_byClaim;
    TimeRange m_extent = TimeRange::nothing();
};

// Adds captures that belong together to the latest run that admits them all, and one that knows them if there is one.
void place(std::span<Capture* const> together, std::vector<RunInProgress>& runs)
{
    RunInProgress* chosen = nullptr;
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
        const bool isKnown = run->knows(*together.front());
        if ((chosen == nullptr || isKnown) &&
            std::ranges::all_of(together, [&](const Capture* own) { return run->admits(*own); }))
            chosen = &*run;
        if (chosen != nullptr && isKnown)
            break;
    }
    (chosen != nullptr ? *chosen : runs.emplace_back()).add(together);
}

std::vector<RunInProgress> placeFileByFile(const CaptureList& captures)
{
    std::vector<RunInProgress> runs;
    for (auto first = captures.begin(); first != captures.end();) {
        const auto last =
            std::find_if(first, captures.end(), [&](const Capture* own) { return own->path != (*first)->path; });
        place({first, last}, runs);
        first = last;
    }
    return runs;
}

// Captures that overlap in time are one run's, unless their clocks all began at 0. Then their folders tell.
std::vector<CaptureList> partsOf(CaptureList overlapping)
{
    std::ranges::sort(overlapping); // as they were given, so in the order of their paths
    std::vector<CaptureList> parts;
    std::map<fs::path, CaptureList> byFolder;
    std::vector<fs::path> paths(overlapping.size());
    std::ranges::transform(overlapping, paths.begin(), &Capture::path);
    const fs::path common = commonFolder(paths);
    const bool isOneRun = placeFileByFile(overlapping).size() == 1;
    for (Capture* capture : overlapping) {
        const fs::path below = capture->path.parent_path().lexically_relative(common);
        byFolder[isOneRun || below.empty() ? fs::path() : *below.begin()].push_back(capture);
    }
    for (const auto& [folder, captures] : byFolder) {
        for (const RunInProgress& run : placeFileByFile(captures))
            parts.push_back(run.captures());
    }
    return parts;
}

bool liesBelow(const fs::path& path, const fs::path& folder)
{
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

} // namespace

std::vector<CaptureList> findRuns(std::span<Capture> captures)
{
    // The ranks of one file stay together, whatever their times.
    std::map<fs::path, TimeRange> extents;
    CaptureList byStart;
    for (Capture& capture : captures) {
        TimeRange& extent = extents.try_emplace(capture.path, capture.extent).first->second;
        extent = extent.united(capture.extent);
        byStart.push_back(&capture);
    }
    std::ranges::stable_sort(byStart, {}, [&](const Capture* capture) { return extents.at(capture->path).start; });

    std::vector<RunInProgress> runs;
    for (auto first = byStart.begin(); first != byStart.end();) {
        auto last = first;
        for (Nanos end = extents.at((*first)->path).end;
             last != byStart.end() && extents.at((*last)->path).start <= end; ++last)
            end = std::max(end, extents.at((*last)->path).end);
        const std::vector<CaptureList> parts = partsOf({first, last});
        for (const CaptureList& part : parts) {
            if (&part == parts.data())
                place(part, runs);
            else
                runs.emplace_back().add(part);
        }
        first = last;
    }
    std::vector<CaptureList> lists(runs.size());
    std::ranges::transform(runs, lists.begin(), &RunInProgress::captures);
    return lists;
}

std::vector<Run> describeRuns(std::span<const CaptureList> runs)
{
    if (runs.size() < 2)
        return {};
    std::vector<std::vector<fs::path>> paths;
    std::map<fs::path, std::size_t> runOfPath;
    for (const CaptureList& run : runs) {
        std::set<fs::path> own;
        for (const Capture* capture : run)
            runOfPath[*own.insert(capture->path).first] = paths.size();
        paths.emplace_back(own.begin(), own.end());
    }
    const fs::path common = commonFolder({runOfPath.begin()->first, runOfPath.rbegin()->first});
    std::vector<Run> described;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        const fs::path folder = commonFolder(paths[i]);
        bool isItsOwn = true;
        for (auto below = runOfPath.lower_bound(folder);
             isItsOwn && below != runOfPath.end() && liesBelow(below->first, folder); ++below)
            isItsOwn = below->second == i;
        Run& run = described.emplace_back();
        run.name = pathText((isItsOwn ? folder : paths[i].front()).lexically_relative(common)) +
                   (isItsOwn || paths[i].size() == 1 ? "" : ", …");
        for (const fs::path& path : isItsOwn ? std::vector{folder} : paths[i])
            run.paths.push_back(pathText(path));
        run.traceCount = int(paths[i].size());
    }
    return described;
}

} // namespace traceloom
