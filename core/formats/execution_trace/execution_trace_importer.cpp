#include "core/base/text.h"
#include "core/formats/importer.h"
#include "core/formats/json/array_stream.h"
#include "core/formats/json/json_text.h"
#include "core/formats/json/trace_reader.h"

namespace traceloom {
namespace {

constexpr std::size_t longestValueKept = 200;

// Three lists of equal length.
struct ValueLists {
    std::string_view values, shapes, types;
};

class NodeReader {
public:
    explicit NodeReader(ExecutionTrace& trace) : m_trace(trace) {}

    bool read(std::string_view object)
    {
        m_node = {};
        m_inputs = m_outputs = {};
        m_hasId = false;
        const auto visit = [this](std::string_view key, std::string_view token) {
            readField(json::withoutQuotes(key), token);
        };
        if (!json::forEachMember(object, visit) || !m_hasId)
            return false;
        m_node.firstValue = std::uint32_t(m_trace.values.size());
        m_node.inputCount = appendValues(m_inputs);
        m_node.outputCount = appendValues(m_outputs);
        m_trace.nodes.push_back(m_node);
        return true;
    }

private:
    void readField(std::string_view key, std::string_view token)
    {
        const auto number = [&] { return parseInteger(token).value_or(0); };
        ValueLists& lists = key.starts_with("input") ? m_inputs : m_outputs;
        if (key == "id") {
            m_node.id = number();
            m_hasId = parseInteger(token).has_value();
        } else if (key == "name" || key == "op_schema") {
            (key == "name" ? m_node.name : m_node.schema) = m_trace.strings.intern(json::textOf(token));
        } else if (key == "parent" || key == "ctrl_deps") {
            m_node.parentId = number();
        } else if (key == "rf_id" || key == "tid") {
            (key == "tid" ? m_node.thread : m_node.recordId) = number();
        } else if (key == "inputs" || key == "outputs") {
            if (token.starts_with('{'))
                lists = {json::member(token, "values"), json::member(token, "shapes"), json::member(token, "types")};
            else
                lists.values = token;
        } else if (key == "input_shapes" || key == "output_shapes") {
            lists.shapes = token;
        } else if (key == "input_types" || key == "output_types") {
            lists.types = token;
        } else if (key == "attrs") {
            for (const std::string_view attribute : json::elementsOf(token)) {
                const std::string_view name = json::withoutQuotes(json::member(attribute, "name"));
                if (name == "rf_id" || name == "tid" || name == "op_schema")
                    readField(name, json::member(attribute, "value"));
            }
        }
    }

    // Returns the tensor's device, or nothing if the token is no tensor.
    std::optional<std::string> noteTensor(std::string_view token, std::uint32_t position)
    {
        const std::vector<std::string_view> parts = json::elementsOf(token);
        if (parts.size() != 6 || !parts[5].starts_with('"') || !parseInteger(parts[0]))
            return std::nullopt;
        // All undefined and empty tensors share the storage 0.
        if (const std::int64_t storage = parseInteger(parts[1]).value_or(0); storage != 0)
            m_trace.uses.push_back({{*parseInteger(parts[0]), storage}, NodeId(m_trace.nodes.size()), position});
        return json::textOf(parts[5]);
    }

    std::uint32_t appendValues(const ValueLists& lists)
    {
        const std::vector<std::string_view> values = json::elementsOf(lists.values);
        std::vector<std::string_view> shapes = json::elementsOf(lists.shapes);
        std::vector<std::string_view> types = json::elementsOf(lists.types);
        shapes.resize(values.size());
        types.resize(values.size());
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto position = std::uint32_t(m_trace.values.size()) - m_node.firstValue;
            const bool holdsTensors = mentions(types[i], "Tensor");
            std::optional<std::string> shown = holdsTensors ? noteTensor(values[i], position) : std::nullopt;
            for (const std::string_view inner : json::elementsOf(holdsTensors && !shown ? values[i] : "")) {
                if (auto device = noteTensor(inner, position))
                    shown = std::move(device);
            }
            std::string text = shown.value_or(json::compactText(values[i]));
            if (text.size() > longestValueKept)
                text = validUtf8(text.substr(0, longestValueKept)) + "…";
            StringPool& strings = m_trace.strings;
            m_trace.values.push_back({strings.intern(json::textOf(types[i])),
                                      holdsTensors ? strings.intern(json::compactText(shapes[i])) : 0,
                                      strings.intern(text)});
        }
        return std::uint32_t(values.size());
    }

    ExecutionTrace& m_trace;
    OperatorNode m_node;
    ValueLists m_inputs;
    ValueLists m_outputs;
    bool m_hasId = false;
};

Confidence sniffExecutionTrace(std::string_view firstBytes)
{
    const std::string_view text = json::withoutPreamble(firstBytes);
    if (!text.starts_with('{') || !mentions(text, "\"nodes\"") || mentions(text, "\"traceEvents\""))
        return Confidence::No;
    const std::string head = json::wholeObjectOf(text);
    const bool fits = json::member(head, "schema").starts_with('"') && !json::member(head, "pid").empty();
    return fits ? Confidence::Certain : Confidence::No;
}

void readExecutionTrace(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    const std::string head = json::wholeObjectOf(json::withoutPreamble(input.view()));
    auto trace = std::make_shared<ExecutionTrace>();
    trace->schema = json::textOf(json::member(head, "schema"));
    trace->process = parseInteger(json::withoutQuotes(json::member(head, "pid")));
    if (const std::size_t list = input.view().find('[', input.view().find("\"nodes\""));
        list != std::string_view::npos) {
        input.consume(list);
        NodeReader reader(*trace);
        json::streamArray(input, limits, "node", out.diagnostics,
                          [&](std::string_view node) { return reader.read(node); });
    }
    if (trace->nodes.empty())
        throw ReadError("it is an execution trace without nodes");
    trace->finish();
    out.side = std::move(trace);
}

} // namespace

// What ExecutionTraceObserver writes, in the flat layout of schema 1.0.1 and in the later one with "attrs".
Importer executionTraceImporter()
{
    return {.sniff = sniffExecutionTrace, .read = readExecutionTrace};
}

} // namespace traceloom
