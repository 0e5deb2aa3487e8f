#pragma once

#include "core/model/slice_type.h"

#include <string>

// What Kineto's categories and names mean.
namespace traceloom {

struct KinetoCategory {
    std::string name; // in today's spelling
    Role role = Role::OtherHost;
    bool isProfilerSpan = false; // the profiler's own, which is never analysed
    bool isLaunchFlow = false;   // repeats what the correlation says
};

KinetoCategory kinetoCategory(std::string_view written);

SliceType kinetoSliceType(std::string_view name, const KinetoCategory& category, bool isInstant, bool namesCollective,
                          StringPool& strings);

} // namespace traceloom
