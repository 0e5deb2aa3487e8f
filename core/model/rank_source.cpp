#include "core/model/rank_source.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/job.h"
#include "core/model/rank_summary.h"

namespace traceloom {

std::pair<std::shared_ptr<const Rank>, MemoryBudget::Reservation> readDetail(const JobRank& rank,
                                                                             const std::stop_token& stop)
{
    MemoryBudget::Reservation reservation = rank.source->budget().reserve(rank.summary->detailBytes * 3 / 2, stop);
    std::shared_ptr<const Rank> read = rank.source->read(stop);
    // The digest holds positions among the steps, the tracks and the rows.
    if (const Rank& outline = *rank.summary->outline;
        read->fingerprint() != outline.fingerprint() || read->steps.size() != outline.steps.size() ||
        read->tracks.size() != outline.tracks.size() || read->size() < rank.summary->leastRows)
        throw DetailMissing(read->info.files.front() + " has changed since it was first read. Open the job again.");
    return {std::move(read), std::move(reservation)};
}

void Coverage::leaveOut(const JobRank& rank, std::string_view why)
{
    const std::lock_guard lock(m_mutex);
    m_lacks[rank.number] = {rank.source->absentFiles(), std::string(why)};
}

void Coverage::include(const Lacks& lacks)
{
    const std::lock_guard lock(m_mutex);
    m_lacks.insert(lacks.begin(), lacks.end());
}

Coverage::Lacks Coverage::lacks() const
{
    const std::lock_guard lock(m_mutex);
    return m_lacks;
}

std::size_t Coverage::leftOutCount() const
{
    const std::lock_guard lock(m_mutex);
    return m_lacks.size();
}

bool Coverage::couldReachMore() const
{
    const std::lock_guard lock(m_mutex);
    return std::ranges::any_of(
        m_lacks, [](const auto& entry) { return entry.second.absentFiles.empty() && entry.second.why.empty(); });
}

std::string Coverage::description() const
{
    constexpr std::size_t mostCauses = 3;
    const std::lock_guard lock(m_mutex);
    std::vector<int> numbers;
    std::vector<std::string> absent;
    std::vector<std::string> causes;
    for (const auto& [number, lack] : m_lacks) {
        numbers.push_back(number);
        for (const std::string& file : lack.absentFiles)
            absent.push_back(pathText(pathFromText(file).filename()));
        if (causes.size() < mostCauses && lack.absentFiles.empty() && !lack.why.empty() &&
            std::ranges::count(causes, lack.why) == 0)
            causes.push_back(lack.why);
    }
    std::string lacking = "This result leaves out " + ranksText(numbers);
    for (const std::string& cause : causes)
        lacking.append(&cause == causes.data() ? ". " : " ").append(cause);
    if (!causes.empty())
        return lacking;
    if (absent.empty())
        return lacking + ", whose slices are not in memory.";
    return lacking + ": it needs individual slices, and this index has only summaries. Put " + shortList(absent) +
           " next to the index.";
}

std::string Coverage::progressText() const
{
    return ranksRead > 0 ? "Reading ranks: " + formatCount(ranksRead) + " of " + formatCount(ranksToRead) : "";
}

std::string ranksText(const std::vector<int>& numbers)
{
    NumberSet set;
    for (const int number : numbers)
        set.insert(number);
    const std::string list = set.toString();
    if (list.size() > 40 || std::ranges::any_of(numbers, [](int number) { return number >= comparedRankBase; }))
        return counted(std::ssize(numbers), "rank");
    return (set.isSingle() ? "rank " : "ranks ") + list;
}

std::string shortList(const std::vector<std::string>& items, std::size_t most)
{
    const std::size_t shown = items.size() <= most + 1 ? items.size() : most;
    std::string list;
    for (std::size_t i = 0; i < shown; ++i)
        list.append(i == 0 ? "" : i + 1 == items.size() ? " and " : ", ").append(items[i]);
    return shown < items.size() ? list + " and " + formatCount(std::int64_t(items.size() - shown)) + " more" : list;
}

} // namespace traceloom
