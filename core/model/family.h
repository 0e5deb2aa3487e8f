#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// GPU work in the terms of a model. Indexes store these numbers, and scripts know the words.
namespace traceloom {

enum class Family : std::uint8_t {
    Gemm,
    Convolution,
    Attention,
    Moe,
    Normalisation,
    Elementwise,
    Reduction,
    Embedding,
    Sampling,
    Optimizer,
    Communication,
    Copy,
    Other,
};
constexpr std::array<std::string_view, 13> familyWords{
    "gemm",      "convolution", "attention", "moe",           "normalisation", "elementwise", "reduction",
    "embedding", "sampling",    "optimizer", "communication", "copy",          "other"};

enum class ModelPass : std::uint8_t { Forward, Backward, Optimizer, Unknown };
constexpr std::array<std::string_view, 4> passWords{"forward", "backward", "optimizer", "unknown"};

// Of a server's iteration.
enum class Phase : std::uint8_t { Prefill, Decode, Mixed };
constexpr std::array<std::string_view, 3> phaseWords{"prefill", "decode", "mixed"};

} // namespace traceloom
