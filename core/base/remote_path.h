#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace traceloom {

// A path on another machine, written [USER@]HOST:PATH.
struct RemotePath {
    std::string host; // with the user; an IPv6 address is in brackets
    std::string path; // from the home folder, unless it is absolute

    // By its form alone: a colon before any slash.
    static std::optional<RemotePath> parse(const std::filesystem::path& text);
    std::string text() const { return host + ':' + path; }
};

// Whether ssh, and the shell that runs a ProxyCommand, can take it only as a name.
bool isPlainHostName(std::string_view host);

} // namespace traceloom
