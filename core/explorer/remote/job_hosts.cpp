#include "core/explorer/remote/job_hosts.h"

namespace traceloom {

std::vector<std::shared_ptr<const Connection>> connectionsOf(const Job& job)
{
    std::vector<std::shared_ptr<const Connection>> all = job.connections;
    if (job.comparison)
        std::ranges::copy(job.comparison->run->connections, std::back_inserter(all));
    return all;
}

std::string connectionProblemOf(const Job& job)
{
    for (const std::shared_ptr<const Connection>& connection : connectionsOf(job)) {
        if (std::string problem = connection->problem(); !problem.empty())
            return problem;
    }
    return {};
}

const Diagnostic* remoteFailureOf(const Job& job)
{
    const auto failure = std::ranges::find(job.diagnostics, "remote-failed", &Diagnostic::code);
    return failure != job.diagnostics.end() ? &*failure : nullptr;
}

bool isOffline(const Job& job)
{
    return std::ranges::count(job.diagnostics, "remote-offline", &Diagnostic::code) > 0 ||
           (job.comparison && isOffline(*job.comparison->run));
}

} // namespace traceloom
