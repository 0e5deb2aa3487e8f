#pragma once

#include "core/model/job.h"

namespace traceloom {

// Whether ranks pass on what they have received, as a pipeline's stages do. In a ring or an exchange between
// neighbours, every rank sends before it has received. Needs only digests.
bool messagesFlowInTurn(const Job& job);

} // namespace traceloom
