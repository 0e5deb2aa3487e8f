#pragma once

#include "core/analysis/replay/job_graph.h"

namespace traceloom {

// The steps by which jobGraphOf joins the ranks' tasks, in their order. Until they are settled, edges are a plain list.

// Adds a task for each moment at which the members of a collective are ready, and takes the waiting out of transfers.
void addMeetings(const Job& job, JobGraph& graph, std::vector<RankEdge>& edges);

// Where a pipeline's communication is not recorded, a stage that idles waits for the pass that ended last on another.
void addUnrecordedMessages(const Job& job, const JobGraph& graph, std::vector<RankEdge>& edges);

// Gives the edges their delays, and the tasks their order. A circle is broken at its earliest task.
void settleEdges(const Job& job, JobGraph& graph, const std::vector<RankEdge>& edges, const Execution& execution);

// Where a call's slice is its transfer alone, a rank's first call in a sampled step was ready when that step began.
void startSamplesTogether(const Job& job, JobGraph& graph);

} // namespace traceloom
