#include "widgets/details/details_panel.h"

#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/time/slice_totals.h"
#include "core/layout/rank_layout.h"
#include "widgets/controls/controls.h"
#include "widgets/details/details_page.h"
#include "widgets/details/histogram.h"
#include "widgets/support/qt_text.h"
#include "widgets/tables/table_view.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QScrollBar>
#include <QStackedWidget>
#include <QTextBrowser>

namespace traceloom {
namespace {

constexpr int pageMargin = 10;
constexpr int linesBesideSlice = 5;
constexpr int linesOnSourcePage = 40;

TableContentPtr rangeContents(const Job& job, const Scope& scope, const TrackChoice& tracks, const Execution& execution)
{
    auto content = std::make_shared<TableContent>();
    content->table = {"range",
                      {{"name", "Name", Unit::Name},
                       {"count", "Count", Unit::Count},
                       {"total_us", "Total", Unit::Time},
                       {"self_us", "Self", Unit::Time},
                       {"side", "Side"}}};
    for (const SliceTotal& sum : sliceTotalsIn(job, scope, tracks, execution)) {
        content->table.rows.push_back({sum.name, sum.count, cellOf(sum.total), cellOf(sum.self),
                                       std::string(isOnDevice(sum.role) ? "device" : "host")});
        content->styles.push_back({displayName(sum.name, sum.role), swatchOf(sum.role, sum.workClass)});
    }
    std::vector<std::string_view> names;
    std::vector<std::string> labels;
    for (std::size_t row = 0; row < content->styles.size(); ++row) {
        names.emplace_back(std::get<std::string>(content->table.rows[row].front()));
        labels.push_back(content->styles[row].label);
    }
    tellApart(names, labels);
    for (std::size_t row = 0; row < labels.size(); ++row)
        content->styles[row].label = std::move(labels[row]);
    return content;
}

} // namespace

DetailsPanel::DetailsPanel(Selection& selection)
    : Panel(selection, tr("Details")), m_pages(new QStackedWidget), m_text(new QTextBrowser),
      m_rangeHeading(plainLabel()), m_rangeTable(new TableView(tr("Contents of the range")))
{
    m_text->setAccessibleName(tr("Details text"));
    m_text->setOpenLinks(false);
    m_text->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_text->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    m_text->setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    m_text->document()->setDocumentMargin(pageMargin);
    m_text->viewport()->installEventFilter(this);
    m_pages->addWidget(m_text);
    m_pages->addWidget(createRangePage());
    setContent(m_pages);
    setFocusProxy(m_text);
    setMinimumWidth(260);

    connect(m_text, &QTextBrowser::anchorClicked, this, &DetailsPanel::followLink);
    connect(&selection, &Selection::scopeChanged, this, [this] { m_askedFrame.clear(); });
    connect(&selection, &Selection::currentChanged, this, [this] { showSource({}); });
    connect(&selection, &Selection::sourceFoldersChanged, this, &DetailsPanel::invalidate);
    connect(m_rangeTable, &TableView::rowChosen, this, [this, &selection](std::size_t row) {
        const TableContent& content = *m_rangeTable->table().content();
        const auto& name = std::get<std::string>(content.table.rows[row].front());
        selection.setHighlight(nameQuery(name, content.styles[row].label));
    });
    connect(m_rangeTable, &TableView::rowActivated, this, [&selection] { selection.visitMatch(true); });
}

QWidget* DetailsPanel::createRangePage()
{
    m_rangeHeading->setWordWrap(true);
    m_rangeHeading->setObjectName("panelTitle");
    auto* controls = new QHBoxLayout;
    controls->addWidget(m_rangeTable->createFilterField(), 1);
    controls->addWidget(m_rangeTable->createSaveButton(), 0, Qt::AlignRight);
    auto* head = new QVBoxLayout;
    head->setContentsMargins(pageMargin, 8, 4, 0);
    head->setSpacing(6);
    head->addWidget(m_rangeHeading);
    head->addLayout(controls);
    auto* page = new QWidget;
    auto* layout = new QVBoxLayout(page);
    layout->setContentsMargins({});
    layout->setSpacing(2);
    layout->addLayout(head);
    layout->addWidget(m_rangeTable, 1);
    return page;
}

void DetailsPanel::forgetInputs()
{
    m_rangeInputs = {};
    m_pageJob.reset();
    m_writePage = nullptr;
}

void DetailsPanel::showSource(const std::string& frame)
{
    m_askedFrame = frame;
    invalidate();
}

void DetailsPanel::showAskedSource()
{
    job().start([frame = m_askedFrame, folders = selection().sourceFolders()](
                    const Execution&) { return sourceStoryOf(frame, folders, linesOnSourcePage); },
                [this](SourceStory story) {
                    m_pageSlice.reset();
                    const bool isSame = std::exchange(m_pageFrame, story.frame) == story.frame;
                    const int line = story.excerpt ? story.excerpt->line : 0;
                    showPage([shown = std::move(story)](const Theme& theme) { return sourcePage(shown, theme); },
                             isSame);
                    if (!isSame)
                        scrollToSourceLine(*m_text, line);
                });
}

void DetailsPanel::refresh()
{
    if (selection().job()->isEmpty())
        m_askedFrame.clear();
    if (!m_askedFrame.empty()) {
        showAskedSource();
    } else if (const auto current = selection().current()) {
        showSlice(*current);
    } else if (selection().gapPlace()) {
        showGap(*selection().gapPlace());
    } else {
        showScope();
    }
}

void DetailsPanel::showScope()
{
    m_pageSlice.reset();
    if (selection().scope().range) {
        showRange();
        return;
    }
    job().cancel();
    setCoverage();
    showPage([shown = selection().job()](const Theme& theme) { return jobPage(*shown, theme); });
}

void DetailsPanel::showSlice(SliceRef slice)
{
    const JobPtr shown = selection().job();
    job().start(
        [shown, scope = selection().scope(), parameters = selection().inputs().parameters,
         folders = selection().sourceFolders(), slice](const Execution& execution) {
            SliceStory story = storyOf(*shown, scope, slice, parameters, execution);
            const Rank& rank = *shown->findRank(slice.rank)->data;
            if (const SliceId line = codeLineOf(rank.name(slice.slice)) ? slice.slice : story.facts.pythonLine;
                line != noSlice)
                story.source = sourceStoryOf(std::string(rank.name(line)), folders, linesBesideSlice);
            return story;
        },
        [this, shown, slice](SliceStory story) {
            m_pageFrame = story.source.frame;
            m_pageWorkExtent = story.facts.workExtent;
            const auto write = [this, shown, slice, story = std::move(story)](const Theme& theme) {
                const Nanos duration = shown->findRank(slice.rank)->data->duration[slice.slice];
                const int width = std::clamp(m_text->viewport()->width() - 2 * pageMargin, 64, 480);
                m_text->document()->addResource(
                    QTextDocument::ImageResource, histogramUrl,
                    drawHistogram(story.facts.calls, duration, width, devicePixelRatioF(), theme));
                return slicePage(*shown, slice, story, theme);
            };
            showPage(write, std::exchange(m_pageSlice, slice) == slice);
        });
}

void DetailsPanel::showGap(const GapPlace& place)
{
    const JobPtr shown = selection().job();
    job().start(
        [shown, place](const Execution&) {
            const JobRank& rank = *shown->findRank(place.rank);
            return longestIdleGap(rank, place.tracks, rank.toOwn(place.within));
        },
        [this, shown](std::optional<IdleGap> gap) {
            if (!gap) {
                showScope();
                return;
            }
            m_pageSlice.reset();
            selection().setGap(shown->findRank(gap->rank)->toJob(gap->range));
            showPage([shown, found = std::move(*gap)](const Theme& theme) { return gapPage(*shown, found, theme); });
        });
}

void DetailsPanel::showRange()
{
    const TrackChoice& tracks = selection().rangeTracks();
    const Scope& scope = selection().scope();
    // Left to itself the focus would go to the filter, and the keys of the timeline would be typed there.
    const bool hadFocus = m_text->hasFocus();
    m_pages->setCurrentIndex(1);
    if (hadFocus)
        m_rangeTable->setFocus();
    if (std::tie(selection().job(), scope, tracks) == std::tie(m_rangeInputs.job, m_rangeInputs.scope, m_rangeTracks))
        return; // only the highlight changed, perhaps through a row of this very table
    m_rangeInputs = {};
    std::int64_t trackCount = 0;
    for (const auto& entry : tracks)
        trackCount += std::ssize(entry.second);
    m_rangeHeading->setText(tr("%1 on %2")
                                .arg(toQt(formatExactDuration(scope.range->length())),
                                     tracks.empty() ? tr("all tracks") : toQt(counted(trackCount, "selected track"))));
    job().start([shown = selection().job(), scope,
                 tracks](const Execution& execution) { return rangeContents(*shown, scope, tracks, execution); },
                [this, inputs = Inputs{selection().job(), scope}, tracks](TableContentPtr content) {
                    m_rangeInputs = inputs;
                    m_rangeTracks = tracks;
                    m_rangeTable->table().setContent(std::move(content));
                });
}

void DetailsPanel::showPage(std::function<QString(const Theme&)> write, bool keepsScroll)
{
    m_pageJob = selection().job();
    m_rangeInputs = {};
    m_writePage = std::move(write);
    m_pages->setCurrentIndex(0);
    rewritePage();
    if (!keepsScroll)
        m_text->verticalScrollBar()->setValue(0);
}

void DetailsPanel::rewritePage()
{
    if (!m_writePage)
        return;
    m_writtenWith = &currentTheme();
    m_writtenWidth = m_text->viewport()->width();
    const int scroll = m_text->verticalScrollBar()->value();
    m_text->setHtml(m_writePage(*m_writtenWith));
    m_text->verticalScrollBar()->setValue(scroll);
}

bool DetailsPanel::eventFilter(QObject* watched, QEvent* event)
{
    const bool mayBeStale = event->type() == QEvent::Resize || event->type() == QEvent::Paint;
    if (mayBeStale && m_writePage &&
        (m_writtenWith != &currentTheme() || m_writtenWidth != m_text->viewport()->width()))
        QMetaObject::invokeMethod(this, &DetailsPanel::rewritePage, Qt::QueuedConnection);
    return Panel::eventFilter(watched, event);
}

void DetailsPanel::followLink(const QUrl& url)
{
    // In mid-load the page may be a moment behind the job, and its links would lead astray.
    if (m_pageJob != selection().job())
        return;
    if (const auto slice = sliceOfUrl(url)) {
        selection().reveal(*slice);
    } else if (url == lateRankUrl) {
        selection().goToLateRank();
    } else if (url == openInEditorUrl) {
        emit selection().sourceRequested(m_pageFrame, SourceViewer::Editor);
    } else if (url == sourceFoldersUrl) {
        emit selection().sourceFoldersWanted();
    } else if (url == scopeToWorkUrl) {
        selection().revealRange(m_pageWorkExtent);
    } else if (m_pageSlice) {
        const JobRank& rank = *m_pageJob->findRank(m_pageSlice->rank);
        const std::string name(rank.data->name(m_pageSlice->slice));
        if (url == copyNameUrl)
            QApplication::clipboard()->setText(toQt(name));
        else if (url == highlightNameUrl)
            selection().setHighlight(nameQuery(name, rank.layout->labels[rank.data->type[m_pageSlice->slice]]));
    }
}

} // namespace traceloom
