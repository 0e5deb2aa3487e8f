#pragma once

#include "tests/support/traces.h"

namespace traceloom::test {

// Three operators in process 100: "aten::empty" makes a tensor, "aten::linear" passes it to the "aten::mm" within
// it, and "aten::relu" takes their output. Their record ids count from `firstId`.
std::string executionTraceText(bool hasAttributes, int firstId = 1, int process = Trace::hostProcess);

// The same operators in a profiler's trace, with record ids from 1.
Trace traceOfThoseOperators();

} // namespace traceloom::test
