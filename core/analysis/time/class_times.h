#pragma once

#include "core/analysis/engine/partial.h"

#include <array>
#include <bit>

namespace traceloom {

// A set of work classes, one bit for each.
using ClassSet = unsigned;

constexpr ClassSet bitOf(WorkClass workClass)
{
    return 1U << unsigned(workClass);
}

constexpr ClassSet computationBit = bitOf(WorkClass::Computation);
constexpr ClassSet communicationBit = bitOf(WorkClass::Communication);
constexpr ClassSet memoryBit = bitOf(WorkClass::Memory);
constexpr ClassSet otherBit = bitOf(WorkClass::Other);
constexpr ClassSet namedClasses = computationBit | communicationBit | memoryBit;
constexpr ClassSet allClasses = namedClasses | otherBit;
constexpr ClassSet litBit = otherBit << 1; // not a class: highlighted work is running

// The instants at which all classes of `with` run, none of `without`, and one of `anyOf` unless that is empty.
struct ClassCondition {
    ClassSet with = 0;
    ClassSet without = 0;
    ClassSet anyOf = 0;

    static constexpr ClassCondition exactly(ClassSet named) { return {named, namedClasses & ~named}; }
    constexpr bool holdsFor(ClassSet running) const
    {
        return (running & with) == with && (running & without) == 0 && (anyOf == 0 || (running & anyOf) != 0);
    }
};

// How long each combination of classes ran, from the first work's start to the last one's end.
// Every breakdown of device time is a sum of these.
struct ClassTimes {
    std::array<Total, 2 * litBit> byCombination{};
    std::int64_t workCount = 0;
    // Of a step's work, on the rank's clock. With several captures it is all time, since no gap between steps is known.
    TimeRange extent = TimeRange::nothing();

    Total where(ClassCondition condition) const;
    Total litWhere(ClassCondition condition) const
    {
        return where({condition.with | litBit, condition.without, condition.anyOf});
    }
    Total span() const { return where({}); }
    ClassTimes& operator+=(const ClassTimes& other);
};

auto fieldsOf(MaybeConst<ClassTimes> auto& it)
{
    return std::tuple(Field{1, it.byCombination}, Field{2, it.workCount}, Field{3, it.extent});
}

// Cuts time into stretches in which the same classes run. Takes work in start order.
class ClassSweep {
public:
    // onStretch(range, running) hears of the time up to this work's start.
    template <class OnStretch>
    void add(TimeRange range, ClassSet bits, OnStretch&& onStretch)
    {
        if (m_hasBegun)
            advance(range.start, onStretch);
        m_hasBegun = true;
        m_now = range.start;
        if (range.end <= range.start)
            return;
        for (ClassSet rest = bits; rest != 0; rest &= rest - 1)
            m_until[std::countr_zero(rest)] = std::max(m_until[std::countr_zero(rest)], range.end);
        m_running |= bits;
    }

    template <class OnStretch>
    void finish(OnStretch&& onStretch)
    {
        while (m_running != 0)
            step(TimeRange::everything().end, onStretch);
    }

private:
    template <class OnStretch>
    void advance(Nanos to, OnStretch& onStretch)
    {
        while (m_now < to)
            step(to, onStretch);
    }

    template <class OnStretch>
    void step(Nanos limit, OnStretch& onStretch)
    {
        Nanos next = limit;
        for (ClassSet rest = m_running; rest != 0; rest &= rest - 1)
            next = std::min(next, m_until[std::countr_zero(rest)]);
        onStretch(TimeRange{m_now, next}, m_running);
        m_now = next;
        for (ClassSet rest = m_running; rest != 0; rest &= rest - 1)
            m_running ^= ClassSet(m_until[std::countr_zero(rest)] == next) << std::countr_zero(rest);
    }

    static constexpr Nanos never = TimeRange::everything().start;

    std::array<Nanos, 5> m_until{never, never, never, never, never};
    ClassSet m_running = 0;
    Nanos m_now = 0;
    bool m_hasBegun = false;
};

struct RankHighlight;

// Each capture is swept by itself, so the time between two is not idle.
ClassTimes classTimes(const ScopedRank& scoped, const RankHighlight* highlight = nullptr);
// The same for the work of each of the rank's steps, by StepId.
std::vector<ClassTimes> classTimesByStep(const ScopedRank& scoped, const RankHighlight* highlight = nullptr);
// What both come from without a highlight. Steps can be joined where their work does not interleave.
extern const Partial<ClassTimes> classTimesPartial;

// "COMPUTATION overlapping COMMUNICATION"
std::string combinationName(ClassSet named);

} // namespace traceloom
