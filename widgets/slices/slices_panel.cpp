#include "widgets/slices/slices_panel.h"

#include "widgets/controls/controls.h"
#include "widgets/slices/filter_dialog.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/long_table_view.h"

#include "core/explorer/sql/query.h"
#include <QCompleter>
#include <QHBoxLayout>

namespace traceloom {

SlicesPanel::SlicesPanel(Selection& selection)
    : Panel(selection, tr("Slices")), m_table(new LongTableView(tr("Slice table"))),
      m_name(filterField(tr("Filter by name"))), m_args(choiceBox(tr("Add an arg as a column"), {})),
      m_onlyLit(textButton(tr("Highlighted"), tr("While there is a highlight, list only its slices"), true)),
      m_count(plainLabel({}, true)), m_chips(new QWidget)
{
    auto* chips = new QHBoxLayout(m_chips);
    chips->setContentsMargins(10, 4, 4, 4);
    chips->setAlignment(Qt::AlignLeft);
    m_chips->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setContent(oneAboveAnother({m_chips, m_table->frame()}, m_table->frame(), 0));
    m_chips->hide();
    setFocusProxy(m_table);
    addControls();
    connect(m_table, &LongTableView::sortWanted, this, &SlicesPanel::sortBy);
    connect(m_table, &LongTableView::menuOpening, this, &SlicesPanel::fillMenu);
    connect(m_table, &LongTableView::rowChosen, this, [this](std::size_t row) {
        if (const std::optional<SliceRef> slice = m_table->table()->sliceOf(row))
            this->selection().reveal(*slice);
    });
}

void SlicesPanel::addControls()
{
    m_onlyLit->setChecked(true);
    m_args->setEditable(true);
    m_args->setLineEdit(filterField(tr("Add an arg as a column")));
    m_args->lineEdit()->setClearButtonEnabled(false);
    m_args->setInsertPolicy(QComboBox::NoInsert);
    m_args->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_args->setMinimumContentsLength(19);
    m_args->completer()->setCompletionMode(QCompleter::PopupCompletion);
    m_args->completer()->setFilterMode(Qt::MatchContains);
    m_count->setMinimumWidth(1);
    m_count->setAccessibleName(tr("Slice count"));
    QToolButton* filter = textButton(tr("Filter…"), tr("Keep the slices with some value in a column"));
    QToolButton* query = textButton(tr("Show Query"), tr("Open the query that gives these rows, in the Query panel"));
    for (QWidget* control : QWidgetList{m_name, filter, m_args, m_onlyLit, m_count})
        addControl(control);
    addTrailingControl(query);
    addTrailingControl(m_table->createSaveButton());

    connect(m_name, &QLineEdit::textChanged, this, &SlicesPanel::invalidate);
    connect(m_onlyLit, &QToolButton::toggled, this, &SlicesPanel::invalidate);
    connect(m_args, &QComboBox::activated, this, &SlicesPanel::addArgColumn, Qt::QueuedConnection);
    connect(m_args->lineEdit(), &QLineEdit::returnPressed, this, &SlicesPanel::addArgColumn, Qt::QueuedConnection);
    connect(query, &QToolButton::clicked, this, [this] { emit queryWanted(toQt(listing().query())); });
    connect(filter, &QToolButton::clicked, this, [this] {
        const std::vector<Column> columns = m_listing.columns();
        askForFilter(this, columns, std::size_t(std::ranges::find(columns, "dur", &Column::name) - columns.begin()),
                     [this](const SliceFilter& own) { addFilter(own); });
    });
}

SliceListing SlicesPanel::listing() const
{
    SliceListing listed = m_listing;
    listed.isOfHighlight = m_onlyLit->isChecked() && selection().highlight();
    if (const QString part = m_name->text().trimmed(); !part.isEmpty())
        listed.filters.insert(listed.filters.begin(), {"name", SliceFilter::Test::Contains, part.toStdString()});
    return listed;
}

void SlicesPanel::addArgColumn()
{
    // A key may hold what cannot be shown, so the list has it beside its text.
    const int known = m_args->findText(m_args->currentText());
    const std::string key = known >= 0 ? m_args->itemData(known).toByteArray().toStdString()
                                       : m_args->currentText().trimmed().toStdString();
    m_args->setCurrentIndex(-1);
    m_args->clearEditText();
    if (key.empty() || std::ranges::count(m_listing.argKeys, key) > 0)
        return;
    m_listing.argKeys.push_back(key);
    invalidate();
}

void SlicesPanel::addFilter(const SliceFilter& filter)
{
    const std::vector<Column> columns = m_listing.columns();
    if (std::ranges::count(m_listing.filters, filter) > 0 ||
        std::ranges::count(columns, filter.column, &Column::name) == 0)
        return;
    m_listing.filters.push_back(filter);
    showChips();
    invalidate();
}

void SlicesPanel::sortBy(std::size_t column)
{
    const Column& own = m_table->table()->columns[column];
    const bool startsDescending = own.unit > Unit::Id && own.name != "ts";
    m_listing.isDescending = own.name == m_listing.sortColumn ? !m_listing.isDescending : startsDescending;
    m_listing.sortColumn = own.name;
    invalidate();
}

void SlicesPanel::fillMenu(QMenu& menu, std::size_t column, std::optional<std::size_t> row)
{
    using Test = SliceFilter::Test;
    const std::vector<Column>& columns = m_table->table()->columns;
    const Column& own = columns[column];
    if (row) {
        const Cell value = m_table->table()->page(*row, 1).rows.front()[column];
        const bool isNumber = value != Cell() && !std::holds_alternative<std::string>(value);
        for (const Test test : {Test::Is, Test::IsNot, Test::AtLeast, Test::AtMost}) {
            if (const SliceFilter filter{own.name, test, value}; isNumber || test <= Test::IsNot)
                menu.addAction(buttonText(filterText(filter, own)), this, [this, filter] { addFilter(filter); });
        }
    }
    menu.addAction(tr("&Filter…"), this, [this, columns, column] {
        askForFilter(this, columns, column, [this](const SliceFilter& filter) { addFilter(filter); });
    });
    if (!own.name.starts_with(argKeyPrefix))
        return;
    menu.addAction(tr("&Remove the Column"), this, [this, name = own.name] {
        std::erase(m_listing.argKeys, name.substr(argKeyPrefix.size()));
        std::erase_if(m_listing.filters, [&](const SliceFilter& filter) { return filter.column == name; });
        if (m_listing.sortColumn == name)
            m_listing.sortColumn.clear();
        showChips();
        invalidate();
    });
}

void SlicesPanel::showChips()
{
    for (QToolButton* chip : m_chips->findChildren<QToolButton*>()) {
        chip->hide();
        chip->deleteLater();
    }
    const std::vector<Column> columns = m_listing.columns();
    for (const SliceFilter& filter : m_listing.filters) {
        const QString text = filterText(filter, *std::ranges::find(columns, filter.column, &Column::name));
        QToolButton* chip = chipButton(tr("Remove this filter"));
        chip->setText(buttonText(text));
        chip->setAccessibleName(text);
        m_chips->layout()->addWidget(chip);
        connect(chip, &QToolButton::clicked, this, [this, filter] {
            std::erase(m_listing.filters, filter);
            showChips();
            invalidate();
        });
    }
    m_chips->setVisible(!m_listing.filters.empty());
}

void SlicesPanel::refresh()
{
    const SliceListing listed = listing();
    Inputs wanted = selection().inputs();
    m_onlyLit->setVisible(wanted.highlight != nullptr);
    if (!listed.isOfHighlight)
        wanted.highlight.reset();
    if (m_shown == std::pair(wanted, listed)) {
        job().cancel();
        return;
    }
    job().start(
        [wanted, listed](const Execution& execution) {
            return listSlices(listed, {wanted.job, wanted.scope, wanted.parameters, wanted.highlight}, execution);
        },
        [this, wanted, listed](const SliceList& list) {
            m_shown = {wanted, listed};
            showList(list, listed);
        });
}

void SlicesPanel::forgetInputs()
{
    m_shown.reset();
    if (m_holdsRanks)
        m_table->setTable(nullptr);
}

void SlicesPanel::showList(const SliceList& list, const SliceListing& listed)
{
    setNotice({});
    const auto shownCount = std::int64_t(list.table->rowCount());
    const std::function workForAllRows = [this, sql = listed.query(false)]() -> LongTableView::RowsWork {
        return [sql, inputs = selection().inputs()](const Execution& execution) {
            return runQuery(sql, {inputs.job, inputs.scope, inputs.parameters, inputs.highlight}, execution);
        };
    };
    m_table->setTable(list.table, shownCount < list.rowCount ? workForAllRows : nullptr);
    const std::vector<Column>& columns = list.table->columns;
    m_table->showOrder(std::ranges::find(columns, listed.sortColumn, &Column::name) - columns.begin(),
                       listed.isDescending);
    m_holdsRanks = list.holdsRanks;
    const QString all = toQt(counted(list.rowCount, "row"));
    m_count->setText(shownCount < list.rowCount ? tr("First %1 of %2").arg(toQt(formatCount(shownCount)), all) : all);
    m_count->setToolTip(shownCount < list.rowCount
                            ? tr("The job does not fit in memory. Filters, sorting and CSV cover all its "
                                 "rows, and Show Query leads to them all.")
                            : QString());

    // Any other can still be typed.
    constexpr std::size_t mostKeys = 2000;
    const QString typed = m_args->currentText();
    m_args->clear();
    for (const std::string& key : std::span(list.argKeys).first(std::min(list.argKeys.size(), mostKeys)))
        m_args->addItem(printableText(key), QByteArray::fromStdString(key));
    m_args->setCurrentIndex(-1);
    m_args->setEditText(typed);
}

} // namespace traceloom
