#pragma once

#include "core/model/slice_type.h"

#include <span>
#include <string>

// Names as people read them. Tables for scripts keep the recorded ones.
namespace traceloom {

// Safe to print. A kernel's is short, and a long Python frame's is cut at its front.
std::string displayName(std::string_view name, Role role);

// Such a name ends in what tells it from others, so it is to be cut at its front.
bool isPythonFrameName(std::string_view name);

// Where different names have the same label, adds to each a word or two that the others lack.
void tellApart(std::span<const std::string_view> names, std::span<std::string> labels);

// A name without what differs between calls, ranks and versions of the code: a line number, an address or a counter.
std::string stableName(std::string_view name);

} // namespace traceloom
