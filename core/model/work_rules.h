#pragma once

#include "core/model/slice_type.h"

namespace traceloom {

struct WorkTraits {
    std::string_view name;
    std::string_view category;
    bool namesCollective = false; // its args say which collective it carries out
};

// The class given by the first rule that matches, else computation.
WorkClass classifyWork(const WorkTraits& work);

} // namespace traceloom
