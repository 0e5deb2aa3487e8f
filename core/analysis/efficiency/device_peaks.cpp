#include "core/analysis/efficiency/device_peaks.h"

#include "core/base/text.h"
#include "core/model/rules/rule_json.h"

#include <simdjson.h>

namespace traceloom {
namespace {

// Made by the build from resources/device-peaks.json.
constexpr std::string_view devicePeaksText =
#include "generated/device_peaks.inc"
    ;

struct KnownDevice {
    std::vector<std::string> names;
    DeviceModel hardware; // for one that ROCm does not name
    DevicePeaks peaks;
};

KnownDevice knownDeviceIn(simdjson::dom::element json)
{
    const auto numberAt = [](simdjson::dom::element object, std::string_view key) {
        double number = 0;
        return object[key].get(number) == simdjson::SUCCESS ? std::optional(number) : std::nullopt;
    };
    KnownDevice device{textsOf(json["names"])};
    if (std::string_view architecture; json["architecture"].get(architecture) == simdjson::SUCCESS)
        device.hardware = {.architecture = std::string(architecture),
                           .processors = int(numberAt(json, "processors").value_or(0)),
                           .memoryBytes = numberAt(json, "memory_gib").value_or(0) * 0x1p30};
    device.peaks = {.device = device.names.front(), .gigabytesPerSecond = numberAt(json, "gbps")};
    for (std::size_t precision = 0; precision < precisionWords.size(); ++precision)
        device.peaks.rates[precision] = numberAt(json["tflops"], precisionWords[precision]);
    return device;
}

const std::vector<KnownDevice>& knownDevices()
{
    static const std::vector<KnownDevice> all = [] {
        simdjson::dom::parser parser;
        const simdjson::dom::array list = parser.parse(devicePeaksText.data(), devicePeaksText.size())["devices"];
        std::vector<KnownDevice> devices;
        for (const simdjson::dom::element entry : list)
            devices.push_back(knownDeviceIn(entry));
        return devices;
    }();
    return all;
}

// The driver keeps a little of the memory.
bool hasHardware(const DeviceModel& device, const DeviceModel& known)
{
    return known.processors > 0 && device.architecture == known.architecture && device.processors == known.processors &&
           (known.memoryBytes == 0 || std::abs(device.memoryBytes / known.memoryBytes - 1) < 0.05);
}

} // namespace

DevicePeaks peaksOf(const DeviceModel& device)
{
    std::string_view name = trimmed(device.name);
    for (const std::string_view brand : {"NVIDIA ", "Tesla "})
        name.remove_prefix(name.starts_with(brand) ? brand.size() : 0);
    auto known = std::ranges::find_if(knownDevices(),
                                      [&](const KnownDevice& own) { return std::ranges::count(own.names, name) > 0; });
    if (known == knownDevices().end() && (name.empty() || name.starts_with("AMD ")))
        known = std::ranges::find_if(knownDevices(),
                                     [&](const KnownDevice& own) { return hasHardware(device, own.hardware); });
    DevicePeaks peaks = known != knownDevices().end() ? known->peaks : DevicePeaks();
    peaks.device = name.empty() ? peaks.device : device.name;
    return peaks;
}

DevicePeaks peaksOf(const Rank& rank, const Parameters& parameters)
{
    const std::vector<DeviceModel>& models = rank.info.deviceModels;
    const std::string& id = !rank.info.mainDevice.empty() || rank.work.empty()
                                ? rank.info.mainDevice
                                : rank.tracks[rank.trackOf(rank.work.front())].process;
    const auto own = std::ranges::find(models, id, &DeviceModel::id);
    DevicePeaks peaks = peaksOf(own != models.end() ? *own
                                : !models.empty()   ? models.front()
                                                    : DeviceModel{.name = rank.info.device});
    const PeakRates stated = parsePeakRates(parameters.text(peakFlops)).value_or(PeakRates());
    for (std::size_t precision = 0; precision < stated.size(); ++precision)
        peaks.rates[precision] = stated[precision] ? stated[precision] : peaks.rates[precision];
    if (const std::optional<double> bandwidth = parsePeak(parameters.text(peakBandwidth)))
        peaks.gigabytesPerSecond = bandwidth;
    return peaks;
}

} // namespace traceloom
