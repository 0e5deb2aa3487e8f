#pragma once

#include "core/explorer/remote/connection.h"
#include "core/storage/index/cache.h"

namespace traceloom {

// Keeps the replies of one host among the cache's slices, and under the same rule of what goes first.
class ReplyCache {
public:
    // Without `files` it keeps nothing.
    ReplyCache(std::shared_ptr<SliceCache> files, std::string host) : m_files(std::move(files)), m_host(std::move(host))
    {
    }

    // Gives the reader the reply to that question. False if there is none, or if the reader finds it damaged.
    bool recall(const std::string& question, const ReplyReader& reader) const;
    // Why it could not be kept, as a sentence; else empty.
    std::string keep(const std::string& question, const std::vector<std::string>& packedMessages) const;

private:
    SlicesKey keyOf(const std::string& question) const;

    std::shared_ptr<SliceCache> m_files;
    std::string m_host;
};

} // namespace traceloom
