#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traceloom {

// The kinds of number for which a device has a peak rate.
enum class Precision : std::uint8_t { Fp64, Fp32, Tf32, Fp16, Bf16, Fp8, Int8, Fp4, Other };
constexpr std::array<std::string_view, 8> precisionWords{"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "fp4"};

// In TFLOP/s, by Precision.
using PeakRates = std::array<std::optional<double>, precisionWords.size()>;

// Takes one rate for all precisions, or a list such as "bf16=989,fp8=1979". An empty text states none.
std::optional<PeakRates> parsePeakRates(std::string_view text);
// A number from 0.001 to a billion.
std::optional<double> parsePeak(std::string_view text);

// What one call of an operator has to do at the least. What the trace does not tell is unset.
struct OperatorCost {
    std::optional<std::string> shapes; // JSON without spaces
    std::optional<std::string> type;   // of its first operand, as recorded
    std::optional<std::int64_t> flops;
    std::optional<std::int64_t> bytes;
    Precision precision = Precision::Other;
    bool isProduct = false;  // else its FLOPs are a convention, and its bytes are what counts
    bool isEstimate = false; // it depends on the contents of tensors
};

} // namespace traceloom
