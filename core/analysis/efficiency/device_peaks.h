#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/model/operator_cost.h"
#include "core/model/rank.h"

namespace traceloom {

inline constexpr Parameter peakFlops{
    "peak_tflops", "Peak TFLOP/s", Parameter::Kind::PeakRates, "",
    "Overrides the GPU's data-sheet peak: one rate, or one per dtype as in bf16=989,fp8=1979"};
inline constexpr Parameter peakBandwidth{"peak_gbps", "Peak GB/s", Parameter::Kind::Peak, "",
                                         "Overrides the GPU's data-sheet memory bandwidth"};

struct DevicePeaks {
    std::string device; // empty if the trace does not tell
    PeakRates rates;
    std::optional<double> gigabytesPerSecond;

    std::optional<double> rateOf(Precision precision) const
    {
        return precision < Precision::Other ? rates[std::size_t(precision)] : std::nullopt;
    }
};

// From resources/device-peaks.json. A device that is not there has none.
DevicePeaks peaksOf(const DeviceModel& device);
// Of the GPU that a rank works on, with what the user states in their place.
DevicePeaks peaksOf(const Rank& rank, const Parameters& parameters);

} // namespace traceloom
