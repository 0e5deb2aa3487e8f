#pragma once

#include "tests/support/traces.h"

#include <functional>

namespace traceloom::test {

// A simulated data-parallel job whose hosts run ahead of their GPUs, as real ones do. The same seed with other lengths
// tells what a change really saves.
struct QueuedJob {
    // How many times its usual length a piece takes. Steps count from 1. On the host there are "next_batch" (100 µs),
    // "operator" (20), and with no usual length "cudaFree" and "collect" (1,000); on the GPU "copy" (20), "gemm" (400),
    // "attention" (200), "transfer" (100) and "update" (50).
    using Factor = std::function<double(std::string_view piece, int rank, int step)>;

    unsigned seed = 1;
    int ranks = 4;
    int steps = 4;
    int layers = 4;
    bool overlaps = true; // the layers' all-reduces run beside the next layers
    std::string copyName = "Memcpy HtoD (Pinned -> Device)";
    std::vector<Factor> factors;

    // For one piece, or with no name all computation on the GPU; and for one rank or all.
    QueuedJob with(std::string piece, double factor, std::optional<int> rank = {}) const;
    QueuedJob with(Factor factor) const;

    std::vector<Trace> traces() const;
    JobPtr load() const { return jobOf(traces()); }
    void write(const Folder& folder) const;
    // In nanoseconds, to the end of its last kernel.
    double meanStep() const;
};

} // namespace traceloom::test
