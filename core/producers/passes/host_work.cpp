#include "core/producers/passes/passes.h"

#include "core/producers/mpi/mpi_names.h"

#include <utility>

namespace traceloom {
namespace {

SliceType workLike(SliceType hostType)
{
    hostType.role = Role::Work;
    hostType.workClass = std::exchange(hostType.hostClass, WorkClass::None);
    hostType.traits = 0;
    return hostType;
}

bool hasHostClass(const SliceType& type)
{
    return type.hostClass != WorkClass::None;
}

void findDeviceTracks(RankBuilder& out)
{
    Rank& rank = out.draft();
    std::vector<char> hasPlainSlices(rank.tracks.size());
    out.forEachRow([&](SliceId row, TrackId track) {
        if (isHostSlice(rank.role(row)) && !hasHostClass(rank.typeOf(row)))
            hasPlainSlices[track] = 1;
    });
    std::vector<std::optional<TypeId>> asWork(rank.types.size());
    out.forEachRow([&](SliceId row, TrackId track) {
        if (hasPlainSlices[track] == 0 && hasHostClass(rank.typeOf(row))) {
            std::optional<TypeId>& type = asWork[rank.type[row]];
            type = type ? *type : out.addType(workLike(rank.typeOf(row)));
            rank.type.set(row, *type);
        }
    });
}

class HostWorkDeriver {
public:
    explicit HostWorkDeriver(RankBuilder& out) : m_out(out), m_rank(out.draft()), m_workTypes(m_rank.types.size()) {}

    void derive()
    {
        const bool hasDevice = std::ranges::count(m_rank.types, Role::Work, &SliceType::role) > 0;
        m_isMpi = m_rank.typesWhere([&](const SliceType& type, std::string_view name) {
            return !hasDevice && isHostSlice(type.role) && mpi::isCall(name);
        });
        for (TypeId id = 0; id < m_isMpi.size(); ++id) {
            SliceType& type = m_rank.types[id];
            if (m_isMpi[id] != 0 && type.hostClass == WorkClass::None && !mpi::onlyManages(m_rank.strings[type.name])) {
                type.hostClass = WorkClass::Communication;
                type.classReason = m_rank.strings.intern("it is an MPI call (built-in)");
            }
        }
        if (std::ranges::none_of(m_rank.types, hasHostClass))
            return;

        std::vector<char> callsMpi(m_rank.tracks.size());
        m_out.forEachRow([&](SliceId row, TrackId track) { callsMpi[track] |= m_isMpi[m_rank.type[row]]; });
        std::vector<std::vector<SliceId>> rowsOfTrack(callsMpi.size());
        m_out.forEachRow([&](SliceId row, TrackId track) {
            if (callsMpi[track] != 0 && isHostSlice(m_rank.role(row)))
                rowsOfTrack[track].push_back(row);
            if (hasHostClass(m_rank.typeOf(row)))
                addWork(row, m_rank.range(row));
        });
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
            known = {m_out.addType(workLike(type)), m_out.hostWorkTrack(type.hostClass)};
        }
        m_rank.origin.fillUpTo(m_rank.size(), noSlice);
        m_rank.origin.push_back(origin);
        if (!m_rank.capture.empty())
            m_rank.capture.push_back(m_rank.captureOf(origin));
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

void deriveHostWork(RankBuilder& out)
{
    if (std::ranges::any_of(out.draft().types, hasHostClass))
        findDeviceTracks(out);
    HostWorkDeriver(out).derive();
}

} // namespace traceloom
