#include "core/structure/ranks/rank_numbering.h"

#include "core/base/text.h"
#include "core/producers/producer.h"

#include <algorithm>
#include <functional>
#include <regex>
#include <set>
#include <utility>

namespace traceloom {
namespace {

constexpr std::int64_t highestRank = 1'000'000'000;

std::optional<int> rankFromName(const std::string& name)
{
    // Longer numbers are timestamps.
    static const std::regex patterns[] = {std::regex(R"(rank[-_= ]?(\d{1,7})(?!\d))"),
                                          std::regex(R"(worker[-_= ]?(\d{1,7})(?!\d))"),
                                          std::regex(R"((?:^|\D)(\d{1,7})-of-)")};
    const std::string lower = toLower(name);
    for (const std::regex& pattern : patterns) {
        if (std::smatch match; std::regex_search(lower, match, pattern))
            return std::stoi(match[1]);
    }
    return std::nullopt;
}

using Processes = std::vector<std::vector<Capture*>>; // each with its captures

Processes processesOf(std::span<Capture* const> run)
{
    Processes processes;
    std::map<std::tuple<std::optional<int>, std::string_view, std::optional<int>, decltype(Coordinates::places)>,
             std::size_t>
        places;
    for (Capture* capture : run) {
        const auto [entry, isNew] =
            places.try_emplace({capture->claim, capture->process, rankFromName(pathText(capture->path.filename())),
                                placeInName(capture->path).coordinates.places},
                               processes.size());
        if (isNew)
            processes.emplace_back();
        processes[entry->second].push_back(capture);
    }
    std::ranges::sort(processes, {}, [](const std::vector<Capture*>& own) { return std::ranges::min(own); });
    return processes;
}

// False, with nothing changed, unless each process gets a number of its own.
bool claimAll(const Processes& processes, const std::function<std::optional<int>(const Capture&)>& numberOf)
{
    std::vector<std::optional<int>> numbers;
    for (const std::vector<Capture*>& captures : processes)
        numbers.push_back(numberOf(*captures.front()));
    if (const std::set<std::optional<int>> all(numbers.begin(), numbers.end());
        all.size() < numbers.size() || all.contains(std::nullopt))
        return false;
    for (std::size_t i = 0; i < processes.size(); ++i) {
        for (Capture* capture : processes[i])
            capture->claim = numbers[i];
    }
    return true;
}

bool claimByPlaces(const Processes& processes)
{
    std::map<const Capture*, std::int64_t> numbers;
    std::int64_t stride = 1;
    for (const Parallelism axis : {Parallelism::Tensor, Parallelism::Stage, Parallelism::Replica}) {
        const auto placeOf = [&](const std::vector<Capture*>& own) {
            return placeInName(own.front()->path).coordinates[axis].value_or(0);
        };
        std::set<int> places;
        std::set<std::int64_t> taken;
        for (const std::vector<Capture*>& own : processes) {
            places.insert(placeOf(own));
            taken.insert(numbers[own.front()]);
        }
        // With data-parallel attention, SGLang's tensor places count through all replicas.
        if (processes.size() != 1 && (places.size() < 2 || taken.size() == processes.size()))
            continue;
        for (const std::vector<Capture*>& own : processes)
            numbers[own.front()] += stride * placeOf(own);
        stride *= *places.rbegin() + 1;
    }
    return claimAll(processes, [&](const Capture& capture) {
        return placeInName(capture.path).coordinates.isEmpty() || numbers[&capture] >= highestRank
                   ? std::nullopt
                   : std::optional(int(numbers[&capture]));
    });
}

// Each replica counts its ranks from 0. Its number is in the files' names, or else follows their order.
bool claimByReplicas(const Processes& processes, Renumbering& result)
{
    std::int64_t stride = 1;
    for (const std::vector<Capture*>& captures : processes)
        stride = std::max<std::int64_t>(
            {stride, *captures.front()->claim + 1, captures.front()->rank().info.worldSize.value_or(0)});
    for (const bool trustsNames : {true, false}) {
        std::map<int, int> seen;
        std::map<const Capture*, int> bases;
        const auto numberOf = [&](const Capture& capture) -> std::optional<int> {
            const std::optional<int> replica =
                trustsNames ? placeInName(capture.path).coordinates[Parallelism::Replica] : seen[*capture.claim]++;
            if (!replica || (*replica + 1) * stride > highestRank)
                return std::nullopt;
            return (bases[&capture] = int(*replica * stride)) + *capture.claim;
        };
        if (!claimAll(processes, numberOf))
            continue;
        for (const std::vector<Capture*>& captures : processes) {
            for (const Capture* capture : captures)
                result.worldBases[capture] = bases[captures.front()];
        }
        result.source = std::string("They are treated as replicas, and numbered consecutively in the order of ") +
                        (trustsNames ? "the replicas in their files' names." : "their files.");
        return true;
    }
    return false;
}

} // namespace

std::optional<int> rankFromPath(const std::filesystem::path& file)
{
    if (const auto number = rankFromName(pathText(file.filename())))
        return number;
    std::error_code error;
    return rankFromName(pathText(std::filesystem::absolute(file, error).lexically_normal().parent_path().filename()));
}

NamedPlace placeInName(const std::filesystem::path& file)
{
    const std::string name = toLower(pathText(file.filename()));
    Coordinates dashed;
    Coordinates undashed;
    for (const Parallelism axis : allAxes) {
        const std::string_view word = axisWords[std::size_t(axis)];
        for (std::size_t at = name.find(word); at != std::string::npos; at = name.find(word, at + 1)) {
            const bool isDashed = name[at + 2] == '-';
            const std::string_view rest =
                std::string_view(name).substr(at + 2 + (isDashed || name[at + 2] == '_' ? 1 : 0));
            const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789"));
            if ((at == 0 || std::isalpha(static_cast<unsigned char>(name[at - 1])) == 0) && !number.empty() &&
                number.size() <= 5)
                (isDashed ? dashed : undashed)[axis] = int(parseInteger(number).value_or(0));
        }
    }
    // Beside SGLang's "TP-1", "dp2" is part of a prefix that the user chose.
    if (!dashed.isEmpty())
        return {dashed, true};
    // No group has the size 0.
    return {undashed, std::ranges::count(undashed.places, std::optional(0)) > 0 ||
                          std::ranges::all_of(undashed.places, [](std::optional<int> own) { return own.has_value(); })};
}

bool areNamedAsOtherRanks(const std::filesystem::path& a, const std::filesystem::path& b)
{
    const NamedPlace first = placeInName(a);
    const NamedPlace second = placeInName(b);
    if (first.isCertain && second.isCertain && first.coordinates != second.coordinates)
        return true;
    const std::optional<int> own = rankFromName(pathText(a.filename()));
    const std::optional<int> other = rankFromName(pathText(b.filename()));
    return own && other && own != other;
}

Renumbering settleClaims(std::span<Capture* const> run)
{
    Renumbering result;
    std::vector<Capture*> claiming;
    std::set<int> claims;
    for (Capture* capture : run) {
        if (capture->claim)
            claims.insert(*claiming.emplace_back(capture)->claim);
    }
    const Processes processes = claims.size() < claiming.size() ? processesOf(claiming) : Processes();
    // A number that all files' names share, as in "lora_rank16", is no rank's.
    if (claims.size() == 1 && processes.size() > 1 &&
        std::ranges::none_of(claiming, [](const Capture* own) { return own->rank().info.declaredRank.has_value(); })) {
        for (Capture* capture : std::exchange(claiming, {}))
            capture->claim.reset();
    }
    if (claiming.empty()) {
        std::ranges::copy_if(run, std::back_inserter(claiming),
                             [](const Capture* own) { return placeInName(own->path).isCertain; });
        if (const Processes placed = processesOf(claiming); claimByPlaces(placed) && placed.size() > 1)
            result.source = "The traces have no rank numbers. Ranks are derived from the parallelism coordinates in "
                            "the file names.";
        return result;
    }
    if (processes.size() <= claims.size())
        return result;

    // Kineto's on-demand traces can all give one number, that of a broadcast's root.
    const bool isOneWorld = claims.size() == 1 && claiming.front()->rank().info.worldSize >= std::ssize(processes) &&
                            !placeInName(claiming.front()->path).coordinates[Parallelism::Replica];
    int next = 0;
    if (claimAll(processes, [](const Capture& capture) { return rankFromPath(capture.path); })) {
        result.source = "Rank numbers are taken from the file names.";
        // Those count through all replicas, and the traces within their own.
        for (const Capture* capture : isOneWorld ? std::vector<Capture*>() : claiming)
            result.worldBases[capture] = std::max(*capture->claim - *capture->file->claimedRank, 0);
    } else if (isOneWorld || !claimByReplicas(processes, result)) {
        const bool isByNames = claimByPlaces(processes);
        if (!isByNames)
            claimAll(processes, [&](const Capture&) { return next++; });
        result.source = isByNames ? "Rank numbers are taken from the file names."
                                  : "Ranks are numbered in file order, which may not be the real order.";
    }
    result.source.insert(0, "Traces of different processes claim the same rank. ");
    return result;
}

std::vector<std::optional<int>> numberRanks(std::span<const Capture> captures)
{
    std::set<int> taken;
    bool ranksHaveWork = false;
    for (const Capture& capture : captures) {
        if (capture.claim) {
            taken.insert(*capture.claim);
            ranksHaveWork |= capture.rank().hasWork();
        }
    }
    std::vector<std::optional<int>> numbers;
    std::map<std::string_view, std::size_t> lastOfProcess;
    int next = 0;
    for (const Capture& capture : captures) {
        if (capture.claim || (ranksHaveWork && !capture.rank().hasWork())) {
            numbers.push_back(capture.claim);
            continue;
        }
        // Other profilers give every process the same made-up id.
        const auto [last, isNew] = lastOfProcess.try_emplace(capture.process, numbers.size());
        const std::size_t earlier = std::exchange(last->second, numbers.size());
        const bool goesOn = !isNew && producerNamed(capture.rank().info.producer).hasCudaRecords && capture.hasDate() &&
                            gapBetween(captures[earlier].extent, capture.extent) >= 0;
        // A further GPU of a rank must not take the place of another rank of its world.
        if (const RankInfo& info = capture.rank().info; info.sharesFile && !taken.empty())
            next = std::max(next, info.worldSize.value_or(0));
        while (taken.contains(next))
            ++next;
        numbers.push_back(goesOn ? numbers[earlier] : next++);
    }
    return numbers;
}

} // namespace traceloom
