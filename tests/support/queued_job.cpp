#include "tests/support/queued_job.h"

#include <random>

namespace traceloom::test {
namespace {

constexpr Nanos us = 1000;
constexpr Nanos firstStart = 1'000'000 * us;
constexpr int backwardThread = Trace::hostThread + 1;

class QueueSimulator {
public:
    explicit QueueSimulator(const QueuedJob& job) : m_job(job), m_random(job.seed)
    {
        for (int number = 0; number < job.ranks; ++number)
            m_ranks.push_back({number, Trace(number).member(R"("host_name": "a")")});
        for (m_step = 1; m_step <= job.steps; ++m_step) {
            for (Machine& rank : m_ranks)
                beginStep(rank);
            for (int layer = 0; layer < job.layers; ++layer)
                runLayer();
            for (Machine& rank : m_ranks)
                endStep(rank);
        }
    }

    struct Machine {
        int number = 0;
        Trace trace;
        Nanos host = firstStart; // until when each is busy
        Nanos stream = 0;
        Nanos callStream = 0;
        Nanos stepStart = 0;
    };

    const std::vector<Machine>& ranks() const { return m_ranks; }

private:
    Nanos lengthOf(std::string_view piece, const Machine& rank, Nanos usual, bool isOptional = false)
    {
        double length = double(usual * us) * (0.99 + double(m_random() % 200) / 1e4);
        bool isAsked = !isOptional;
        for (const QueuedJob::Factor& factor : m_job.factors) {
            length *= factor(piece, rank.number, m_step);
            isAsked |= factor(piece, rank.number, m_step) != 1;
        }
        return isAsked ? Nanos(length) : 0;
    }

    static void spend(Machine& rank, const char* category, const char* name, Nanos length)
    {
        if (length > 0)
            rank.trace.host(category, name, rank.host, length);
        rank.host += length;
    }

    // Returns when its work could start.
    Nanos launch(Machine& rank, const char* name, int thread)
    {
        const Nanos length = lengthOf("operator", rank, 20) + 4;
        rank.trace.slice("cpu_op", name, Trace::hostProcess, thread, rank.host, length)
            .launch(++m_correlation, rank.host + length / 2, length / 2, thread);
        rank.host += length;
        return rank.host + 5 * us;
    }

    void compute(Machine& rank, const char* caller, const char* piece, Nanos usual, int thread = Trace::hostThread)
    {
        const Nanos start = std::max(launch(rank, caller, thread), rank.stream + us);
        const Nanos length = lengthOf(piece, rank, usual) + 1;
        const bool isCopy = piece == std::string_view("copy");
        rank.trace.slice(isCopy ? "gpu_memcpy" : "kernel", isCopy ? m_job.copyName : piece, 0, 7, start, length,
                         "\"correlation\": " + std::to_string(m_correlation));
        rank.stream = start + length;
    }

    void beginStep(Machine& rank)
    {
        rank.stepStart = rank.host;
        rank.host += us;
        spend(rank, "python_function", "data.py(5): next_batch", lengthOf("next_batch", rank, 100));
        spend(rank, "python_function", "<built-in function collect>", lengthOf("collect", rank, 1000, true));
        spend(rank, "cuda_runtime", "cudaFree", lengthOf("cudaFree", rank, 1000, true));
        compute(rank, "aten::copy_", "copy", 20);
    }

    void runLayer()
    {
        const int thread = m_job.overlaps ? backwardThread : Trace::hostThread;
        std::vector<std::pair<Nanos, int>> arrivals;
        for (Machine& rank : m_ranks) {
            const Nanos start = rank.host;
            compute(rank, "aten::mm", "gemm", 400, thread);
            compute(rank, "aten::scaled_dot_product_attention", "attention", 200, thread);
            const Nanos launched = launch(rank, "nccl:all_reduce", thread);
            arrivals.emplace_back(std::max({launched, rank.stream + 2 * us, rank.callStream + us}), m_correlation);
            rank.trace.slice("python_function", "model.py(20): layer", Trace::hostProcess, thread, start,
                             rank.host - start);
        }
        const Nanos end = std::ranges::max(arrivals).first + lengthOf("transfer", m_ranks.front(), 100) + 1;
        ++m_sequence;
        for (Machine& rank : m_ranks) {
            const auto [start, correlation] = arrivals[rank.number];
            rank.trace.slice("kernel", "ncclKernel_AllReduce", 0, 20, start, end - start,
                             R"("Collective name": "allreduce", "Process Group Name": "0", "In msg nelems": 1048576, )"
                             R"("dtype": "Float", "Group size": )" +
                                 std::to_string(m_job.ranks) + ", \"Seq\": " + std::to_string(m_sequence) +
                                 ", \"correlation\": " + std::to_string(correlation));
            rank.callStream = end;
            rank.stream = m_job.overlaps ? rank.stream : end;
        }
    }

    void endStep(Machine& rank)
    {
        rank.stream = std::max(rank.stream, rank.callStream);
        compute(rank, "aten::add_", "update", 50);
        spend(rank, "cuda_runtime", "cudaStreamSynchronize", rank.stream + 2 * us - rank.host);
        rank.trace.host("python_function", "train.py(10): train_step", rank.stepStart + 1, rank.host - rank.stepStart)
            .step(m_step, rank.stepStart, rank.host + us - rank.stepStart);
        rank.host += us;
    }

    const QueuedJob& m_job;
    std::mt19937 m_random;
    std::vector<Machine> m_ranks;
    int m_step = 0;
    int m_correlation = 0;
    int m_sequence = 0;
};

} // namespace

QueuedJob QueuedJob::with(std::string piece, double factor, std::optional<int> rank) const
{
    return with([piece = std::move(piece), factor, rank](std::string_view own, int ownRank, int) {
        const bool isMeant = piece.empty() ? own == "gemm" || own == "attention" || own == "update" : own == piece;
        return isMeant && rank.value_or(ownRank) == ownRank ? factor : 1;
    });
}

QueuedJob QueuedJob::with(Factor factor) const
{
    QueuedJob changed = *this;
    changed.factors.push_back(std::move(factor));
    return changed;
}

std::vector<Trace> QueuedJob::traces() const
{
    const QueueSimulator simulator(*this);
    std::vector<Trace> all;
    for (const QueueSimulator::Machine& rank : simulator.ranks())
        all.push_back(rank.trace);
    return all;
}

void QueuedJob::write(const Folder& folder) const
{
    int rank = 0;
    for (const Trace& trace : traces())
        folder.write(QString("rank%1.json").arg(rank++), trace.json());
}

double QueuedJob::meanStep() const
{
    const QueueSimulator simulator(*this);
    double sum = 0;
    for (const QueueSimulator::Machine& rank : simulator.ranks())
        sum += double(rank.stream - firstStart);
    return sum / ranks / steps;
}

} // namespace traceloom::test
