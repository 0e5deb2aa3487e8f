#include "tests/support/host_program.h"

#include "core/analysis/registry.h"

namespace traceloom::test {

constexpr Nanos microsecond = 1000;

HostProgram::HostProgram(Setup setup)
    : m_setup(std::move(setup)), m_trace(m_setup.rank), m_now(m_setup.start * microsecond)
{
    m_trace.member(R"("baseTimeNanoseconds": 1767225600000000000, "host_name": ")" + m_setup.host + '"');
    if (!m_setup.more.empty())
        m_trace.member(m_setup.more);
}

HostProgram& HostProgram::idle(Nanos length)
{
    m_now += length * microsecond;
    return *this;
}

void HostProgram::work(const char* category, const std::string& name, Nanos length, const std::string& args, int stream)
{
    const std::string id = "\"correlation\": " + std::to_string(m_correlation++);
    m_trace.slice("cuda_runtime", "cudaLaunchKernel", m_setup.process, 1, m_now, microsecond, id)
        .slice(category, name, m_setup.device, stream, m_now + 2 * microsecond, length * microsecond,
               id + (args.empty() ? "" : ", ") + args);
    idle(length + 2);
}

HostProgram& HostProgram::kernel(const std::string& name, Nanos length, const std::string& args, int stream)
{
    work("kernel", name, length, args, stream);
    return *this;
}

HostProgram& HostProgram::copyIn()
{
    work("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 5, {}, 7);
    return *this;
}

HostProgram& HostProgram::synchronise()
{
    return range(
        "cudaStreamSynchronize", [this] { idle(1); }, "cuda_runtime");
}

HostProgram& HostProgram::allReduce(Nanos end, std::optional<int> sequence)
{
    return kernel("ncclKernel_AllReduce", end - now() - 2,
                  R"("Collective name": "allreduce", "Process Group Name": "g")" +
                      (sequence ? ", \"Seq\": " + std::to_string(*sequence) : ""),
                  20);
}

HostProgram& HostProgram::range(const std::string& name, const std::function<void()>& body, const std::string& category,
                                const std::string& args)
{
    const Nanos start = m_now;
    m_now += microsecond;
    body();
    m_trace.slice(category, name, m_setup.process, 1, start, m_now - start, args);
    return idle(1);
}

HostProgram& HostProgram::pass(int layers, Nanos each)
{
    kernel("embedding", 10);
    for (int layer = 0; layer < layers; ++layer)
        kernel("gemm", each).kernel("attention", each).kernel("gemm", each);
    return kernel("head", 10);
}

HostProgram& HostProgram::optimise(const std::string& name)
{
    return range("Optimizer.step#" + name + ".step", [this] { kernel("update", 10); });
}

std::string columnsOf(const Job& job, const char* table, const std::vector<std::string>& columns)
{
    const Table whole = runAnalysis(table, job);
    Table part{whole.name};
    part.rows.resize(whole.rows.size());
    for (const std::string& name : columns) {
        const auto place = std::size_t(std::ranges::find(whole.columns, name, &Column::name) - whole.columns.begin());
        part.columns.push_back(whole.columns.at(place));
        for (std::size_t row = 0; row < whole.rows.size(); ++row)
            part.rows[row].push_back(whole.rows[row][place]);
    }
    std::string text = rowsOf(part);
    std::erase(text, '\r');
    std::ranges::replace(text, '\n', ' ');
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool hasCode(const Job& job, std::string_view code)
{
    return std::ranges::count(job.diagnostics, code, &Diagnostic::code) > 0;
}

} // namespace traceloom::test
