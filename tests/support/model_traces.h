#pragma once

#include "tests/support/host_program.h"

namespace traceloom::test {

// An H100 trains a Net of two Blocks, each a Linear and a norm, for two steps with the backward pass on a second
// thread. In a step, each Block's product takes 100 µs forward and 200 backward, and its norm 10 and 20. The second
// Block takes `slowdown` times as long. An all-reduce takes 50 µs and the optimizer 30.
struct Training {
    enum class Links : std::uint8_t { Flows, SequenceNumbers, None };

    Links links = Links::Flows;
    bool recomputes = false; // the second Block's Linear, in the backward pass of its norm
    int slowdown = 1;
    int rank = 0;
    int firstLine = 10; // of the Block's code

    Trace trace() const;
};

// An iteration for each marker. The nth runs two kernels, of n × 100 µs and of 10, the second after its marker's end.
Trace servedIterations(const std::vector<std::string>& markers, const std::string& category = "user_annotation",
                       int rank = 0);

} // namespace traceloom::test
