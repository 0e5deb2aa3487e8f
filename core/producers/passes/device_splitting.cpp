#include "core/base/format.h"
#include "core/base/text.h"
#include "core/producers/passes/passes.h"

#include <map>
#include <set>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr int noDevice = -1;
// A process often leaves a few fills or copies on a neighbour's GPU.
constexpr double leastShareOfADevice = 0.02;

// The devices of one process, and which of its rows belong with each.
class DeviceSplitter {
public:
    DeviceSplitter(RankBuilder& all, const Producer& producer, std::span<const Roles> roles)
        : m_all(all), m_rank(all.draft()), m_roles(roles), m_deviceOfTrack(roles.size(), noDevice)
    {
        std::set<std::string, decltype(&naturalLess)> devices(&naturalLess);
        const auto isOfDevice = [&](TrackId track) {
            const WorkTraits names = traitsOn(m_rank.tracks[track], {}, m_rank.strings);
            return isOnDevice(roles[track]) ||
                   (roles[track].any() &&
                    std::ranges::any_of(producer.devices, [&](const WorkRule& rule) { return matches(rule, names); }));
        };
        for (TrackId track = 0; track < roles.size(); ++track) {
            if (isOfDevice(track))
                devices.insert(m_rank.tracks[track].process);
        }
        m_deviceCount = devices.size();
        for (TrackId track = 0; m_deviceCount > 1 && track < roles.size(); ++track) {
            if (isOfDevice(track))
                m_deviceOfTrack[track] =
                    int(std::distance(devices.begin(), devices.find(m_rank.tracks[track].process)));
        }
    }

    // Those that do a real share of the work. The others' tracks go with the first.
    std::vector<int> busyDevices(std::vector<Diagnostic>& diagnostics)
    {
        if (m_deviceCount < 2)
            return {};
        m_times.resize(m_deviceCount);
        std::vector<std::int64_t> counts(m_deviceCount);
        std::vector<TimeRange> spans(m_deviceCount, TimeRange::nothing());
        m_all.forEachRow([&](SliceId row, TrackId track) {
            const Role role = m_rank.role(row);
            if (m_deviceOfTrack[track] == noDevice || (role != Role::Work && !isHostSlice(role)))
                return;
            const auto device = std::size_t(m_deviceOfTrack[track]);
            m_times[device] += double(m_rank.duration[row]);
            ++counts[device];
            spans[device] = spans[device].united(m_rank.range(row));
        });
        // Without launches, nothing tells which copies and threads go with which GPU, so only a need divides them.
        std::erase(spans, TimeRange::nothing());
        std::ranges::sort(spans, {}, &TimeRange::start);
        const auto overlap = [](TimeRange a, TimeRange b) { return a.end > b.start; };
        if (spans.size() > 1 && m_all.correlations().empty() &&
            std::ranges::adjacent_find(spans, overlap) == spans.end()) {
            diagnostics.push_back(
                {Severity::Info, "several-devices",
                 "This file contains the work of " + counted(std::ssize(spans), "GPU") +
                     ", one after the other. They are treated as one rank, which is idle only when all of them are.",
                 std::ssize(spans)});
            return {};
        }
        std::vector<int> busy;
        std::int64_t strays = 0;
        for (std::size_t device = 0; device < m_times.size(); ++device) {
            // A lone event may just have a damaged id.
            const bool isLone = counts[device] == 1 && std::ranges::max(counts) > 2;
            if (!isLone && m_times[device] > leastShareOfADevice * std::ranges::max(m_times))
                busy.push_back(int(device));
            else
                strays += m_times[device] > 0 ? 1 : 0;
        }
        if (strays > 0 && busy.size() == 1)
            m_all.info().mainDevice =
                m_rank.tracks[std::size_t(std::ranges::find(m_deviceOfTrack, busy.front()) - m_deviceOfTrack.begin())]
                    .process;
        for (int& device : m_deviceOfTrack)
            device = device == noDevice || busy.empty() || std::ranges::count(busy, device) > 0 ? device : busy.front();
        if (strays > 0)
            diagnostics.push_back(
                {Severity::Info, "stray-devices",
                 "The work on " + counted(strays, "more GPU") +
                     " is a single event or under 2 % of the busiest one's time, and is counted with the first.",
                 strays});
        return busy;
    }

    void findLaunches()
    {
        std::unordered_map<std::int64_t, int> deviceOfCorrelation;
        for (const auto [correlation, row] : m_all.correlations()) {
            if (const TrackId track = m_all.trackOfRow()[row]; track < m_roles.size() && isOnDevice(m_rank.role(row)))
                deviceOfCorrelation.try_emplace(correlation, m_deviceOfTrack[track]);
        }
        m_deviceOfCall.assign(m_rank.size(), noDevice);
        m_drivenBy.resize(m_roles.size());
        for (const auto [correlation, row] : m_all.correlations()) {
            const TrackId track = m_all.trackOfRow()[row];
            if (const auto found = deviceOfCorrelation.find(correlation);
                found != deviceOfCorrelation.end() && track < m_roles.size() && m_rank.role(row) == Role::ApiCall)
                m_drivenBy[track].insert(m_deviceOfCall[row] = found->second);
        }
        // A lone thread with annotations marks the steps of all.
        const auto annotates = [](Roles roles) { return roles.test(std::size_t(Role::Annotation)); };
        if (std::ranges::count_if(m_roles, annotates) == 1)
            m_drivenBy[std::size_t(std::ranges::find_if(m_roles, annotates) - m_roles.begin())].clear();
    }

    void copy(int device, RankBuilder& part) const
    {
        m_all.copyInto(part, [&](SliceId row, TrackId track) {
            if (const int own = std::max(m_deviceOfTrack[track], m_deviceOfCall[row]); own != noDevice)
                return own == device;
            return m_drivenBy[track].empty() || m_drivenBy[track].contains(device);
        });
        part.info() = m_all.info();
        // The process's own number stays with its main GPU.
        const auto main =
            std::ranges::find_if(m_times, [&](double time) { return time * 2 >= std::ranges::max(m_times); });
        if (device != main - m_times.begin())
            part.info().declaredRank.reset();
        part.info().isNumberedByOrder = true;
    }

    int deviceOf(const Counter& counter) const
    {
        for (TrackId track = 0; track < m_roles.size(); ++track) {
            if (m_rank.tracks[track].process == counter.process && m_deviceOfTrack[track] != noDevice)
                return m_deviceOfTrack[track];
        }
        return noDevice;
    }

private:
    RankBuilder& m_all;
    const Rank& m_rank;
    std::span<const Roles> m_roles;
    std::size_t m_deviceCount = 0;
    std::vector<double> m_times; // by device
    std::vector<int> m_deviceOfTrack;
    PlainColumn<int> m_deviceOfCall;       // by row
    std::vector<std::set<int>> m_drivenBy; // by track; empty if the thread belongs with all
};

} // namespace

std::deque<RankBuilder> splitDevices(RankBuilder& all, const Producer& producer, std::span<const Roles> roles,
                                     std::vector<Diagnostic>& diagnostics)
{
    if (!all.draft().exchanges.empty() || !all.draft().programs.runs.empty())
        return {}; // the format has told its ranks
    DeviceSplitter splitter(all, producer, roles);
    const std::vector<int> devices = splitter.busyDevices(diagnostics);
    if (devices.size() < 2)
        return {};
    splitter.findLaunches();
    std::deque<RankBuilder> parts(devices.size());
    for (std::size_t i = 0; i < devices.size(); ++i)
        splitter.copy(devices[i], parts[i]);
    for (Counter& counter : all.counters()) {
        const auto place = std::ranges::find(devices, splitter.deviceOf(counter));
        parts[place != devices.end() ? std::size_t(place - devices.begin()) : 0].counters().push_back(
            std::move(counter));
    }
    diagnostics.push_back({Severity::Info, "several-devices",
                           "This file contains the work of " + counted(std::ssize(devices), "GPU") +
                               ", so each is treated as a rank. A CPU thread that serves several GPUs is shown and "
                               "counted with each. The setting ranks_by=file keeps them together.",
                           std::ssize(devices)});
    return parts;
}

} // namespace traceloom
