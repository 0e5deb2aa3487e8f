#include "core/producers/host_work.h"

#include "core/formats/events/derived_tracks.h"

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

        const SliceId count = m_rank.size();
        std::vector<char> callsMpi(m_rank.tracks.size());
        for (SliceId row = 0; row < count; ++row) {
            callsMpi[m_out.trackOfRow()[row]] |= m_isMpi[m_rank.type[row]];
            if (m_rank.typeOf(row).hostClass != WorkClass::None)
                addWork(row, m_rank.range(row));
        }
        std::vector<std::vector<SliceId>> rowsOfTrack(callsMpi.size());
        for (SliceId row = 0; row < count; ++row) {
            if (const TrackId track = m_out.trackOfRow()[row]; callsMpi[track] != 0 && isHostSlice(m_rank.role(row)))
                rowsOfTrack[track].push_back(row);
        }
        for (std::vector<SliceId>& rows : rowsOfTrack)
            addSelfTimes(rows);
    }

private:
    void addWork(SliceId origin, TimeRange range)
    {
        std::optional<std::pair<TypeId, TrackId>>& known = m_workTypes[m_rank.type[origin]];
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
    void addSelfTimes(std::vector<SliceId>& rows)
    {
        const auto order = [&](SliceId row) { return std::pair(m_rank.start[row], -m_rank.duration[row]); };
        if (!std::ranges::is_sorted(rows, {}, order))
            std::ranges::stable_sort(rows, {}, order);
        std::vector<SliceId> open;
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
        for (const SliceId row : rows) {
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
    std::vector<std::optional<std::pair<TypeId, TrackId>>> m_workTypes;
};

} // namespace

SliceType workLike(SliceType hostType)
{
    hostType.role = Role::Work;
    hostType.workClass = std::exchange(hostType.hostClass, WorkClass::None);
    hostType.step.reset();
    return hostType;
}

void deriveHostWork(RankBuilder& out)
{
    HostWorkDeriver(out).derive();
}

} // namespace traceloom
