#include "core/explorer/sql/query_examples.h"

#include <array>

namespace traceloom {
namespace {

constexpr auto examples = std::to_array<std::string_view>({
    R"(-- The longest kernels and memcpys
SELECT id, rank, step, name, operator, dur
FROM work
ORDER BY dur DESC
LIMIT 20)",
    R"(-- GPU time by kernel
SELECT name, COUNT(*) AS calls, SUM(dur) / 1e6 AS total_ms
FROM work
GROUP BY name
ORDER BY total_ms DESC)",
    R"(-- Self time of CPU slices
SELECT s.name, COUNT(*) AS calls, SUM(s.self_dur) / 1e6 AS self_ms
FROM track t JOIN slice s ON s.track_id = t.id
WHERE NOT t.is_device
GROUP BY s.name
ORDER BY self_ms DESC)",
    R"(-- Communication of each rank
SELECT rank, COUNT(*) AS kernels, SUM(dur) / 1e6 AS total_ms
FROM work
WHERE class = 'COMMUNICATION'
GROUP BY rank)",
    R"(-- Forward and backward time of each step
SELECT step,
       SUM(IIF(pass = 'forward', dur, 0)) / 1e6 AS forward_ms,
       SUM(IIF(pass = 'backward', dur, 0)) / 1e6 AS backward_ms
FROM work
WHERE step IS NOT NULL
GROUP BY step)",
    R"(-- Matmuls by module and shape
SELECT input_dims, module, operator, COUNT(*) AS kernels, SUM(dur) / 1e6 AS total_ms
FROM work
WHERE family = 'gemm'
GROUP BY input_dims, module, operator
ORDER BY total_ms DESC)",
    R"(-- The kernels after the longest gaps
SELECT id, rank, name, source,
       (ts - LAG(ts + dur) OVER (PARTITION BY rank, device, stream ORDER BY ts)) / 1e3 AS gap_us
FROM work
ORDER BY gap_us DESC
LIMIT 20)",
    R"(-- Calls in which the CPU waits for the GPU
SELECT s.id, s.rank, p.name AS caller, s.name, s.ts, s.dur
FROM slice s LEFT JOIN slice p ON p.id = s.parent_id
WHERE s.name LIKE '%Synchronize%'
ORDER BY s.dur DESC)",
    R"(-- Kernels that are shorter than their launch
SELECT w.operator, COUNT(*) AS kernels, SUM(l.dur - w.dur) / 1e6 AS excess_ms
FROM work w JOIN slice l ON l.id = w.launch_id
WHERE w.dur < l.dur
GROUP BY w.operator
ORDER BY excess_ms DESC)",
    R"(-- Kernels that take over twice their mean duration
WITH usual AS (SELECT name, AVG(dur) AS mean FROM work GROUP BY name)
SELECT id, rank, step, name, dur / mean AS times, dur
FROM usual JOIN work USING (name)
WHERE dur > 2 * mean
ORDER BY dur - mean DESC
LIMIT 100)",
    R"(-- Bytes copied, by direction
SELECT name, COUNT(*) AS copies, SUM(EXTRACT_ARG(arg_set_id, 'args.bytes')) / 1e6 AS megabytes
FROM slice
WHERE category = 'gpu_memcpy'
GROUP BY name)",
    R"(-- The call stack of the longest kernel
SELECT id, depth, name, dur
FROM ancestor_slice((SELECT launch_id FROM work WHERE launch_id IS NOT NULL ORDER BY dur DESC LIMIT 1))
ORDER BY depth)",
    R"(-- Idle time and exposed communication
SELECT rank, t.idle_pct, 100 * o.exposed_us / t.span_us AS exposed_pct
FROM temporal_breakdown t JOIN comm_comp_overlap o USING (rank))",
    R"(-- The args that this job has
SELECT key, COUNT(*) AS slices
FROM args
GROUP BY key
ORDER BY slices DESC)",
});

} // namespace

std::span<const std::string_view> queryExamples()
{
    return examples;
}

} // namespace traceloom
