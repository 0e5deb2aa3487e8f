#include "tests/support/simulated_job.h"

#include <numeric>
#include <random>

namespace traceloom::test {
namespace {

constexpr Nanos microsecond = 1000;

// All ranks advance together, one operation at a time.
class Simulator {
public:
    explicit Simulator(const Simulation& job)
        : m_job(job), m_random(job.seed), m_now(job.size(), 1'000'000 * microsecond), m_stepStart(m_now)
    {
        for (int rank = 0; rank < job.size(); ++rank)
            m_traces.emplace_back(rank).member(std::string("\"host_name\": \"") + (isOnSecondHost(rank) ? "b" : "a") +
                                               '"');
    }

    std::vector<Trace> run() &&
    {
        const int stageSize = m_job.tensorRanks * m_job.replicas;
        for (int step = 1; step <= m_job.steps; ++step) {
            m_stepStart = m_now;
            for (int rank = 0; rank < m_job.size(); ++rank) {
                if (rank < stageSize)
                    stayOnHost(rank, "load_batch", (has(Fault::SlowHost, rank) ? 2500 : 200) * microsecond);
                if (m_job.hiccupPercent > 0 && m_random() % 100 < m_job.hiccupPercent)
                    stayOnHost(rank, "hiccup", Nanos(300 + m_random() % 400) * microsecond);
                if (has(Fault::Pause, rank) && step == 3)
                    stayOnHost(rank, "collect_garbage", 9000 * microsecond);
            }
            for (int first = 0; first < m_job.size(); first += stageSize)
                runStage(first, stageSize);
            communicate("world", 0, m_job.size(), 1, 1);
            for (int rank = 0; rank < m_job.size(); ++rank)
                m_traces[rank].step(step, clockOf(rank, m_stepStart[rank]),
                                    clockOf(rank, m_now[rank]) - clockOf(rank, m_stepStart[rank]));
        }
        return std::move(m_traces);
    }

private:
    bool has(Fault fault, int rank) const { return m_job.fault == fault && m_job.faultyRank == rank; }
    bool isOnSecondHost(int rank) const { return rank >= m_job.size() / 2; }
    Nanos varied(double time) { return Nanos(time * (1 + m_job.noise * (double(m_random() % 1000) / 1000 - 0.5))); }
    Nanos clockOf(int rank, Nanos time) const
    {
        return time + (isOnSecondHost(rank)
                           ? m_job.clockOffset + Nanos(m_job.clockDrift * double(time - 1'000'000 * microsecond))
                           : 0);
    }

    void runStage(int first, int size)
    {
        const bool isHeavy = m_job.fault == Fault::HeavyStage && m_job.faultyRank == first;
        for (int layer = 0; layer < (isHeavy ? 4 : 2); ++layer) {
            for (int rank = first; rank < first + size; ++rank) {
                const double speed = has(Fault::SlowDevice, rank) ? 1.3 : 1;
                launch(rank, "gemm", varied(1500 * microsecond * speed));
                launch(rank, "attention", varied(500 * microsecond * (has(Fault::SlowKernel, rank) ? 3 : speed)));
            }
            for (int rank = first; rank < first + size; rank += m_job.tensorRanks)
                communicate("tensor", rank, m_job.tensorRanks, 1, 1 << 20);
        }
        for (int rank = first; rank < first + size && first + size < m_job.size(); ++rank)
            communicate("pipeline", rank, 2, size, 1 << 20);
        for (int rank = first; rank < first + m_job.tensorRanks; ++rank)
            communicate("data", rank, m_job.replicas, m_job.tensorRanks, 1 << 22);
    }

    void stayOnHost(int rank, const char* name, Nanos usual)
    {
        const Nanos time = varied(double(usual));
        m_traces[rank].host("python_function", name, clockOf(rank, m_now[rank] + microsecond), time);
        m_now[rank] += time + 2 * microsecond;
    }

    void launch(int rank, const std::string& name, Nanos duration, int stream = 7, const std::string& args = {})
    {
        const Nanos start = m_now[rank] + 5 * microsecond;
        ++m_correlation;
        m_traces[rank]
            .launch(m_correlation, clockOf(rank, m_now[rank] + microsecond), 2 * microsecond)
            .slice("kernel", name, 0, stream, clockOf(rank, start),
                   clockOf(rank, start + duration) - clockOf(rank, start),
                   "\"correlation\": " + std::to_string(m_correlation) + args);
        m_now[rank] = start + duration;
    }

    void communicate(const std::string& kind, int first, int count, int stride, int elements)
    {
        const bool isMessage = kind == "pipeline";
        const int firstOfGroup = isMessage ? first % stride : first;
        std::string members;
        for (int i = 0; i < (isMessage ? m_job.stages : count); ++i)
            members += (i == 0 ? "" : ", ") + std::to_string(firstOfGroup + i * stride);
        Nanos end = 0;
        bool isSlow = false;
        for (int rank = first; rank < first + count * stride; rank += stride) {
            end = std::max(end, m_now[rank]);
            isSlow |= has(Fault::SlowLink, rank);
        }
        end += varied((20.0 * microsecond + elements / 8.0) * (isSlow ? 4 : 1));
        for (int rank = first; count > 1 && rank < first + count * stride; rank += stride) {
            const std::string operation = !isMessage ? "allreduce" : rank == first ? "send" : "recv";
            const QString args =
                QString(
                    R"(, "Collective name": "%1", "In msg nelems": %2, "dtype": "Float", "Process Group Name": "%3%4", )"
                    R"("Process Group Description": "%3", "Process Group Ranks": "[%5]", "Dst Rank": %6, "Src Rank": %7)")
                    .arg(operation.c_str())
                    .arg(elements)
                    .arg(kind.c_str())
                    .arg(firstOfGroup)
                    .arg(members.c_str())
                    .arg(first + stride)
                    .arg(first);
            launch(rank, isMessage ? "ncclKernel_SendRecv" : "ncclKernel_AllReduce",
                   end - m_now[rank] + Nanos(m_random() % 3000), 20 + int(kind.size()),
                   m_job.namesGroups ? args.toStdString() : "");
        }
    }

    const Simulation& m_job;
    std::mt19937 m_random;
    std::vector<Nanos> m_now;
    std::vector<Nanos> m_stepStart;
    std::vector<Trace> m_traces;
    int m_correlation = 0;
};

} // namespace

std::vector<Trace> Simulation::traces() const
{
    return Simulator(*this).run();
}

void Simulation::write(const Folder& folder) const
{
    int rank = 0;
    for (const Trace& trace : traces())
        folder.write(QString("rank%1.json").arg(rank++), trace.json());
}

} // namespace traceloom::test
