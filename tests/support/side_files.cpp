#include "tests/support/side_files.h"

namespace traceloom::test {

std::string executionTraceText(bool hasAttributes, int firstId, int process)
{
    QStringList nodes;
    const auto add = [&](int id, int parent, const char* name, int input, int output) {
        const auto values = [&](const QString& side, int tensor) {
            const QString list = tensor > 0 ? QString(R"([[%1, %1, 0, 6, 4, "cpu"], 0.5])").arg(tensor) : "[]";
            return QString(
                       hasAttributes
                           ? R"re("%1s": {"values": %2, "shapes": [[2, 3], []], "types": ["Tensor(float)", "Double"]})re"
                           : R"re("%1s": %2, "%1_shapes": [[2, 3], []], "%1_types": ["Tensor(float)", "Double"])re")
                .arg(side, list);
        };
        const QString rest =
            hasAttributes
                ? R"re("ctrl_deps": %1, "attrs": [{"name": "new", "value": [1]}, {"name": "rf_id", "value": %2}, {"name": "op_schema", "value": "%3(Tensor self)"}])re"
                : R"re("parent": %1, "rf_id": %2, "op_schema": "%3(Tensor self)")re";
        nodes << QString(R"({"id": %1, "name": "%2", %3, %4, %5})")
                     .arg(id)
                     .arg(name, values("input", input), values("output", output),
                          rest.arg(parent).arg(id > 2 ? id - 3 + firstId : 0).arg(name));
    };
    add(3, 2, "aten::empty", 0, 10);
    add(5, 4, "aten::mm", 10, 11);
    add(4, 2, "aten::linear", 10, 11);
    add(6, 2, "aten::relu", 11, 12);
    add(2, 1, "[pytorch|profiler|execution_trace|thread]", 0, 0);
    add(1, 1, "[pytorch|profiler|execution_trace|process]", 0, 0);
    return QString(R"({"schema": "%1", "pid": %2, "nodes": [%3], "finish_ts": 1})")
        .arg(hasAttributes ? "1.1.1-chakra.0.0.4" : "1.0.1")
        .arg(process)
        .arg(nodes.join(",\n"))
        .toStdString();
}

Trace traceOfThoseOperators()
{
    const auto id = [](int number) { return "\"Record function id\": " + std::to_string(number); };
    return Trace()
        .op("aten::empty", 1000, 1000, id(1))
        .op("aten::linear", 3000, 5000, id(2))
        .op("aten::mm", 4000, 3000, id(3))
        .op("aten::relu", 9000, 2000, id(4));
}

} // namespace traceloom::test
