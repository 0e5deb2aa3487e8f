#include "core/explorer/remote/hosted_job.h"

#include "core/explorer/remote/run_messages.h"
#include "core/layout/rank_layout.h"

namespace traceloom {
namespace {

class HostedJob final : public RemoteJob {
public:
    explicit HostedJob(HostedRun hosted) : m_hosted(std::move(hosted)) {}

    const std::string& host() const override { return m_hosted.connection->host(); }
    bool isLean() const override { return m_hosted.isLean; }

    bool call(const RemoteCall& call, const RemoteJob* compared, const Execution& execution,
              const ResultReader& read) const override
    {
        const auto* other = dynamic_cast<const HostedJob*>(compared);
        const std::string question = encodeQuestion(
            TaskRequest{m_hosted.run, other != nullptr ? std::optional(other->m_hosted.run) : std::nullopt, call});
        Coverage::Lacks lacks;
        std::vector<std::string> reply;
        const auto onMessage = [&](std::string_view message, std::string_view packed) {
            requireSense(reply.empty());
            Decoder in(message);
            lacks = in.take<Coverage::Lacks>();
            read(in);
            reply.emplace_back(packed);
        };
        const auto onProgress = [&](const RemoteProgress& progress) { noteProgress(progress, execution); };
        const ReplyReader reader{m_hosted.mostBytes(), onMessage, onProgress};
        // A query may ask for the time, or for a random number.
        const bool mayVary = call.task == RemoteTask::Query;
        if (mayVary || !m_hosted.cache.recall(question, reader)) {
            try {
                reply.clear();
                m_hosted.connection->ask(question, reader, execution.stop);
            } catch (const Unreachable&) {
                reply.clear();
                return mayVary && m_hosted.cache.recall(question, reader);
            }
            if (reply.empty())
                throw RemoteFailure(host() + " sent no result.");
            if (lacks.empty())
                m_hosted.cache.keep(question, reply);
        }
        if (execution.coverage) {
            execution.coverage->include(lacks);
            const auto ranks = std::uint64_t(std::max<std::int64_t>(execution.coverage->ranksToRead, 1));
            noteProgress({ranks, ranks}, execution);
        }
        return true;
    }

private:
    static void noteProgress(const RemoteProgress& progress, const Execution& execution)
    {
        if (!execution.coverage)
            return;
        execution.coverage->ranksToRead = std::int32_t(progress.total);
        execution.coverage->ranksRead = std::int32_t(progress.done);
    }

    const HostedRun m_hosted;
};

class HostedSource final : public RankSource {
public:
    HostedSource(std::shared_ptr<const HostedRun> hosted, std::uint64_t identity, std::string path, bool hasSlices)
        : m_hosted(std::move(hosted)), m_identity(identity), m_path(std::move(path)), m_hasSlices(hasSlices)
    {
    }

    std::shared_ptr<const Rank> read(const std::stop_token& stop) const override
    {
        Connection& connection = *m_hosted->connection;
        if (!m_hasSlices)
            throw DetailMissing(m_path + " is not on " + connection.host() + ".");
        std::shared_ptr<Rank> rank;
        const auto take = [&](std::string_view message, std::string_view) {
            rank = std::make_shared<Rank>(decodeSentRank(message));
            rank->info.files = {m_path};
        };
        try {
            connection.ask(encodeQuestion(SlicesRequest{m_hosted->run.address, m_identity}),
                           {m_hosted->mostBytes(), take}, stop);
        } catch (const RemoteFailure& failure) {
            throw DetailMissing(failure.what());
        }
        if (!rank)
            throw DetailMissing(connection.host() + " sent no slices.");
        return rank;
    }

    std::shared_ptr<const RankLayout> layOut(const Rank& rank, const std::stop_token& stop) const override
    {
        return layOutRank(rank, stop);
    }
    MemoryBudget& budget() const override { return *m_hosted->budget; }
    std::vector<std::string> absentFiles() const override
    {
        return m_hasSlices ? std::vector<std::string>() : std::vector{m_path};
    }
    std::string obstacle() const override { return m_hosted->connection->problem(); }

private:
    const std::shared_ptr<const HostedRun> m_hosted;
    const std::uint64_t m_identity;
    const std::string m_path;
    const bool m_hasSlices;
};

} // namespace

std::shared_ptr<const RemoteJob> remoteJobOf(HostedRun hosted)
{
    return std::make_shared<const HostedJob>(std::move(hosted));
}

std::shared_ptr<const RankSource> remoteSourceOf(std::shared_ptr<const HostedRun> hosted, std::uint64_t identity,
                                                 const LoadedFile& file, bool hasSlices)
{
    return std::make_shared<const HostedSource>(std::move(hosted), identity, file.path, hasSlices);
}

} // namespace traceloom
