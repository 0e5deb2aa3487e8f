#pragma once

#include "core/base/memory_budget.h"
#include "core/base/number_set.h"
#include "core/model/rank.h"

#include <atomic>
#include <map>
#include <stdexcept>

namespace traceloom {

struct Job;
struct JobRank;
struct RankLayout;

// A rank's slices cannot be had. The text is a sentence that says why, or empty if they were not to be read.
struct DetailMissing : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Where a rank's slices can be read again.
class RankSource {
public:
    virtual ~RankSource() = default;
    // Throws DetailMissing and Cancelled.
    virtual std::shared_ptr<const Rank> read(const std::stop_token& stop) const = 0;
    virtual std::shared_ptr<const RankLayout> layOut(const Rank& rank, const std::stop_token& stop) const = 0;
    virtual MemoryBudget& budget() const = 0;
    // The files that it takes and that are not on this machine.
    virtual std::vector<std::string> absentFiles() const = 0;
    // A sentence if its stored slices were found damaged, so that its trace had to be read instead.
    virtual std::string damage() const { return {}; }
    // A sentence if it is known that read() will fail, though no file is absent. Neither of these two waits for that.
    virtual std::string obstacle() const { return {}; }
};

// The rank's slices, from its source and checked against its summary. The reservation is for as long as they are held.
std::pair<std::shared_ptr<const Rank>, MemoryBudget::Reservation> readDetail(const JobRank& rank,
                                                                             const std::stop_token& stop);

// Records, for one piece of work on any threads, the ranks that its result lacks.
class Coverage {
public:
    enum class Reach : std::uint8_t { Memory, Files };

    struct Lack {
        std::vector<std::string> absentFiles;
        std::string why;

        // For the codec.
        static auto members(auto& lack) { return std::tie(lack.absentFiles, lack.why); }
    };
    using Lacks = std::map<int, Lack>; // by rank

    explicit Coverage(Reach reach = Reach::Files) : m_reach(reach) {}

    Reach reach() const { return m_reach; }
    void leaveOut(const JobRank& rank, std::string_view why);
    void include(const Coverage& other) { include(other.lacks()); }
    void include(const Lacks& lacks);
    Lacks lacks() const;

    bool isWhole() const { return leftOutCount() == 0; }
    std::size_t leftOutCount() const;
    // Whether reading their files would bring in some of them.
    bool couldReachMore() const;
    // Sentences on what is lacking, why, and which files to fetch.
    std::string description() const;
    // Empty until a rank has been read.
    std::string progressText() const;

    // The progress of the present pass over the ranks.
    std::atomic<std::int64_t> ranksToRead = 0;
    std::atomic<std::int64_t> ranksRead = 0;

private:
    const Reach m_reach;
    mutable std::mutex m_mutex;
    Lacks m_lacks;
};

// "rank 5", "ranks 0-3,7", or "890 ranks" where a list would be too long.
std::string ranksText(const std::vector<int>& numbers);
// "a", "a and b", "a, b, c and 12 more".
std::string shortList(const std::vector<std::string>& items, std::size_t most = 3);

} // namespace traceloom
