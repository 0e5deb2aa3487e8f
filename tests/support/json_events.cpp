#include "tests/support/json_events.h"

#include "core/formats/json/trace_reader.h"

namespace traceloom::test {
namespace {

class EventPrinter final : public json::TraceListener {
public:
    void onMember(std::string_view key, std::string_view token) override { print({key, token, "\n"}); }

    void onEvents(const json::EventBatch& batch) override
    {
        for (const json::RawEvent& event : batch.events) {
            const std::size_t start = result.text.size();
            print({batch.texts[event.name], batch.texts[event.category], batch.texts[event.args],
                   batch.texts[event.idScope], event.scope, event.bindId, std::string(1, event.phase)});
            for (const bool flag :
                 {event.hasTime, event.hasLocalId, event.bindsEnclosing, event.hasFlowIn, event.hasFlowOut})
                result.text += flag ? '1' : '0';
            const std::string shared = result.text.substr(start);
            if (event.memo != nullptr) {
                if (event.memo->type == 0)
                    *event.memo = {.type = m_shared.intern(shared)};
                result.text += event.memo->type < m_shared.size() && m_shared[event.memo->type] == shared
                                   ? ""
                                   : " with the memo of another";
            }
            const std::string thread = std::string(event.process) + "/" + std::string(event.thread);
            if (event.memo != nullptr &&
                m_threads.try_emplace({event.memo, event.threadMark}, thread).first->second != thread)
                result.text += " with the mark of another thread";
            print({thread, event.id, event.start ? std::to_string(*event.start) : "",
                   event.length ? std::to_string(*event.length) : "", std::to_string(event.correlation),
                   std::to_string(batch.offset + event.offset)});
            for (const std::int64_t id : batch.idsOf(event))
                print({std::to_string(id)});
            result.text += '\n';
            result.repeats += event.memo != nullptr ? 1 : 0;
            ++result.count;
        }
    }

    void print(std::initializer_list<std::string_view> fields)
    {
        for (const std::string_view field : fields)
            result.text.append("|").append(field);
    }

    JsonEvents result;

private:
    StringPool m_shared;
    std::map<std::pair<const json::EventMemo*, std::uint32_t>, std::string> m_threads;
};

} // namespace

JsonEvents readJsonEvents(std::string_view bytes, const ImportLimits& limits, std::span<const std::string> idKeys)
{
    const ByteSourcePtr source = openBytes(bytes);
    InputWindow input(*source, {});
    EventPrinter printer;
    std::vector<Diagnostic> diagnostics;
    try {
        json::readTrace(input, limits, printer, diagnostics, {idKeys});
    } catch (const std::runtime_error& refusal) {
        printer.print({refusal.what()});
    }
    for (const Diagnostic& diagnostic : diagnostics)
        printer.print({diagnostic.code, diagnostic.message, diagnostic.first.excerpt});
    return std::move(printer.result);
}

} // namespace traceloom::test
