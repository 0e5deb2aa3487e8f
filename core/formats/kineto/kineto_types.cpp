#include "core/formats/kineto/kineto_types.h"

#include "core/base/text.h"

#include <array>

namespace traceloom {
namespace {

struct KnownCategory {
    std::string_view name;
    std::string_view olderName;
    Role role;
};

constexpr std::array<KnownCategory, 13> knownCategories{{
    {"cpu_op", "Operator", Role::Operator},
    {"user_annotation", {}, Role::Annotation},
    {"python_function", {}, Role::PythonFrame},
    {"cuda_runtime", "Runtime", Role::ApiCall},
    {"cuda_driver", {}, Role::ApiCall},
    {"mtia_runtime", {}, Role::ApiCall},
    {"kernel", "Kernel", Role::Work},
    {"gpu_memcpy", "Memcpy", Role::Work},
    {"gpu_memset", "Memset", Role::Work},
    {"mtia_ccp_events", {}, Role::Work},
    {"gpu_user_annotation", {}, Role::DeviceAnnotation},
    {"cuda_sync", {}, Role::DeviceMarker},
    {"cuda_profiler_range", {}, Role::DeviceMarker},
}};

constexpr std::string_view stepPrefix = "ProfilerStep#";

// "<built-in method relu of type object at 0x7f01>" is the same function on every rank.
std::string withoutAddress(std::string_view name)
{
    const std::size_t at = name.rfind(" at 0x");
    return at != std::string_view::npos && name.ends_with('>') ? std::string(name.substr(0, at)) + ">"
                                                               : std::string(name);
}

} // namespace

KinetoCategory kinetoCategory(std::string_view written)
{
    for (const KnownCategory& known : knownCategories) {
        if (written == known.name || (!written.empty() && written == known.olderName))
            return {std::string(known.name), known.role};
    }
    return {.name = std::string(written),
            .isProfilerSpan = written == "Trace",
            .isLaunchFlow =
                written == "ac2g" || written == "async_cpu_to_gpu" || written == "async_gpu" || written == "async"};
}

SliceType kinetoSliceType(std::string_view name, const KinetoCategory& category, bool isInstant, bool namesCollective,
                          StringPool& strings)
{
    SliceType type;
    type.name = type.frame = strings.intern(name);
    type.category = strings.intern(category.name);
    type.role = isInstant ? Role::Instant : category.role;
    if (type.role == Role::Work && category.name == "mtia_ccp_events" &&
        (name == "event_record" || name == "event_wait"))
        type.role = Role::DeviceMarker;

    if (type.role == Role::Work) {
        type.namesCollective = namesCollective;
    } else if (type.role == Role::DeviceMarker) {
        type.holdsCounters = category.name == "cuda_profiler_range";
    } else if (type.role == Role::ApiCall) {
        type.markAsApiCall(name);
    } else if (type.role == Role::PythonFrame) {
        type.frame = strings.intern(withoutAddress(name));
    } else if (isHostSlice(type.role)) {
        type.isHostCollective = name.starts_with("gloo:");
        if (name.starts_with(stepPrefix) && name.size() > stepPrefix.size() && isDigit(name[stepPrefix.size()]))
            type.step = parseInteger(name.substr(stepPrefix.size()));
        if (type.step) {
            type.role = Role::Annotation; // old traces call it an operator
            type.frame = strings.intern("ProfilerStep");
        }
    }
    return type;
}

} // namespace traceloom
