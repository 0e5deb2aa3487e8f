#include "core/structure/calls/operations.h"

#include "core/model/meaning.h"

#include <algorithm>
#include <array>

namespace traceloom {

namespace {

// Such as MPI's "iallreduce". Its slice is the wait that completes it, however long ago it began.
bool isNonBlocking(std::string_view letters)
{
    return std::ranges::any_of(std::array{"iall", "ibarrier", "ibcast", "ibroadcast", "ireduce", "igather", "iscatter"},
                               [&](const char* name) { return letters.starts_with(name); });
}

} // namespace

bool endsTogether(std::string_view operation)
{
    const std::string letters = lettersOf(operation);
    return !isNonBlocking(letters) &&
           std::ranges::any_of(std::array{"allreduce", "allgather", "reducescatter", "alltoall", "sendrecv", "barrier"},
                               [&](const char* name) { return mentions(letters, name); });
}

bool hasOneSize(std::string_view operation)
{
    const std::string letters = lettersOf(operation);
    return !letters.starts_with("scatter") && !mentions(letters, "alltoall");
}

std::optional<double> busFactor(std::string_view operation, int groupSize)
{
    const std::string letters = lettersOf(operation);
    const bool keepsItsShare =
        mentions(letters, "gather") || mentions(letters, "scatter") || mentions(letters, "alltoall");
    const int passes = mentions(letters, "allreduce") ? 2 : keepsItsShare ? 1 : 0;
    if (isNonBlocking(letters))
        return std::nullopt;
    if (passes == 0)
        return 1;
    return groupSize > 0 ? std::optional(passes * double(groupSize - 1) / groupSize) : std::nullopt;
}

} // namespace traceloom
