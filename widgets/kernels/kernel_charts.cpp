#include "widgets/kernels/kernel_charts.h"

#include "core/analysis/engine/analysis.h"
#include "core/base/text.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

const char* groupTitle(KernelGrouping grouping)
{
    constexpr std::array titles{"Kernel", "Operator", "Operator and input shape", "Annotation", "Module"};
    return titles[std::size_t(grouping)];
}

} // namespace

std::vector<ClassSet> presentCombinations(const ClassTimes& times)
{
    // Each overlap lies between the classes that make it up.
    constexpr std::array order{
        computationBit, computationBit | communicationBit, namedClasses, communicationBit, communicationBit | memoryBit,
        memoryBit,      computationBit | memoryBit};
    std::vector<ClassSet> present;
    std::copy_if(order.begin(), order.end(), std::back_inserter(present),
                 [&](ClassSet named) { return times.where(ClassCondition::exactly(named)) > 0; });
    return present;
}

Swatch swatchOfCombination(ClassSet named)
{
    using enum Swatch;
    constexpr std::array swatches{Idle,   Computation,          Communication,          ComputationAndCommunication,
                                  Memory, ComputationAndMemory, CommunicationAndMemory, AllWork};
    return swatches[named];
}

BarChartData typeChart(const KernelBreakdown& breakdown, bool hasHighlight)
{
    const auto busy = double(breakdown.times.where({.anyOf = namedClasses}));
    BarChartData data{.title = QObject::tr("Time by type"),
                      .rows = {{}},
                      .hasLegend = true,
                      .hasAxis = false,
                      .hasHighlight = hasHighlight};
    for (const ClassSet named : presentCombinations(breakdown.times)) {
        const auto time = double(breakdown.times.where(ClassCondition::exactly(named)));
        const Swatch swatch = swatchOfCombination(named);
        data.series.push_back(
            {swatch, swatchName(swatch), durationText(time) + " · " + toQt(formatPercent(100 * time / busy))});
        data.rows.front().values.push_back(time);
        data.rows.front().lit.push_back(double(breakdown.times.litWhere(ClassCondition::exactly(named))));
    }
    return data;
}

BarChartData topKernelsChart(const KernelBreakdown& breakdown, bool hasHighlight, std::span<const std::uint32_t> rows)
{
    const KernelGrouping grouping = breakdown.options.grouping;
    BarChartData data{.title = grouping == KernelGrouping::Name
                                   ? QObject::tr("Top kernels")
                                   : QObject::tr("Kernel time by %1").arg(QString(groupTitle(grouping)).toLower()),
                      .noteTitle = QObject::tr("Total"),
                      .whenEmpty = QObject::tr("No name matches."),
                      .hasHighlight = hasHighlight};
    for (const Swatch swatch : {Swatch::Computation, Swatch::Communication, Swatch::Memory})
        data.series.push_back({swatch, swatchName(swatch)});
    for (const std::uint32_t index : rows) {
        const KernelRow& row = breakdown.rows[index];
        const KernelGroup& group = row.group;
        BarRow bar{toQt(row.label), durationText(double(group.stats.total)), std::vector<double>(data.series.size()),
                   std::vector<double>(data.series.size())};
        bar.fullName = printableText(group.name);
        if (row.rank)
            bar.label.prepend(QObject::tr("Rank %1 · ").arg(*row.rank));
        bar.values[std::size_t(group.workClass)] = double(group.stats.total);
        bar.lit[std::size_t(group.workClass)] = double(group.litTime);
        data.rows.push_back(std::move(bar));
    }
    return data;
}

TableContentPtr kernelTable(const KernelBreakdown& breakdown, bool hasHighlight)
{
    auto content = std::make_shared<TableContent>();
    Table& table = content->table;
    table.name = "kernels";
    table.columns = {{"name", groupTitle(breakdown.options.grouping), Unit::Name},
                     {"count", "Count", Unit::Count},
                     {"total_us", "Total", Unit::Time},
                     {"total_pct", "Share", Unit::Percent},
                     {"min_us", "Min", Unit::Time},
                     {"mean_us", "Mean", Unit::Time},
                     {"max_us", "Max", Unit::Time},
                     {"stddev_us", "Deviation", Unit::Time}};
    if (breakdown.options.isPerRank)
        table.columns.insert(table.columns.begin() + 1, {"rank", "Rank", Unit::Id});
    for (const KernelRow& row : breakdown.rows) {
        const DurationStats& stats = row.group.stats;
        Row& cells = table.rows.emplace_back(Row{row.group.name, stats.count, stats.total, row.share, stats.min,
                                                 stats.mean(), stats.max, stats.deviation()});
        if (row.rank)
            cells.insert(cells.begin() + 1, *row.rank);
        content->styles.push_back(
            {row.label, swatchOf(Role::Work, row.group.workClass), hasHighlight && row.group.litTime == 0});
    }
    return content;
}

Figure kernelFigure(const Inputs& inputs, const KernelBreakdown& breakdown, const QString& filter)
{
    constexpr std::size_t usualRows = 20;
    constexpr std::size_t mostRows = 400;
    constexpr int gap = 14;
    const bool hasHighlight = inputs.highlight != nullptr;
    const BarChartData types = typeChart(breakdown, hasHighlight);
    Figure figure{QObject::tr("Kernel breakdown"), subtitleFor(inputs)};
    const std::string wanted = toLower(filter.trimmed().toStdString());
    if (!wanted.empty())
        figure.subtitle += QObject::tr(" · names with “%1”").arg(printableText(wanted));
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < breakdown.rows.size(); ++row) {
        if (wanted.empty() || toLower(breakdown.rows[row].group.name).find(wanted) != std::string::npos)
            rows.push_back(row);
    }
    BarChartData top = topKernelsChart(breakdown, hasHighlight, std::span(rows).first(std::min(rows.size(), mostRows)));
    top.noteTitle = QObject::tr("Total · share");
    for (std::size_t i = 0; i < top.rows.size(); ++i)
        top.rows[i].note += " · " + toQt(formatPercent(breakdown.rows[rows[i]].share));
    figure.bodyHeight = [=](int width) {
        return qCeil(BarChart::heightFor(types, width, 1) + gap +
                     BarChart::heightFor(top, width, std::min(top.rows.size(), usualRows)));
    };
    const QString whenEmpty = toQt(adviceFor(*inputs.job, noDeviceWork));
    figure.paintBody = [=, all = rows.size()](QPainter& painter, const QRect& area, const Theme& theme) {
        if (types.series.empty()) {
            paintNotice(painter, area, whenEmpty, theme);
            return;
        }
        const qreal split = BarChart::heightFor(types, area.width(), 1);
        BarChart(types, QRectF(area.topLeft(), QSizeF(area.width(), split))).paint(painter, theme);
        const QRectF rest = QRectF(area).adjusted(0, split + gap, 0, 0);
        BarChartData shown = top;
        while (shown.rows.size() > 1 && BarChart::heightFor(shown, rest.width(), shown.rows.size()) > rest.height() + 1)
            shown.rows.pop_back();
        if (shown.rows.size() < all)
            shown.title +=
                QObject::tr(": the first %1 of %2").arg(shown.rows.size()).arg(toQt(formatCount(std::int64_t(all))));
        if (rest.height() > 50)
            BarChart(shown, rest).paint(painter, theme);
    };
    return figure;
}

} // namespace traceloom
