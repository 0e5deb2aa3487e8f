#pragma once

#include "core/explorer/remote/connection.h"

// How an open job stands with its hosts. None of this waits.
namespace traceloom {

// With those of the run that it is compared with.
std::vector<std::shared_ptr<const Connection>> connectionsOf(const Job& job);
// Sentences on the first that is down; else empty.
std::string connectionProblemOf(const Job& job);
// Null unless a host has not sent all of its part.
const Diagnostic* remoteFailureOf(const Job& job);
// Whether some of it, or of the run that it is compared with, is from the cache and may be out of date.
bool isOffline(const Job& job);

} // namespace traceloom
