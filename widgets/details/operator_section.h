#pragma once

#include "widgets/details/page.h"

namespace traceloom {

// One node of an execution trace, with the operators that it shares tensors with.
struct OperatorStory {
    ExecutionFile file;
    NodeId node = 0;
    std::vector<std::vector<NodeId>> flow;
};

OperatorStory operatorStory(const ExecutionFile& file, NodeId node);

// Its schema, inputs and outputs. The other operators lead to their slices, or with `linksNodes` to "node:INDEX".
void addOperatorSection(Page& page, const Job& job, const OperatorStory& story, bool linksNodes);

// "float [64, 128]"
QString valueSummary(const ExecutionTrace& trace, const OperatorValue& value);

} // namespace traceloom
