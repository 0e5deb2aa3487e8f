#pragma once

#include "core/explorer/loading/load_options.h"
#include "core/storage/views/saved_view.h"

namespace traceloom {

// Set if the paths are one saved view on another machine, which only its ending tells.
std::optional<RemotePath> remoteViewAmong(const Paths& paths);

struct FetchedView {
    SavedView view;
    std::shared_ptr<const Connection> connection; // whoever holds it spares the user a second login
};

// From its host or, if that is out of reach, from the cache. Throws std::runtime_error with a sentence, and Cancelled.
FetchedView fetchView(const RemotePath& place, const LoadOptions& options, const std::stop_token& stop);

} // namespace traceloom
