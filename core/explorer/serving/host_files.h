#pragma once

#include "core/base/paths.h"
#include "core/explorer/remote/requests.h"

// What the paths of a request mean on the host.
namespace traceloom {

// No shell has seen it, so "~" is still there. An empty one is the home folder, in which ssh starts a command.
std::filesystem::path pathOnHost(const std::string& text);

// An index in the same folder as `traces`, if it lists only files that are in there now, unchanged, and has that
// key. Another would have the traces read at every opening, where the cache spares that.
std::optional<std::filesystem::path> indexBeside(const std::filesystem::path& traces, const SummaryKey& key);

// These two throw std::runtime_error with a sentence. The first gives the reply to a ViewRequest.
std::pair<std::string, std::string> readViewOnHost(const std::string& text);
// Folders first.
RemoteFolder listFolderOnHost(const std::string& text, const std::stop_token& stop);

} // namespace traceloom
