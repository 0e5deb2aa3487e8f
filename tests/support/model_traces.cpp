#include "tests/support/model_traces.h"

namespace traceloom::test {
namespace {

constexpr int backwardThread = 2;

class TrainingWriter {
public:
    explicit TrainingWriter(const Training& training) : m_training(training), m_trace(training.rank)
    {
        m_trace.member(R"("deviceProperties": [{"id": 0, "name": "NVIDIA H100 80GB HBM3"}])");
    }

    Trace write() &&
    {
        for (const int step : {1, 2}) {
            range("user_annotation", "ProfilerStep#" + std::to_string(step), [&] {
                range("python_function", "train.py(5): train", [&] {
                    range("python_function", "nn.Module: Net_0", [&] {
                        forward(step, 0);
                        forward(step, 1);
                    });
                    range("user_annotation", "## backward ##", [&] { backward(step); });
                    range("user_annotation", "Optimizer.step#SGD.step",
                          [&] { call("aten::_foreach_add_", "update", 30); });
                });
            });
        }
        return std::move(m_trace);
    }

private:
    void range(const char* category, const std::string& name, const std::function<void()>& body,
               const std::string& args = {})
    {
        const Nanos start = m_now++;
        body();
        m_trace.slice(category, name, Trace::hostProcess, m_thread, 1000 * start, 1000 * (++m_now - start), args);
    }

    void call(const std::string& name, const std::string& kernel, Nanos length, const std::string& args = {})
    {
        range(
            "cpu_op", name,
            [&] {
                ++m_correlation;
                m_trace.launch(m_correlation, 1000 * m_now, 1000, m_thread)
                    .kernel(kernel, 1000 * (m_now + 1), 1000 * length, m_correlation);
                m_now += length + 1;
            },
            args);
    }

    // The args that link an operator, which is about to begin, with the other pass.
    std::string link(int number, bool isBackward)
    {
        if (m_training.links == Training::Links::Flows)
            m_trace.event(R"({"cat": "fwdbwd", "name": "fwdbwd", "pid": 100, "id": )" + std::to_string(number) +
                          ", \"tid\": " + std::to_string(m_thread) + ", \"ts\": " + std::to_string(m_now) + ".5" +
                          (isBackward ? R"(, "ph": "f", "bp": "e"})" : R"(, "ph": "s"})"));
        if (m_training.links != Training::Links::SequenceNumbers)
            return "\"Ev Idx\": 0";
        return "\"Sequence number\": " + std::to_string(number) + ", \"Fwd thread id\": " + (isBackward ? "1" : "0");
    }

    Nanos scaled(int block, Nanos length) const { return block == 1 ? length * m_training.slowdown : length; }

    void linear(int block, const std::function<std::string()>& args)
    {
        range("python_function", "nn.Module: Linear_" + std::to_string(block), [&] {
            range("python_function", "torch/nn/modules/linear.py(124): forward", [&] {
                call("aten::mm", "volta_sgemm", scaled(block, 100),
                     args() + R"(, "Input Dims": [[4096, 2048], [2048, 4096]], )"
                              R"("Input type": ["c10::BFloat16", "c10::BFloat16"])");
            });
        });
    }

    void forward(int step, int block)
    {
        const int number = 10 * step + 2 * block;
        range("python_function", "nn.Module: Block_" + std::to_string(block), [&] {
            range("python_function", "model.py(" + std::to_string(m_training.firstLine) + "): forward", [&] {
                linear(block, [&] { return link(number, false); });
                call("aten::native_layer_norm", "some_kernel", scaled(block, 10), link(number + 1, false));
            });
        });
    }

    void node(const std::string& name, int number, const std::function<void()>& body)
    {
        range("cpu_op", "autograd::engine::evaluate_function: " + name, body, link(number, true));
    }

    void backward(int step)
    {
        m_thread = backwardThread;
        for (const int block : {1, 0}) {
            const int number = 10 * step + 2 * block;
            node("NativeLayerNormBackward0", number + 1, [&] {
                if (m_training.recomputes && block == 1)
                    linear(block, [] { return R"("Sequence number": 12, "Fwd thread id": 0)"; });
                call("aten::native_layer_norm_backward", "some_kernel", scaled(block, 20));
            });
            node("MmBackward0", number, [&] { call("aten::mm", "volta_sgemm", scaled(block, 200)); });
        }
        range("cpu_op", "autograd::engine::evaluate_function: torch::autograd::AccumulateGrad",
              [&] { call("record_param_comms", "ncclKernel_AllReduce", 50); });
        m_thread = Trace::hostThread;
    }

    const Training& m_training;
    Trace m_trace;
    Nanos m_now = 1000; // in microseconds
    int m_thread = Trace::hostThread;
    int m_correlation = 0;
};

} // namespace

Trace Training::trace() const
{
    return TrainingWriter(*this).write();
}

Trace servedIterations(const std::vector<std::string>& markers, const std::string& category, int rank)
{
    HostProgram program({.rank = rank});
    Nanos length = 0;
    for (const std::string& marker : markers)
        program
            .range(
                marker, [&] { program.kernel("gemm", length += 100); }, category)
            .kernel("sample", 10)
            .idle(50);
    return program.trace();
}

} // namespace traceloom::test
