#pragma once

#include "core/explorer/loading/remote_loader.h"

namespace traceloom {

// Does for a whole remote job what the options ask of the command index: it writes their folder or, for the cache,
// fetches the slices. Throws IndexNotWritten and Cancelled.
void indexRemoteJob(const RemoteLoader& loaded, const LoadOptions& options, const Execution& execution);

} // namespace traceloom
