#include "core/explorer/loading/remote_view.h"

#include "core/base/text.h"
#include "core/explorer/loading/remote_loader.h"

namespace traceloom {

std::optional<RemotePath> remoteViewAmong(const Paths& paths)
{
    const bool isNamedSo = paths.size() == 1 && toLower(pathText(paths.front())).ends_with(".traceloom");
    return isNamedSo ? remotePathOf(paths.front()) : std::nullopt;
}

FetchedView fetchView(const RemotePath& place, const LoadOptions& options, const std::stop_token& stop)
{
    const std::shared_ptr<Connection> connection = options.hosts->connectionTo(place.host);
    const ReplyCache cache(remoteCacheOf(options), place.host);
    const std::string question = encodeQuestion(ViewRequest{place.path});
    std::pair<std::string, std::string> sent;
    std::vector<std::string> reply;
    const auto read = [&](std::string_view message, std::string_view packed) {
        Decoder(message).get(sent);
        reply.assign(1, std::string(packed));
    };
    const ReplyReader reader{64 << 20, read};
    try {
        connection->open(stop);
        connection->ask(question, reader, stop);
        cache.keep(question, reply);
    } catch (const Unreachable&) {
        if (!cache.recall(question, reader))
            throw;
    }
    SavedView view = parseRemoteView(place, sent.first, sent.second);
    return {std::move(view), connection};
}

} // namespace traceloom
