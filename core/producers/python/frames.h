#pragma once

#include <string_view>

namespace traceloom::python {

// Such as "train.py(112): train_step" or "<built-in function sleep>".
bool isFrame(std::string_view name);

// A line of a file that belongs neither to PyTorch nor to the standard library.
bool isUsersFrame(std::string_view name);

} // namespace traceloom::python
