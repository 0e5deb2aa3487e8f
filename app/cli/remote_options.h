#pragma once

#include "app/cli/arguments.h"
#include "app/remote/ssh_transport.h"
#include "core/explorer/explorer.h"

namespace traceloom {

SshOptions sshOptions(const Arguments& arguments);
// Lets the options reach hosts, if the paths name any.
void applyRemoteOptions(const Arguments& arguments, const Paths& paths, LoadOptions& load);
// For the hosts that only a saved view names: asks at the terminal, unless --allow-host has them. Throws Failure.
void requireConsent(const Arguments& arguments, const std::vector<std::string>& hosts);

} // namespace traceloom
