#pragma once

#include "core/model/recording.h"

#include <span>

namespace traceloom {

std::span<const Advice> pytorchAdvice();

} // namespace traceloom
