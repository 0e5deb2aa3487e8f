#include "widgets/tables/table_panel.h"

#include "core/analysis/registry.h"
#include "widgets/support/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

namespace traceloom {

TablePanel::TablePanel(Selection& selection, const Analysis& analysis)
    : Panel(selection, toQt(analysis.title)), m_analysis(analysis),
      m_table(new TableView(toQt(analysis.title) + tr(" table")))
{
    QLabel* explanation = plainLabel(toQt(analysis.explanation), true);
    explanation->setMinimumWidth(1);
    addControl(explanation);
    addTrailingControl(m_table->createFilterField());
    addTrailingControl(m_table->createSaveButton());
    setContent(m_table);
    setFocusProxy(m_table);
}

void TablePanel::refresh()
{
    job().start(
        [inputs = selection().inputs(), name = m_analysis.name](const Execution& execution) {
            return std::make_shared<const TableContent>(
                TableContent{runAnalysis(name, *inputs.job, inputs.scope, execution)});
        },
        [this](TableContentPtr content) {
            setNotice(content->table.rows.empty() ? toQt(m_analysis.whenEmpty) : QString());
            m_table->table().setContent(std::move(content));
        });
}

} // namespace traceloom
