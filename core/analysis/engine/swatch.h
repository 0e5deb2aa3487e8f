#pragma once

#include "core/model/slice_type.h"

#include <array>

namespace traceloom {

// What a colour in a picture stands for. Each has one colour everywhere.
enum class Swatch : std::uint8_t {
    Computation,
    Communication,
    Memory,
    OtherWork,
    ComputationAndCommunication,
    ComputationAndMemory,
    CommunicationAndMemory,
    AllWork,
    Idle,
    Operator,
    Annotation,
    Python,
    ApiCall,
    OtherHost,
    Instant,
    Counter,
    Waiting,
    Slower,
    Faster,
    MoreOften,
    LessOften,
    Forward,
    Backward,
    Optimizer, // the pass and the family
    Prefill,
    Decode,
    Mixed,
    Gemm, // from here on in the order of Family
    Convolution,
    Attention,
    Moe,
    Normalisation,
    Elementwise,
    Reduction,
    Embedding,
    Sampling,
};

constexpr std::string_view titleOf(Swatch swatch)
{
    constexpr std::array titles{"Computation",
                                "Communication",
                                "Memcpy",
                                "Other work",
                                "Computation + communication",
                                "Computation + memcpy",
                                "Communication + memcpy",
                                "All three at once",
                                "Idle",
                                "Operator",
                                "Annotation",
                                "Python",
                                "API call",
                                "Other",
                                "Instant",
                                "Counter",
                                "Waiting for another rank",
                                "Slower",
                                "Faster",
                                "More often",
                                "Less often",
                                "Forward",
                                "Backward",
                                "Optimizer",
                                "Prefill",
                                "Decode",
                                "Mixed",
                                "Matmul",
                                "Convolution",
                                "Attention",
                                "Mixture of experts",
                                "Normalisation",
                                "Elementwise",
                                "Reduction",
                                "Embedding",
                                "Sampling"};
    return titles[std::size_t(swatch)];
}

constexpr Swatch swatchOf(Role role, WorkClass shownClass)
{
    if (shownClass != WorkClass::None)
        return Swatch(shownClass); // the two begin alike
    switch (role) {
    case Role::Operator: return Swatch::Operator;
    case Role::Annotation:
    case Role::DeviceAnnotation: return Swatch::Annotation;
    case Role::PythonFrame: return Swatch::Python;
    case Role::ApiCall: return Swatch::ApiCall;
    case Role::Instant: return Swatch::Instant;
    case Role::Work:
    case Role::OtherHost:
    case Role::DeviceMarker: break;
    }
    return Swatch::OtherHost;
}

inline Swatch swatchOf(const SliceType& type)
{
    return swatchOf(type.role, type.shownClass());
}

constexpr Swatch swatchOf(Family family)
{
    constexpr std::array shared{Swatch::Optimizer, Swatch::Communication, Swatch::Memory, Swatch::OtherWork};
    return family < Family::Optimizer ? Swatch(int(Swatch::Gemm) + int(family))
                                      : shared[std::size_t(family) - std::size_t(Family::Optimizer)];
}

constexpr Swatch swatchOf(ModelPass pass)
{
    return pass < ModelPass::Unknown ? Swatch(int(Swatch::Forward) + int(pass)) : Swatch::OtherWork;
}

constexpr Swatch swatchOf(Phase phase)
{
    return Swatch(int(Swatch::Prefill) + int(phase));
}

constexpr std::string_view titleOf(Family family)
{
    return titleOf(swatchOf(family));
}

constexpr std::string_view titleOf(ModelPass pass)
{
    return pass == ModelPass::Unknown ? "Launch not recorded" : titleOf(swatchOf(pass));
}

} // namespace traceloom
