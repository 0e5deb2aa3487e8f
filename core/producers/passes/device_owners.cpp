#include "core/producers/passes/device_owners.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <map>
#include <set>
#include <unordered_map>

namespace traceloom {
namespace {

struct Launcher {
    std::string process;
    SliceId firstRow = noSlice; // of its API calls, in the file
    SliceId lastRow = 0;
    PlainColumn<std::pair<std::int64_t, Nanos>> calls; // by correlation, with their starts
};

// In natural order.
std::vector<Launcher> launchersOf(RankBuilder& draft)
{
    const Rank& rank = draft.draft();
    std::map<std::string, Launcher, decltype(&naturalLess)> byProcess(&naturalLess);
    std::vector<Launcher*> ofTrack(rank.tracks.size());
    for (const auto [correlation, row] : draft.correlations()) {
        const TrackId track = draft.trackOfRow()[row];
        if (track == RankBuilder::droppedRow || rank.role(row) != Role::ApiCall)
            continue;
        Launcher*& launcher = ofTrack[track];
        launcher = launcher != nullptr ? launcher : &byProcess[rank.tracks[track].process];
        launcher->firstRow = std::min(launcher->firstRow, row);
        launcher->lastRow = std::max(launcher->lastRow, row);
        launcher->calls.emplace_back(correlation, rank.start[row]);
    }
    std::vector<Launcher> launchers;
    for (auto& [process, launcher] : byProcess) {
        launcher.process = process;
        std::ranges::sort(launcher.calls);
        launchers.push_back(std::move(launcher));
    }
    return launchers;
}

// Gives each process its own copy of the devices' tracks that it uses.
class TrackDivider {
public:
    TrackDivider(RankBuilder& draft, std::vector<std::string>& owners) : m_draft(draft), m_owners(owners) {}

    void give(SliceId row, const Launcher& launcher)
    {
        const TrackId track = m_draft.trackOfRow()[row];
        if (m_owners[track] == launcher.process)
            return;
        const auto [entry, isNew] = m_copies.try_emplace({track, &launcher}, TrackId(m_owners.size()));
        if (isNew) {
            m_draft.tracks().push_back(m_draft.tracks()[track]);
            m_owners.push_back(launcher.process);
        }
        m_draft.trackOfRow().set(row, entry->second);
    }

private:
    RankBuilder& m_draft;
    std::vector<std::string>& m_owners;
    std::map<std::pair<TrackId, const Launcher*>, TrackId> m_copies;
};

// Where files were simply joined, a device's events lie among those of its process. False if these were not.
bool divideByPlaceInFile(RankBuilder& draft, std::vector<const Launcher*> launchers, std::vector<std::string>& owners)
{
    std::ranges::sort(launchers, {}, &Launcher::firstRow);
    if (std::ranges::adjacent_find(launchers, [](auto* a, auto* b) { return a->lastRow > b->firstRow; }) !=
        launchers.end())
        return false;
    PackedColumn<SliceId> deviceRows;
    draft.forEachRow([&](SliceId row, TrackId) {
        if (isOnDevice(draft.draft().role(row)))
            deviceRows.push_back(row);
    });
    if (deviceRows.empty())
        return false;
    const bool devicesLead = deviceRows.back() < launchers.back()->firstRow;
    const auto launcherOf = [&](SliceId row) {
        const auto found = devicesLead ? std::ranges::lower_bound(launchers, row, {}, &Launcher::lastRow)
                                       : std::ranges::upper_bound(launchers, row, {}, &Launcher::firstRow);
        return *(devicesLead || found == launchers.begin() ? found : found - 1);
    };
    std::set<const Launcher*> reached;
    for (const SliceId row : deviceRows)
        reached.insert(launcherOf(row));
    if (reached.size() < launchers.size())
        return false;

    TrackDivider divider(draft, owners);
    for (const SliceId row : deviceRows)
        divider.give(row, *launcherOf(row));
    return true;
}

// For processes that share a device. False, with nothing done, if they share their correlations too.
bool divideByCorrelation(RankBuilder& draft, const std::vector<Launcher>& launchers, std::vector<std::string>& owners)
{
    std::unordered_map<std::int64_t, const Launcher*> launcherOf; // null if there are several
    for (const Launcher& launcher : launchers) {
        for (const auto& [correlation, start] : launcher.calls) {
            const Launcher*& known = launcherOf.try_emplace(correlation, &launcher).first->second;
            known = known == &launcher ? known : nullptr;
        }
    }
    std::vector<std::pair<SliceId, const Launcher*>> launched;
    for (const auto [correlation, row] : draft.correlations()) {
        if (const auto found = launcherOf.find(correlation); found != launcherOf.end() &&
                                                             draft.trackOfRow()[row] != RankBuilder::droppedRow &&
                                                             isOnDevice(draft.draft().role(row)))
            launched.emplace_back(row, found->second);
    }
    if (std::ranges::any_of(launched, [](const auto& entry) { return entry.second == nullptr; }))
        return false;
    TrackDivider divider(draft, owners);
    for (const auto& [row, launcher] : launched)
        divider.give(row, *launcher);
    return true;
}

// A device goes to the process that made most of its launches in time. Ranks that run the same program tie, and
// then the nth device goes to the nth process. False if a process is left without the device that it too seems to use.
bool assignByLaunches(RankBuilder& draft, const std::vector<Launcher>& launchers, std::vector<std::string>& owners)
{
    constexpr Nanos toleranceOfClocks = 1'000'000;
    const Rank& rank = draft.draft();
    std::map<std::string, std::vector<std::int64_t>, decltype(&naturalLess)> votes(&naturalLess);
    for (const auto [correlation, row] : draft.correlations()) {
        const TrackId track = draft.trackOfRow()[row];
        if (track == RankBuilder::droppedRow || !isOnDevice(rank.role(row)))
            continue;
        std::vector<std::int64_t>& own = votes.try_emplace(rank.tracks[track].process, launchers.size()).first->second;
        for (std::size_t i = 0; i < launchers.size(); ++i) {
            const auto call = std::ranges::lower_bound(launchers[i].calls, std::pair(correlation, -maxTime));
            if (call != launchers[i].calls.end() && call->first == correlation)
                own[i] += call->second <= rank.start[row] + toleranceOfClocks ? 2 : 1;
        }
    }
    const std::vector<Roles> roles = draft.rolesOfTracks();
    std::vector<int> deviceCounts(launchers.size());
    for (const auto& [device, own] : votes) {
        const auto most = std::ranges::max_element(own);
        auto chosen = std::size_t(most - own.begin());
        for (std::size_t i = launchers.size(); i-- > 0;)
            chosen = own[i] * 100 >= *most * 99 && deviceCounts[i] <= deviceCounts[chosen] ? i : chosen;
        ++deviceCounts[chosen];
        for (TrackId track = 0; *most > 0 && track < owners.size(); ++track) {
            if (rank.tracks[track].process == device &&
                (isOnDevice(roles[track]) || !roles[track][std::size_t(Role::ApiCall)]))
                owners[track] = launchers[chosen].process;
        }
    }
    for (const auto& [device, own] : votes) {
        const std::int64_t most = std::ranges::max(own);
        for (std::size_t i = 0; i < launchers.size(); ++i) {
            if (deviceCounts[i] == 0 && own[i] * 4 > most)
                return false;
        }
    }
    return true;
}

} // namespace

std::vector<std::string> findOwnersOfTracks(RankBuilder& draft, std::vector<Diagnostic>& diagnostics)
{
    std::vector<std::string> owners(draft.tracks().size());
    std::ranges::transform(draft.tracks(), owners.begin(), &Track::process);
    const std::vector<Launcher> launchers = launchersOf(draft);
    std::vector<const Launcher*> pointers(launchers.size());
    std::ranges::transform(launchers, pointers.begin(), [](const Launcher& launcher) { return &launcher; });
    if (launchers.empty() || (launchers.size() > 1 && divideByPlaceInFile(draft, std::move(pointers), owners)) ||
        assignByLaunches(draft, launchers, owners) || divideByCorrelation(draft, launchers, owners))
        return owners;
    diagnostics.push_back({Severity::Warning, "mixed-processes",
                           "This file contains " + counted(std::ssize(launchers), "process", "processes") +
                               ", of which some use the same GPU number and the same correlation ids. Their kernels "
                               "cannot be told apart, so a rank mixes the work of several, and its figures are wrong. "
                               "Open the files from which this one was merged.",
                           std::ssize(launchers)});
    return owners;
}

} // namespace traceloom
