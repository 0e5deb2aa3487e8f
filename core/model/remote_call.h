#pragma once

#include "core/base/codec.h"
#include "core/model/scope.h"

// Work on all slices of a job that lies on another machine is done there. Each task has both its ends beside the work
// itself. What they encode is part of the protocol: see remoteProtocolVersion.
namespace traceloom {

enum class RemoteTask : std::uint8_t { Answers, LitRows, Matches, SliceTotals, CallTimes, Query, SliceList };

using SettingTexts = std::map<std::string, std::string, std::less<>>;

// What a highlight can be found again from.
struct HighlightOrigin {
    std::vector<std::string> recipe; // empty for none
    Scope scope;
    SettingTexts settings;

    bool operator==(const HighlightOrigin&) const = default;
};

struct RemoteCall {
    RemoteTask task = RemoteTask::Answers;
    std::string arguments;
    Scope scope;
    SettingTexts settings;
    HighlightOrigin highlight;
    JobSettings ofJob;
    std::optional<StepPair> comparedSteps;
};

// Throws BadEncoding for what makes no sense, since the other side is trusted no more than a file.
using ResultReader = std::function<void(Decoder&)>;

class RemoteJob {
public:
    virtual ~RemoteJob() = default;

    virtual const std::string& host() const = 0;
    // Whether its summaries have come without their stored results, and so answer little.
    virtual bool isLean() const = 0;
    // `compared` is null or on the same host. False if the host cannot be reached, and the result is not in the cache.
    // Throws Cancelled, and std::runtime_error with a sentence.
    virtual bool call(const RemoteCall& call, const RemoteJob* compared, const Execution& execution,
                      const ResultReader& read) const = 0;
};

// Calls on the host of one job, as it is now. It keeps no rank alive.
class RemoteCaller {
public:
    // Unset for a job on this machine.
    static std::optional<RemoteCaller> of(const Job& job, const Scope& scope, SettingTexts settings = {},
                                          HighlightOrigin highlight = {});
    // Unset also if all ranks in scope are in memory, or the execution reaches no further.
    static std::optional<RemoteCaller> ifNeeded(const Job& job, const Scope& scope, const Execution& execution,
                                                SettingTexts settings = {}, HighlightOrigin highlight = {});

    // Whether the job is compared with a run that its host does not have.
    bool lacksComparison() const { return m_lacksComparison; }
    bool isLean() const { return m_job->isLean(); }
    RemoteCaller withHighlight(HighlightOrigin highlight) const;
    bool call(RemoteTask task, std::string arguments, const Execution& execution, const ResultReader& read) const;

private:
    std::shared_ptr<const RemoteJob> m_job;
    std::shared_ptr<const RemoteJob> m_compared;
    bool m_lacksComparison = false;
    RemoteCall m_call;
};

inline void requireSense(bool makesSense)
{
    if (!makesSense)
        throw BadEncoding();
}

void putDiagnostics(Encoder& out, std::span<const Diagnostic> diagnostics);
std::vector<Diagnostic> takeDiagnostics(Decoder& in);

} // namespace traceloom
