#include "core/analysis/kernels/kernel_grouper.h"
#include "core/explorer/sql/job_rows.h"

namespace traceloom {
namespace {

struct Work {
    enum : std::uint8_t {
        Id,
        Rank,
        Device,
        Stream,
        Start,
        Length,
        Name,
        Class,
        Family,
        Step,
        Pass,
        Operator,
        Shapes,
        Module,
        Annotation,
        Source,
        Launch
    };
};

// Its rows are places in the rank's list of work.
class WorkPart final : public TablePart {
public:
    explicit WorkPart(RankRows& rows) : m_rows(rows), m_rank(rows.rank()) {}

    SqlValue value(RowId row, int column) override
    {
        const SliceId work = m_rank.work[row];
        const Streams& streams = m_rank.meaning.streams;
        switch (column) {
        case Work::Id: return m_rows.idOf(m_rank.originOf(work) != noSlice ? m_rank.originOf(work) : work);
        case Work::Rank: return std::int64_t(m_rows.number());
        case Work::Device: return numberOrText(streams[streams.of(work)].device);
        case Work::Stream: return numberOrText(streams[streams.of(work)].name);
        case Work::Start: return m_rows.startOf(work);
        case Work::Length: return m_rows.scoped().clipped(work).length();
        case Work::Name: return m_rank.name(work);
        case Work::Class: return workClassName(m_rank.typeOf(work).workClass);
        case Work::Family: return familyWords[std::size_t(m_rank.typeOf(work).family)];
        case Work::Step: return m_rows.stepOf(work);
        case Work::Pass: return groupOf(KernelGrouping::Pass, work);
        case Work::Operator: return groupOf(KernelGrouping::Operator, work);
        case Work::Shapes: return groupOf(KernelGrouping::Shapes, work);
        case Work::Module: return groupOf(KernelGrouping::Module, work);
        case Work::Annotation: return groupOf(KernelGrouping::Annotation, work);
        case Work::Source: return groupOf(KernelGrouping::Source, work);
        case Work::Launch: return m_rows.idOf(m_rank.launch[work]);
        default: return {};
        }
    }

    RowBatches scan(const Conditions& conditions) override
    {
        const std::vector<char> types = m_rank.typesWhere([&](const SliceType& type, std::string_view name) {
            return type.role == Role::Work && conditions.allows(Work::Name, name) &&
                   conditions.allows(Work::Class, workClassName(type.workClass)) &&
                   conditions.allows(Work::Family, familyWords[std::size_t(type.family)]);
        });
        return [this, types, run = runOf(conditions)](std::vector<RowId>& rows) mutable {
            for (; run.first < run.second && rows.size() < batchSize; ++run.first) {
                if (const SliceId work = m_rank.work[run.first];
                    types[m_rank.type[work]] != 0 && m_rows.scoped().contains(work))
                    rows.push_back(run.first);
            }
            return run.first < run.second;
        };
    }

    std::uint64_t effortOf(const Conditions& conditions) override
    {
        const auto [begin, end] = conditions.entries.empty() ? Run(0, m_rank.work.size()) : runOf(conditions);
        return end - begin;
    }

    std::uint32_t kindOf(RowId row) override { return m_rank.type[m_rank.work[row]]; }

private:
    using Run = std::pair<RowId, RowId>;

    Run runOf(const Conditions& conditions) const
    {
        const auto firstFrom = [&](Nanos time) {
            return RowId(
                std::ranges::lower_bound(m_rank.work, time, {}, [&](SliceId work) { return m_rank.start[work]; }) -
                m_rank.work.begin());
        };
        const TimeRange starts = m_rows.startsWithin(conditions.boundsOf(Work::Start));
        return {firstFrom(starts.start), firstFrom(std::max(starts.start, starts.end))};
    }

    SqlValue groupOf(KernelGrouping grouping, SliceId work)
    {
        std::optional<KernelGrouper>& grouper = m_groupers[std::size_t(grouping)];
        if (!grouper)
            grouper.emplace(m_rank, KernelGroupings{grouping}, annotationSourceIn(m_rows.parameters()));
        const std::string_view name = grouper->nameOf(grouper->groupOf(work));
        return name != termsOf(grouping).ownerless ? SqlValue(name) : SqlValue();
    }

    RankRows& m_rows;
    const Rank& m_rank;
    std::array<std::optional<KernelGrouper>, groupingTerms.size()> m_groupers;
};

} // namespace

SqlTable workTable()
{
    using enum SqlColumn::Use;
    constexpr SqlColumn::Type integer = SqlColumn::Type::Integer, text = SqlColumn::Type::Text;
    return {.name = "work",
            .explanation = "Every GPU kernel and memcpy, with its operator, module and pass.",
            .columns = {{"id", SqlColumn::Type::Slice, Link},
                        {"rank", integer, Rank},
                        {"device"},
                        {"stream"},
                        {"ts", integer, Time},
                        {"dur"},
                        {"name", text, Kind},
                        {"class", text, Kind},
                        {"family", text, Kind},
                        {"step"},
                        {"pass", text},
                        {"operator", text},
                        {"input_dims", text},
                        {"module", text},
                        {"annotation", text},
                        {"source", text},
                        {"launch_id", SqlColumn::Type::Slice, Link}},
            .partOfRank = [](RankRows& rows) { return std::make_unique<WorkPart>(rows); },
            .rowsPerSlice = 0.15};
}

} // namespace traceloom
