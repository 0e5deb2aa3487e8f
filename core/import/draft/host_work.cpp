#include "core/import/draft/host_work.h"

#include <array>
#include <utility>

namespace traceloom {
namespace {

bool isMpiCall(std::string_view name)
{
    return name.starts_with("MPI_");
}

bool onlyManagesMpi(std::string_view name)
{
    return std::ranges::any_of(
        std::array{"MPI_Init", "MPI_Finalize", "MPI_Comm_", "MPI_Group_", "MPI_Type_", "MPI_File_"},
        [&](const char* prefix) { return name.starts_with(prefix); });
}

class HostWorkDeriver {
public:
    explicit HostWorkDeriver(RankBuilder& out) : m_out(out), m_rank(out.draft()), m_workTypes(m_rank.types.size()) {}

    void derive()
    {
        const bool hasDevice =
            std::ranges::any_of(m_rank.type, [&](TypeId type) { return m_rank.types[type].role == Role::Work; });
        m_isMpi = m_rank.typesWhere([&](const SliceType& type, std::string_view name) {
            return !hasDevice && isHostSlice(type.role) && isMpiCall(name);
        });
        for (TypeId id = 0; id < m_isMpi.size(); ++id) {
            SliceType& type = m_rank.types[id];
            if (m_isMpi[id] != 0 && type.hostClass == WorkClass::None && !onlyManagesMpi(m_rank.strings[type.name])) {
                type.hostClass = WorkClass::Communication;
                type.classReason = m_rank.strings.intern("it is an MPI call (built-in)");
            }
        }
        if (std::ranges::all_of(m_rank.types, [](const SliceType& type) { return type.hostClass == WorkClass::None; }))
            return;

        const SliceIndex count = m_rank.size();
        std::vector<char> callsMpi(m_rank.tracks.size());
        for (SliceIndex row = 0; row < count; ++row) {
            callsMpi[m_out.trackOfRow()[row]] |= m_isMpi[m_rank.type[row]];
            if (m_rank.typeOf(row).hostClass != WorkClass::None)
                addWork(row, m_rank.range(row));
        }
        std::vector<std::vector<SliceIndex>> rowsOfTrack(callsMpi.size());
        for (SliceIndex row = 0; row < count; ++row) {
            if (const TrackIndex track = m_out.trackOfRow()[row]; callsMpi[track] != 0 && isHostSlice(m_rank.role(row)))
                rowsOfTrack[track].push_back(row);
        }
        for (std::vector<SliceIndex>& rows : rowsOfTrack)
            addSelfTimes(rows);
    }

private:
    void addWork(SliceIndex origin, TimeRange range)
    {
        std::optional<std::pair<TypeId, TrackIndex>>& known = m_workTypes[m_rank.type[origin]];
        if (!known) {
            SliceType type = m_rank.typeOf(origin);
            if (type.hostClass == WorkClass::None) {
                type.hostClass = WorkClass::Computation;
                type.classReason = m_rank.strings.intern("it is self time on a thread that calls MPI (built-in)");
            }
            known = {m_out.addType(workLike(type)), hostWorkTrack(m_out, type.hostClass)};
        }
        m_rank.origin.resize(m_rank.size(), noSlice);
        m_rank.origin.push_back(origin);
        m_out.addSlice(known->second, known->first, range.start, range.length(), m_rank.args[origin]);
    }

    // Walks one thread, and gives each stretch to the innermost slice there, unless a call or other work holds it.
    void addSelfTimes(std::vector<SliceIndex>& rows)
    {
        const auto order = [&](SliceIndex row) { return std::pair(m_rank.start[row], -m_rank.duration[row]); };
        if (!std::ranges::is_sorted(rows, {}, order))
            std::ranges::stable_sort(rows, {}, order);
        std::vector<SliceIndex> open;
        Nanos now = -maxTime;
        const auto advanceTo = [&](Nanos time) {
            for (; !open.empty(); open.pop_back()) {
                const Nanos until = std::min(time, m_rank.end(open.back()));
                if (until > now)
                    addWork(open.back(), {std::exchange(now, until), until});
                if (m_rank.end(open.back()) > time)
                    break;
            }
            now = std::max(now, time);
        };
        for (const SliceIndex row : rows) {
            advanceTo(m_rank.start[row]);
            if (m_isMpi[m_rank.type[row]] != 0 || m_rank.typeOf(row).hostClass != WorkClass::None)
                now = std::max(now, m_rank.end(row));
            else
                open.push_back(row);
        }
        advanceTo(TimeRange::everything().end);
    }

    RankBuilder& m_out;
    Rank& m_rank;
    std::vector<char> m_isMpi;
    std::vector<std::optional<std::pair<TypeId, TrackIndex>>> m_workTypes;
};

} // namespace

SliceType workLike(SliceType hostType)
{
    hostType.role = Role::Work;
    hostType.workClass = std::exchange(hostType.hostClass, WorkClass::None);
    hostType.step.reset();
    return hostType;
}

TrackIndex hostWorkTrack(RankBuilder& out, WorkClass workClass)
{
    const std::string name = toLower(workClassName(workClass));
    std::vector<Track>& tracks = out.tracks();
    const auto found = std::find_if(tracks.rbegin(), tracks.rend(),
                                    [&](const Track& track) { return track.isDerived && track.thread == name; });
    if (found != tracks.rend())
        return TrackIndex(found.base() - 1 - tracks.begin());
    tracks.push_back({.process = "host",
                      .thread = name,
                      .title = "Host work · " + name,
                      .order = {0, int(workClass)},
                      .isDerived = true});
    return TrackIndex(tracks.size() - 1);
}

void deriveHostWork(RankBuilder& out)
{
    HostWorkDeriver(out).derive();
}

} // namespace traceloom
