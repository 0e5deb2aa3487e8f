#include "core/base/format.h"
#include "core/base/parallel.h"
#include "tests/benchmarks/benchmarks.h"

#include <QDir>
#include <QSaveFile>
#include <isa-l/igzip_lib.h>

#include <random>

namespace traceloom::bench {
namespace {

constexpr int operatorsPerStep = 1200;
constexpr int hostProcess = 4100;

// Writes the events of one rank, a step at a time, laid out as Kineto does.
class StepWriter {
public:
    explicit StepWriter(int rank) : m_random(unsigned(rank)), m_hostTime(1'712'195'495'000'000'000 + rank * Nanos(1000))
    {
    }

    std::int64_t sliceCount() const { return m_slices; }

    std::string writeStep(int number)
    {
        const Nanos start = m_hostTime;
        for (int i = 0; i < operatorsPerStep; ++i)
            writeOperator(i, i < operatorsPerStep / 2 ? hostProcess : hostProcess + 1);
        m_hostTime = std::max(m_hostTime, m_streamTime[0]) + 200'000;
        writeSlice("user_annotation", "ProfilerStep#" + std::to_string(number), hostProcess, hostProcess,
                   {start, m_hostTime}, operatorArgs());
        return std::exchange(m_text, {});
    }

private:
    Nanos between(Nanos low, Nanos high) { return low + Nanos(m_random() % std::uint32_t(high - low)); }
    static std::string micros(Nanos time)
    {
        return std::to_string(time / 1000) + "." + std::to_string(1000 + time % 1000).substr(1);
    }
    static std::string place(int process, int thread, Nanos time)
    {
        return "\"pid\": " + std::to_string(process) + ", \"tid\": " + std::to_string(thread) +
               ", \"ts\": " + micros(time);
    }

    std::string operatorArgs()
    {
        return "\"External id\": " + std::to_string(++m_id) + ", \"Ev Idx\": " + std::to_string(m_slices);
    }

    void writeSlice(const char* category, const std::string& name, int process, int thread, TimeRange range,
                    const std::string& args)
    {
        m_text += std::string("  {\n    \"ph\": \"X\", \"cat\": \"") + category + "\", \"name\": \"" + name + "\", " +
                  place(process, thread, range.start) + ", \"dur\": " + micros(range.length()) +
                  ", \"args\": {\n      " + args + "\n    }\n  },\n";
        ++m_slices;
    }

    void writeFlow(char phase, int process, int thread, Nanos time)
    {
        m_text += std::string("  {\n    \"ph\": \"") + phase + "\", \"id\": " + std::to_string(m_id) + ", " +
                  place(process, thread, time) + ", \"cat\": \"ac2g\", \"name\": \"ac2g\"" +
                  (phase == 'f' ? ", \"bp\": \"e\"" : "") + "\n  },\n";
    }

    std::string writeApiCall(const char* name, int thread, char flowPhase)
    {
        const Nanos start = m_hostTime + between(200, 900);
        m_hostTime = start + between(1000, 6000);
        std::string ids = "\"External id\": " + std::to_string(m_id) + ", \"correlation\": " + std::to_string(m_id + 1);
        ++m_id;
        writeSlice("cuda_runtime", name, hostProcess, thread, {start, m_hostTime}, ids + ", \"cbid\": 211");
        writeFlow(flowPhase, hostProcess, thread, start);
        return ids;
    }

    void writeWork(int kind, const std::string& ids)
    {
        const bool isCollective = kind % 100 == 99;
        const bool isCopy = kind % 4 == 0;
        const int stream = isCollective ? 20 : 7;
        Nanos& time = m_streamTime[isCollective ? 1 : 0];
        const Nanos start = std::max(time, m_hostTime) + between(800, 2000);
        time = start + (isCollective ? between(500'000, 2'000'000) : between(2000, 4000 + kind % 50 * 3000));
        std::string args = ids + ", \"device\": 0, \"context\": 1, \"stream\": " + std::to_string(stream);
        std::string name = "Memcpy DtoD (Device -> Device)";
        if (isCopy) {
            args += ", \"bytes\": " + std::to_string(256 * (1 + kind % 29)) + ", \"memory bandwidth (GB/s)\": 0." +
                    std::to_string(between(1, 30));
        } else {
            name = isCollective ? "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevComm*, unsigned long, ncclWork*)"
                                : "void synthetic::tiled_kernel_" + std::to_string(kind % 90) +
                                      "<4, synthetic::Functor<float, float, synthetic::Multiply<float> >, "
                                      "synthetic::Array<char*, 3> >(int, float)";
            args += ", \"queued\": 0, \"registers per thread\": 32, \"shared memory\": 0, \"blocks per SM\": 5.3, "
                    "\"warps per SM\": 21.200001, "
                    "\"grid\": [" +
                    std::to_string(1 + kind % 108) +
                    ", 1, 1], \"block\": [128, 1, 1], \"est. achieved occupancy %\": 33";
        }
        writeSlice(isCopy ? "gpu_memcpy" : "kernel", name, 0, stream, {start, time}, args);
        writeFlow('f', 0, stream, start);
    }

    void writeOperator(int kind, int thread)
    {
        std::vector<Nanos> starts(std::size_t(2 + kind % 5));
        for (Nanos& start : starts)
            start = m_hostTime += between(300, 2500);
        for (int i = 0; i < 1 + kind % 2; ++i)
            writeApiCall("cudaStreamIsCapturing", thread, 'f');
        writeWork(kind, writeApiCall(kind % 4 == 0 ? "cudaMemcpyAsync" : "cudaLaunchKernel", thread, 's'));
        for (std::size_t depth = starts.size(); depth-- > 0;) {
            m_hostTime += between(300, 2500);
            writeSlice("cpu_op", "aten::operator_" + std::to_string(kind % 23) + "_" + std::to_string(depth),
                       hostProcess, thread, {starts[depth], m_hostTime}, operatorArgs());
        }
    }

    std::mt19937 m_random;
    std::string m_text;
    Nanos m_hostTime;
    std::array<Nanos, 2> m_streamTime{};
    std::int64_t m_id = 0;
    std::int64_t m_slices = 0;
};

std::string gzipMember(std::string text)
{
    std::string member(text.size() * 2 + 1024, '\0');
    std::vector<std::uint8_t> workspace(ISAL_DEF_LVL1_DEFAULT);
    const auto stream = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(stream.get());
    stream->level = 1;
    stream->level_buf = workspace.data();
    stream->level_buf_size = std::uint32_t(workspace.size());
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = reinterpret_cast<std::uint8_t*>(text.data());
    stream->avail_in = std::uint32_t(text.size());
    stream->next_out = reinterpret_cast<std::uint8_t*>(member.data());
    stream->avail_out = std::uint32_t(member.size());
    if (isal_deflate_stateless(stream.get()) != COMP_OK)
        throw std::runtime_error("could not compress");
    member.resize(stream->total_out);
    return member;
}

} // namespace

void generateJob(const QString& folder, int ranks, std::int64_t slices, bool compresses)
{
    QDir().mkpath(folder);
    parallelFor(std::size_t(ranks), {}, [&](std::size_t rank) {
        QSaveFile file(folder + QString("/rank-%1.pt.trace.json").arg(rank) + (compresses ? ".gz" : ""));
        const auto write = [&](std::string text) {
            file.write(QByteArray::fromStdString(compresses ? gzipMember(std::move(text)) : text));
        };
        if (file.open(QIODevice::WriteOnly)) {
            write("{\n  \"simulated\": \"Written by traceloom-bench.\",\n  \"distributedInfo\": {\"rank\": " +
                  std::to_string(rank) + "},\n  \"traceEvents\": [\n");
            StepWriter writer{int(rank)};
            for (int step = 0; writer.sliceCount() < slices / ranks; ++step)
                write(writer.writeStep(step));
            write("  {\"name\": \"process_labels\", \"ph\": \"M\", \"pid\": 0, \"tid\": 0, \"args\": {\"labels\": "
                  "\"GPU 0\"}}\n  ]\n}\n");
        }
        if (!file.commit())
            throw std::runtime_error((file.fileName() + ": " + file.errorString()).toStdString());
    });
}

} // namespace traceloom::bench
