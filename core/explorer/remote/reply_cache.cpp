#include "core/explorer/remote/reply_cache.h"

#include "core/base/text.h"
#include "core/explorer/remote/wire.h"

namespace traceloom {

bool ReplyCache::recall(const std::string& question, const ReplyReader& reader) const
{
    if (!m_files)
        return false;
    try {
        const SlicesKey key = keyOf(question);
        const SharedArray<char> content = mapFile(m_files->pathOf(key));
        m_files->markAsUsed(key);
        Decoder in({content.values.data(), content.values.size()});
        const std::size_t count = in.takeCount();
        for (std::size_t left = count; left > 0; --left) {
            const auto packed = in.take<std::string>();
            const std::optional<std::string> message = unpackMessage(packed, reader.mostBytes);
            requireSense(message.has_value());
            reader.onMessage(*message, packed);
        }
        return count > 0;
    } catch (const std::system_error&) {
        return false;
    } catch (const BadEncoding&) {
        return false; // so the host is asked again
    }
}

std::string ReplyCache::keep(const std::string& question, const std::vector<std::string>& packedMessages) const
{
    if (!m_files)
        return {};
    try {
        const std::string content = encoded(packedMessages);
        if (m_files->add(keyOf(question), content.size(), [&](const ByteSink& sink) { sink(content); }))
            return {};
        return pathText(m_files->pathOf(keyOf(question)).parent_path()) +
               ": The cache is full, or its disk has less than 1 GB free.";
    } catch (const IndexNotWritten& failure) {
        return failure.what();
    }
}

SlicesKey ReplyCache::keyOf(const std::string& question) const
{
    const std::uint64_t hash = stableHash(encoded(std::tie(remoteProtocolVersion, m_host, question)));
    return {hash, nameInIndex(m_host, hash) + ".traceloom-reply"};
}

} // namespace traceloom
