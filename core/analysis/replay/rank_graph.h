#pragma once

#include "core/base/codec.h"
#include "core/model/rank.h"

#include <stop_token>

namespace traceloom {

using TaskId = std::uint32_t;
constexpr TaskId noTask = ~TaskId(0);

// Indexes store the numbers of these two.
enum class TaskKind : std::uint8_t {
    Host,     // a stretch of the threads that drive the rank, without their waiting
    Work,     // a run of kernels and copies on one stream
    Arrival,  // the moment at which a call is ready to meet the other ranks
    Transfer, // the rest of that call; it follows its Arrival
    Meeting,  // the moment at which the last member is ready; only in a job's graph
};

enum class EdgeKind : std::uint8_t {
    Order,
    Launch,
    HostWait,
    StreamWait,
    Meeting,
    // Whether calls from a site run beside computation shows only on some ranks, so the job's graph picks one of these.
    IfBlocking,
    IfOverlapped,
};

// How much of a task goes to one kind of piece.
struct TaskPart {
    std::uint32_t kind = 0;
    std::uint32_t count = 0;
    Nanos time = 0;
};

// Kernels, copies or operators of one name and shape.
struct PieceKind {
    std::uint32_t name = 0;
    std::uint32_t shape = 0; // a hash
    bool computes = false;
};

// The operators and annotations from which calls come.
struct CallSite {
    std::uint64_t hash = 0;
    bool isOvertaken = false; // later computation ran beside one of them
    std::string where;
};

struct RankTask {
    TaskKind kind = TaskKind::Host;
    TimeRange range; // as recorded
    StepId step = noStep;
    SliceId slice = noSlice; // its first, or for the host one on its thread
    Nanos computation = 0;
    Nanos rest = 0;           // copies, a transfer, or the host's time outside computation
    Nanos gaps = 0;           // between its pieces
    std::uint32_t pieces = 0; // of work, or launches; by these counts it is lined up with the peers' tasks
    std::uint32_t partCount = 0;
    std::uint32_t site = 0; // of a transfer
    bool isHostCall = false;
};

struct RankEdge {
    TaskId from = 0;
    TaskId to = 0;
    EdgeKind kind = EdgeKind::Order;
};

// What has to wait for what within one rank. It is condensed: a task ends wherever another lane comes in or goes out,
// and else after about a fiftieth of a step, so its size hardly depends on the number of kernels.
struct RankGraph {
    std::vector<RankTask> tasks; // each lane's in their order
    std::vector<RankEdge> edges;
    std::vector<TaskPart> parts; // task by task
    std::vector<PieceKind> kinds;
    std::vector<std::string> names;
    std::vector<CallSite> sites;
};

auto fieldsOf(MaybeConst<TaskPart> auto& it)
{
    return std::tuple(Field{1, it.kind}, Field{2, it.count}, Field{3, it.time});
}

auto fieldsOf(MaybeConst<PieceKind> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.shape}, Field{3, it.computes});
}

auto fieldsOf(MaybeConst<CallSite> auto& it)
{
    return std::tuple(Field{1, it.hash}, Field{2, it.isOvertaken}, Field{3, it.where});
}

auto fieldsOf(MaybeConst<RankTask> auto& it)
{
    return std::tuple(Field{1, it.kind}, Field{2, it.range}, Field{3, it.step}, Field{4, it.slice},
                      Field{5, it.computation}, Field{6, it.rest}, Field{7, it.gaps}, Field{8, it.pieces},
                      Field{9, it.partCount}, Field{10, it.site}, Field{11, it.isHostCall});
}

auto fieldsOf(MaybeConst<RankEdge> auto& it)
{
    return std::tuple(Field{1, it.from}, Field{2, it.to}, Field{3, it.kind});
}

auto fieldsOf(MaybeConst<RankGraph> auto& it)
{
    return std::tuple(Field{1, it.tasks}, Field{2, it.edges}, Field{3, it.parts}, Field{4, it.kinds},
                      Field{5, it.names}, Field{6, it.sites});
}

struct HostActivity;
struct WorkOrder;

// The longest that a task may be, unless it is one piece.
Nanos granuleOf(const Rank& rank);

RankGraph condense(const Rank& rank, const WorkOrder& order, const HostActivity& host);

// Whether all its numbers refer to what it has.
bool isSound(const RankGraph& graph);

} // namespace traceloom
