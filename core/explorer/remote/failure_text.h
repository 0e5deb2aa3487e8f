#pragma once

#include "core/explorer/remote/transport.h"

// Sentences on why a host does not answer, and on what mends that.
namespace traceloom {

// What the dialog for ssh's questions prints if the user refuses.
constexpr std::string_view loginCancelled = "The login was cancelled.";

struct FailedHost {
    std::string host;
    std::string ownVersion;
    std::string program; // empty if the user has named none
    std::string banner;  // what came before the greeting, or in its place
};

std::string whyNotStarted(const FailedHost& failed, const TransportEnd& end);
std::string whyLost(const std::string& host, const TransportEnd& end);
std::string whyNoGreeting(const FailedHost& failed);
std::string whyOtherProtocol(const FailedHost& failed, const std::string& itsVersion, bool isOlder);
std::string bannerNotice(const FailedHost& failed);

} // namespace traceloom
