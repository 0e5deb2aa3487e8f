#pragma once

#include "widgets/selection/panel.h"
#include "widgets/theme/theme.h"

class QStackedWidget;
class QTextBrowser;

namespace traceloom {

class TableView;

// Explains the current slice, else the gap that was clicked, else what the scope's range contains, else the job.
class DetailsPanel : public Panel {
    Q_OBJECT

public:
    explicit DetailsPanel(Selection& selection);

    // Until something else is selected.
    void showSource(const std::string& frame);

    QSize sizeHint() const override { return {340, 300}; }

protected:
    void refresh() override;
    void forgetInputs() override;
    bool measuresHighlight() const override { return false; }
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* createRangePage();
    void showSlice(SliceRef slice);
    void showGap(const GapPlace& place);
    void showAskedSource();
    void showScope();
    void showRange();
    // `write` is kept, and called again when the theme or the width changes.
    void showPage(std::function<QString(const Theme&)> write, bool keepsScroll = false);
    void rewritePage();
    void followLink(const QUrl& url);

    QStackedWidget* m_pages;
    QTextBrowser* m_text;
    QLabel* m_rangeHeading;
    TableView* m_rangeTable;
    std::function<QString(const Theme&)> m_writePage;
    const Theme* m_writtenWith = nullptr;
    int m_writtenWidth = 0;
    Inputs m_rangeInputs; // that the table was made for
    TrackChoice m_rangeTracks;
    JobPtr m_pageJob;
    TimeRange m_pageWorkExtent;
    std::optional<SliceRef> m_pageSlice;
    std::string m_pageFrame; // whose code the page shows
    std::string m_askedFrame;
};

} // namespace traceloom
