#include "core/model/remote_call.h"

namespace traceloom {
namespace {

auto sentPartsOf(MaybeConst<Diagnostic> auto& it)
{
    return std::tie(it.severity, it.code, it.message, it.count, it.first.byte, it.first.time, it.first.excerpt, it.file,
                    it.rank);
}

} // namespace

std::optional<RemoteCaller> RemoteCaller::of(const Job& job, const Scope& scope, SettingTexts settings,
                                             HighlightOrigin highlight)
{
    if (!job.remote)
        return std::nullopt;
    RemoteCaller caller;
    caller.m_job = job.remote;
    caller.m_call = {
        .scope = scope, .settings = std::move(settings), .highlight = std::move(highlight), .ofJob = job.settings};
    if (const std::optional<Comparison>& comparison = job.comparison) {
        const std::shared_ptr<const RemoteJob>& other = comparison->run->remote;
        caller.m_lacksComparison = !other || other->host() != job.remote->host();
        if (!caller.m_lacksComparison) {
            caller.m_compared = other;
            caller.m_call.comparedSteps = comparison->steps;
        }
    }
    return caller;
}

std::optional<RemoteCaller> RemoteCaller::ifNeeded(const Job& job, const Scope& scope, const Execution& execution,
                                                   SettingTexts settings, HighlightOrigin highlight)
{
    if (!job.remote || (execution.coverage && execution.coverage->reach() == Coverage::Reach::Memory))
        return std::nullopt;
    const bool hasAll = std::ranges::all_of(drawnRanksIn(scope, job), &JobRank::hasDetail) &&
                        std::ranges::all_of(job.snapshots, &JobRank::hasDetail);
    return hasAll ? std::nullopt : of(job, scope, std::move(settings), std::move(highlight));
}

RemoteCaller RemoteCaller::withHighlight(HighlightOrigin highlight) const
{
    RemoteCaller other = *this;
    other.m_call.highlight = std::move(highlight);
    return other;
}

bool RemoteCaller::call(RemoteTask task, std::string arguments, const Execution& execution,
                        const ResultReader& read) const
{
    RemoteCall own = m_call;
    own.task = task;
    own.arguments = std::move(arguments);
    return m_job->call(own, m_compared.get(), execution, read);
}

void putDiagnostics(Encoder& out, std::span<const Diagnostic> diagnostics)
{
    out.put(diagnostics.size());
    for (const Diagnostic& diagnostic : diagnostics)
        out.put(sentPartsOf(diagnostic));
}

std::vector<Diagnostic> takeDiagnostics(Decoder& in)
{
    std::vector<Diagnostic> diagnostics;
    for (std::size_t left = in.takeCount(); left > 0; --left) {
        auto parts = sentPartsOf(diagnostics.emplace_back());
        in.get(parts);
        requireSense(diagnostics.back().severity <= Severity::Error);
    }
    return diagnostics;
}

} // namespace traceloom
