#include "widgets/diagnostics/diagnostics_panel.h"

#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

namespace traceloom {
namespace {

std::string_view messageWithoutFile(const Diagnostic& diagnostic)
{
    const std::string_view message = diagnostic.message;
    return message.starts_with(diagnostic.file + ": ") ? message.substr(diagnostic.file.size() + 2) : message;
}

TableContentPtr diagnosticsContent(const Job& job)
{
    auto content = std::make_shared<TableContent>();
    content->table = {"diagnostics",
                      {{"severity", "Severity"},
                       {"message", "What happened"},
                       {"file", "File", Unit::Name},
                       {"rank", "Rank", Unit::Id},
                       {"count", "Count", Unit::Count},
                       {"code", "Code"}}};
    for (const Diagnostic& entry : job.diagnostics) {
        content->table.rows.push_back({std::string(severityName(entry.severity)),
                                       std::string(messageWithoutFile(entry)), entry.file,
                                       entry.rank ? Cell(*entry.rank) : Cell(), entry.count, entry.code});
        content->styles.push_back({pathText(pathFromText(entry.file).filename())});
    }
    return content;
}

} // namespace

DiagnosticsPanel::DiagnosticsPanel(Selection& selection)
    : Panel(selection, tr("Diagnostics")), m_table(new TableView(tr("Diagnostics table"))), m_explanation(plainLabel())
{
    addHint(tr("What was repaired, left out or doubted. Click a row to see where it first occurs."));
    addTrailingControl(m_table->createFilterField());
    addTrailingControl(m_table->createSaveButton());
    m_explanation->setObjectName("footnote");
    m_explanation->setAccessibleName(tr("Explanation"));
    m_explanation->setWordWrap(true);
    m_explanation->setMinimumWidth(1);
    m_explanation->setTextInteractionFlags(Qt::TextSelectableByMouse);

    setContent(oneAboveAnother({m_table, m_explanation}, m_table, 0));
    setFocusProxy(m_table);
    connect(m_table, &TableView::rowChosen, this, &DiagnosticsPanel::choose);
}

void DiagnosticsPanel::refresh()
{
    if (shownInputs().job == selection().job())
        return;
    compute([](const Inputs& inputs, const Execution&) { return diagnosticsContent(*inputs.job); },
            [this](TableContentPtr content) {
                m_explanation->hide();
                setNotice(content->table.rows.empty() ? emptyText(findAnalysis("diagnostics")->whenEmpty) : QString());
                m_table->table().setContent(std::move(content));
            });
}

void DiagnosticsPanel::choose(std::size_t row)
{
    if (shownInputs().job != selection().job() || row >= shownInputs().job->diagnostics.size())
        return;
    const Diagnostic& diagnostic = shownInputs().job->diagnostics[row];
    QString text = printableText(std::string_view(diagnostic.message).substr(0, 1000));
    if (!diagnostic.first.excerpt.empty())
        text += tr("\nThere: ") + printableText(std::string_view(diagnostic.first.excerpt).substr(0, 300));
    m_explanation->setText(text);
    m_explanation->show();

    const JobRank* rank = diagnostic.rank ? shownInputs().job->findRank(*diagnostic.rank) : nullptr;
    if (rank == nullptr)
        return;
    // With no time known, the place is the rank's beginning.
    const TimeRange place = diagnostic.first.time ? rank->toOwn(*diagnostic.first.time)
                                                  : TimeRange{rank->data->extent.start, rank->data->extent.start};
    selection().whenDetailed({rank->number}, [&shared = selection(), number = rank->number, place] {
        const JobRank* now = shared.job()->findRank(number);
        if (const SliceId slice = now != nullptr ? now->data->sliceClosestTo(place) : noSlice; slice != noSlice)
            shared.reveal({number, slice});
    });
}

} // namespace traceloom
