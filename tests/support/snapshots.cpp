#include "tests/support/snapshots.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <unordered_map>

namespace traceloom::test {

class Snapshot::Writer {
public:
    Writer(const Snapshot& snapshot, Pickler pickler)
        : m_snapshot(snapshot), m_pickler(pickler), m_placeOfFrame(snapshot.m_frames.size())
    {
    }

    std::string write() &&
    {
        m_out = {'\x80', char(m_pickler == Pickler::Python ? 4 : m_pickler == Pickler::Native ? 2 : 5)};
        if (m_pickler != Pickler::Native)
            put('\x95', 0, 8);
        dict([&] {
            member("segments", [&] { list(1, [&](std::size_t) { segment(); }); });
            member("device_traces", [&] {
                list(std::size_t(m_snapshot.device) + 1, [&](std::size_t gpu) {
                    list(int(gpu) == m_snapshot.device ? m_snapshot.m_events.size() : 0,
                         [&](std::size_t i) { entry(m_snapshot.m_events[i]); });
                });
            });
            member("allocator_settings", [&] {
                dict([&] {
                    member("garbage_collection_threshold", [&] { put('G', 0, 8); });
                    member("max_split_size", -1);
                    member("unknown", [&] { m_out += "N)\x88\x87\x85"; });
                });
            });
            member("external_annotations",
                   [&] { list(m_snapshot.m_annotations.size(), [&](std::size_t i) { annotation(i); }); });
        });
        return std::move(m_out += '.');
    }

private:
    using Write = std::function<void()>;

    void put(char opcode, std::uint64_t operand, int size)
    {
        m_out += opcode;
        for (int i = 0; i < size; ++i)
            m_out += char(operand >> 8 * i);
    }

    std::size_t memoize()
    {
        if (m_pickler == Pickler::Python)
            m_out += '\x94';
        else if (m_pickler == Pickler::Native)
            put(m_memoSize < 256 ? 'q' : 'r', m_memoSize, m_memoSize < 256 ? 1 : 4);
        return m_memoSize++;
    }

    bool fetch(std::optional<std::size_t> place)
    {
        if (!place || m_pickler == Pickler::Unshared)
            return false;
        put(*place < 256 ? 'h' : 'j', *place, *place < 256 ? 1 : 4);
        return true;
    }

    void number(std::int64_t value)
    {
        if (value >= 0 && value < 65536) {
            put(value < 256 ? 'K' : 'M', std::uint64_t(value), value < 256 ? 1 : 2);
        } else if (value == std::int32_t(value)) {
            put('J', std::uint64_t(value), 4);
        } else {
            m_out += '\x8a';
            put(7, std::uint64_t(value), 7);
        }
    }

    void text(std::string_view value)
    {
        std::optional<std::size_t>& place = m_placeOfText[value];
        if (fetch(place))
            return;
        const bool isShort = m_pickler != Pickler::Native && value.size() < 256;
        put(isShort ? '\x8c' : 'X', value.size(), isShort ? 1 : 4);
        m_out += value;
        place = memoize();
    }

    std::size_t dict(const Write& members)
    {
        m_out += m_pickler == Pickler::Unshared ? "(d" : "}";
        const std::size_t place = memoize();
        m_out += m_pickler == Pickler::Unshared ? "" : "(";
        members();
        m_out += m_pickler == Pickler::Unshared ? "" : "u";
        return place;
    }

    void member(std::string_view key, const Write& value)
    {
        text(key);
        value();
        m_out += m_pickler == Pickler::Unshared ? "s" : "";
    }
    void member(std::string_view key, std::int64_t value)
    {
        member(key, [&] { number(value); });
    }
    void member(std::string_view key, std::string_view value)
    {
        member(key, [&] { text(value); });
    }

    void list(std::size_t count, const std::function<void(std::size_t)>& item)
    {
        const bool isWhole = m_pickler == Pickler::Unshared;
        m_out += isWhole ? '(' : ']';
        memoize();
        const std::size_t batch = m_pickler == Pickler::Python ? 1000 : count;
        const bool isLone = m_pickler == Pickler::Python && count == 1;
        for (std::size_t i = 0; i < count; ++i) {
            if (i % batch == 0 && !isLone && !isWhole)
                m_out += '(';
            item(i);
            if (((i + 1) % batch == 0 || i + 1 == count) && !isWhole)
                m_out += isLone ? 'a' : 'e';
        }
        if (isWhole)
            m_out += count % 2 == 0 ? 'l' : 't';
    }

    void frames(Stack stack)
    {
        const std::vector<std::size_t>& own = m_snapshot.m_stacks[stack];
        member("frames", [&] {
            list(own.size(), [&](std::size_t i) {
                const std::size_t frame = own[own.size() - 1 - i];
                if (fetch(m_placeOfFrame[frame]))
                    return;
                const std::vector<std::string_view> parts = split(m_snapshot.m_frames[frame], '|');
                m_placeOfFrame[frame] = dict([&] {
                    member("name", parts.at(2));
                    member("filename", parts.at(0));
                    member("line", parseInteger(parts.at(1)).value_or(0));
                });
            });
        });
    }

    void entry(const Event& event)
    {
        dict([&] {
            member("action", event.action);
            member(event.action == std::string_view("oom") ? "device_free" : "addr", std::int64_t(event.address));
            member("size", event.bytes);
            member("stream", 0);
            if (m_snapshot.hasTimes)
                member("time_us", (epoch + event.time) / 1000);
            member("compile_context", "N/A");
            frames(event.stack);
        });
    }

    void block(std::uint64_t address, std::int64_t bytes, const char* state, Stack stack)
    {
        dict([&] {
            member("address", std::int64_t(address));
            member("size", bytes);
            member("requested_size", bytes);
            member("state", state);
            frames(stack);
        });
    }

    void segment()
    {
        const std::vector alive(m_snapshot.m_alive.begin(), m_snapshot.m_alive.end());
        std::int64_t unused = m_snapshot.m_reserved;
        dict([&] {
            member("device", m_snapshot.device);
            member("total_size", m_snapshot.m_reserved);
            member("segment_pool_id", [&] { m_out += std::string_view("K\0K\0\x86", 5); });
            member("is_expandable", [&] { m_out += m_snapshot.isExpandable ? '\x88' : '\x89'; });
            member("blocks", [&] {
                list(alive.size() + 1, [&](std::size_t i) {
                    if (i == alive.size()) {
                        block(0, std::max<std::int64_t>(unused, 0), "inactive", 0);
                        return;
                    }
                    const auto [bytes, stack] = alive[i].second;
                    unused -= bytes;
                    block(alive[i].first, bytes, i % 2 == 0 ? "active_allocated" : "active_pending_free", stack);
                });
            });
        });
    }

    void annotation(std::size_t i)
    {
        const auto& own = m_snapshot.m_annotations[i];
        dict([&] {
            member("name", std::get<0>(own));
            member("stage", std::get<1>(own) ? "START" : "END");
            member("time_us", (epoch + std::get<2>(own)) / 1000);
        });
    }

    const Snapshot& m_snapshot;
    Pickler m_pickler;
    std::string m_out;
    std::size_t m_memoSize = 0;
    std::unordered_map<std::string_view, std::optional<std::size_t>> m_placeOfText;
    std::vector<std::optional<std::size_t>> m_placeOfFrame;
};

Snapshot::Stack Snapshot::stack(const std::vector<std::string>& frames)
{
    std::vector<std::size_t>& numbers = m_stacks.emplace_back();
    for (const std::string& frame : frames) {
        const auto [known, isNew] = m_frameNumbers.try_emplace(frame, m_frames.size());
        if (isNew)
            m_frames.push_back(frame);
        numbers.push_back(known->second);
    }
    return m_stacks.size() - 1;
}

Snapshot::Stack Snapshot::inModel(int line, const std::string& function)
{
    return stack({"/job/train.py|20|step", "/env/site-packages/torch/nn/modules/module.py|1790|_call_impl",
                  "/job/model.py|" + std::to_string(line) + "|" + function,
                  "/env/site-packages/torch/nn/functional.py|9|linear", "??|0|at::_ops::mm::call(at::Tensor const&)"});
}

Snapshot& Snapshot::at(Nanos time)
{
    m_now = time;
    return *this;
}

Snapshot& Snapshot::add(const char* action, std::uint64_t address, std::int64_t bytes, Stack stack)
{
    m_events.push_back({action, address, bytes, stack, m_now});
    m_now += 1000;
    return *this;
}

std::uint64_t Snapshot::allocate(std::int64_t bytes, Stack stack)
{
    if (m_freedAddresses.empty())
        m_freedAddresses.push_back(0x7f0000000000 + 512 * m_alive.size());
    const std::uint64_t address = m_freedAddresses.back();
    m_freedAddresses.pop_back();
    m_alive[address] = {bytes, stack};
    add("alloc", address, bytes, stack);
    return address;
}

Snapshot& Snapshot::free(std::uint64_t address)
{
    const auto [bytes, stack] = m_alive.extract(address).mapped();
    m_freedAddresses.push_back(address);
    m_events.push_back({"free_requested", address, bytes, stack, m_now});
    return add("free_completed", address, bytes, stack);
}

Snapshot& Snapshot::reserve(std::int64_t bytes)
{
    m_reserved += bytes;
    return add(bytes < 0 ? "segment_free" : isExpandable ? "segment_map" : "segment_alloc", 0, std::abs(bytes), 0);
}

Snapshot& Snapshot::refuse(std::int64_t bytes, std::int64_t freeOnDevice, Stack stack)
{
    return add("oom", std::uint64_t(freeOnDevice), bytes, stack);
}

Snapshot& Snapshot::annotate(const std::string& name, bool isStart)
{
    m_annotations.emplace_back(name, isStart, m_now);
    return *this;
}

Snapshot& Snapshot::forgetHistory()
{
    m_events.clear();
    return *this;
}

std::string Snapshot::pickle(Pickler pickler) const
{
    return Writer(*this, pickler).write();
}

namespace {

class TrainingRun {
public:
    explicit TrainingRun(const MemoryTraining& training) : m_training(training)
    {
        const auto stackOf = [&](std::vector<std::string> frames) {
            for (int i = 0; i < training.extraFrames; ++i)
                frames.push_back("??|0|c10::Dispatcher::call<" + std::to_string(m_stackCount % 7 + 7 * i) + ">()");
            ++m_stackCount;
            return m_snapshot.stack(frames);
        };
        const std::string call = "/env/site-packages/torch/nn/modules/module.py|1790|_call_impl";
        const std::vector<std::string> model{"/job/train.py|20|step", call};
        const auto inBlock = [&](const char* part, const char* line) {
            std::vector<std::string> frames = model;
            frames.insert(frames.end(), {"/job/model.py|90|forward", call, part, call, line});
            return stackOf(frames);
        };
        m_embedding = stackOf({model[0], call, "/job/model.py|88|forward"});
        m_layer = {inBlock("/job/model.py|61|forward", "/job/model.py|24|attention"),
                   inBlock("/job/model.py|62|forward", "/job/model.py|45|mlp"),
                   inBlock("/job/model.py|62|forward", "/job/model.py|46|mlp")};
        m_gradient = stackOf({"??|0|torch::autograd::generated::MmBackward0::apply(std::vector<at::Tensor>&&)"});
        m_state = stackOf({"/job/train.py|27|step", "/env/site-packages/torch/optim/adam.py|170|_init_group"});
        m_leak = stackOf({"/job/train.py|31|step"});
    }

    Snapshot run() &&
    {
        allocate(m_training.layers * m_training.activation, 0);
        m_snapshot.forgetHistory();
        for (int step = 0; step < m_training.steps; ++step) {
            const std::string mark = "ProfilerStep#" + std::to_string(step);
            if (m_training.marksSteps)
                m_snapshot.annotate(mark, true);
            runStep(step == 0);
            if (m_training.marksSteps)
                m_snapshot.annotate(mark, false);
        }
        if (m_training.runsOut) {
            forward();
            m_snapshot.refuse(m_reserved - m_allocated + 2 * m_training.activation, m_training.activation / 4,
                              m_layer[1]);
        }
        return std::move(m_snapshot);
    }

private:
    using Held = std::pair<std::uint64_t, std::int64_t>;

    Held allocate(std::int64_t bytes, Snapshot::Stack stack)
    {
        m_snapshot.at(m_now += 100'000);
        if (m_allocated += bytes; m_allocated > m_reserved) {
            m_snapshot.reserve(bytes);
            m_reserved += bytes;
        }
        return {m_snapshot.allocate(bytes, stack), bytes};
    }

    void freeLast(std::vector<Held>& held)
    {
        m_snapshot.at(m_now += 50'000).free(held.back().first);
        m_allocated -= held.back().second;
        held.pop_back();
    }

    std::vector<Held> forward()
    {
        std::vector<Held> kept{allocate(m_training.activation, m_embedding)};
        for (int layer = 0; layer < m_training.layers; ++layer) {
            for (std::size_t part = 0; part < m_layer.size(); ++part)
                kept.push_back(allocate(m_training.activation * std::int64_t(3 - part) / 2, m_layer[part]));
        }
        return kept;
    }

    void runStep(bool isFirst)
    {
        std::vector<Held> kept = forward();
        std::vector<Held> gradients;
        while (!kept.empty()) {
            if (kept.size() % 3 == 0)
                gradients.push_back(allocate(m_training.activation, m_gradient));
            freeLast(kept);
        }
        for (int i = 0; isFirst && i < m_training.layers; ++i)
            allocate(m_training.activation, m_state);
        if (m_training.leak > 0)
            allocate(m_training.leak, m_leak);
        while (!gradients.empty())
            freeLast(gradients);
    }

    const MemoryTraining& m_training;
    Snapshot m_snapshot;
    int m_stackCount = 0;
    Snapshot::Stack m_embedding = 0, m_gradient = 0, m_state = 0, m_leak = 0;
    std::vector<Snapshot::Stack> m_layer;
    std::int64_t m_allocated = 0, m_reserved = 0;
    Nanos m_now = 0;
};

} // namespace

Snapshot MemoryTraining::snapshot() const
{
    return TrainingRun(*this).run();
}

std::string memoryEvent(Nanos time, std::int64_t bytes, std::uint64_t address, std::int64_t allocated,
                        std::int64_t reserved, int device, const char* name)
{
    return QString(R"({"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "%1", "pid": %2, "tid": %2, "ts": %3, )"
                   R"("args": {"Total Reserved": %4, "Total Allocated": %5, "Bytes": %6, "Addr": %7, "Device Id": %8, )"
                   R"("Device Type": %9}})")
        .arg(name)
        .arg(Trace::hostThread)
        .arg(formatScaled(time, 3).c_str())
        .arg(reserved)
        .arg(allocated)
        .arg(bytes)
        .arg(address)
        .arg(device)
        .arg(device < 0 ? 0 : 1)
        .toStdString();
}

} // namespace traceloom::test
