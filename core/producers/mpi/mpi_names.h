#pragma once

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace traceloom::mpi {

inline bool isCall(std::string_view name)
{
    return name.starts_with("MPI_");
}

// It moves no data between ranks.
inline bool onlyManages(std::string_view name)
{
    return std::ranges::any_of(
        std::array{"MPI_Init", "MPI_Finalize", "MPI_Comm_", "MPI_Group_", "MPI_Type_", "MPI_File_"},
        [&](const char* prefix) { return name.starts_with(prefix); });
}

// Any call that is no collective.
inline bool isMessage(std::string_view name)
{
    return isCall(name) &&
           std::ranges::none_of(std::array{"reduce", "gather", "scatter", "alltoall", "bcast", "barrier", "scan"},
                                [lower = toLower(name)](const char* part) { return mentions(lower, part); });
}

} // namespace traceloom::mpi
