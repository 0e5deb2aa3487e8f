#include "core/explorer/remote/failure_text.h"

#include "core/base/text.h"

namespace traceloom {
namespace {

// Its last lines, as one.
std::string tailOf(std::string_view text)
{
    constexpr std::size_t mostLines = 2;
    constexpr std::size_t mostBytes = 300;
    std::vector<std::string_view> lines = split(text, '\n');
    std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty(); });
    std::string tail;
    for (std::size_t i = lines.size() - std::min(lines.size(), mostLines); i < lines.size(); ++i)
        tail.append(tail.empty() ? "" : " ").append(trimmed(lines[i]).substr(0, mostBytes));
    return printable(tail);
}

std::string causeOf(const TransportEnd& end)
{
    if (const std::string tail = tailOf(end.errors); !tail.empty())
        return "“" + tail + "”";
    return end.status ? "it ended with status " + std::to_string(*end.status) : "ssh was stopped";
}

std::string howToInstall(const FailedHost& failed)
{
    const std::string folder = "traceloom-" + failed.ownVersion + "-linux-x86_64";
    return (failed.program.empty() ? " To install it there, download " : " To do without that option, download ") +
           folder + ".tar.gz from the release, and run: ssh " + failed.host +
           " 'mkdir -p ~/.local/opt ~/.local/bin && tar -xzC ~/.local/opt && ln -sf ../opt/" + folder +
           "/bin/traceloom ~/.local/bin/' < " + folder + ".tar.gz";
}

constexpr std::string_view howToSilence =
    " Make sure that its startup file, such as ~/.bashrc, prints and starts nothing unless the shell is interactive.";

} // namespace

std::string whyNotStarted(const FailedHost& failed, const TransportEnd& end)
{
    constexpr int statusOfSsh = 255;
    const std::string& host = failed.host;
    if (!end.wasStarted)
        return printable(end.errors) + " Install OpenSSH's client, or name another command with --ssh.";
    if (mentions(end.errors, loginCancelled))
        return "Logging in to " + host + " was cancelled.";
    const int status = end.status.value_or(statusOfSsh);
    if (status == statusOfSsh) {
        const std::string start = mentions(end.errors, "Permission denied") ? host + " refused your key or password: "
                                  : mentions(end.errors, "Host key verification failed")
                                      ? "The host key of " + host + " was not accepted: "
                                      : "Could not connect to " + host + ": ";
        return start + causeOf(end) + ". Check that “ssh " + host + "” logs you in." +
               (mentions(end.errors, "Could not resolve") ? " If you mean a path on this machine, it does not exist."
                                                          : "");
    }
    const bool isNotFound = status == 126 || status == 127 || mentions(end.errors, "Command not found");
    if (isNotFound && !mentions(end.errors, "shared librar"))
        return (failed.program.empty()
                    ? "Traceloom is not on the PATH of " + host +
                          ", nor in ~/.local/bin. If it is elsewhere, use --remote-program."
                    : "--remote-program names nothing that " + host + " can run: " + causeOf(end) + ".") +
               howToInstall(failed);
    if (status == 2 && mentions(end.errors, "traceloom: error"))
        return "Traceloom on " + host + " is too old to open a job remotely." + howToInstall(failed);
    if (!failed.banner.empty() && trimmed(end.errors).empty())
        return whyNoGreeting(failed);
    return "Traceloom did not start on " + host + ": " + causeOf(end) + ".";
}

std::string whyLost(const std::string& host, const TransportEnd& end)
{
    return "The connection to " + host + " was lost: " + causeOf(end) + ".";
}

std::string whyNoGreeting(const FailedHost& failed)
{
    return "The shell on " + failed.host + " printed “" + tailOf(failed.banner) + "”, and Traceloom did not start." +
           std::string(howToSilence);
}

std::string whyOtherProtocol(const FailedHost& failed, const std::string& itsVersion, bool isOlder)
{
    return "Traceloom " + printable(itsVersion) + " on " + failed.host + " is too " + (isOlder ? "old" : "new") +
           " for this one, which is " + failed.ownVersion + "." +
           (isOlder ? howToInstall(failed) : " Install the same version on this machine.");
}

std::string bannerNotice(const FailedHost& failed)
{
    return "The shell on " + failed.host + " printed a banner before Traceloom started, which was skipped: “" +
           tailOf(failed.banner) + "”." + std::string(howToSilence);
}

} // namespace traceloom
