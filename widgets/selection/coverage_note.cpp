#include "widgets/selection/coverage_note.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QHBoxLayout>

namespace traceloom {

CoverageNote::CoverageNote()
    : m_text(plainLabel()),
      m_button(textButton(tr("Read all ranks"), tr("Read those ranks one by one, within the memory budget")))
{
    setObjectName("coverage");
    setAttribute(Qt::WA_StyledBackground);
    m_text->setAccessibleName(tr("Ranks left out"));
    m_text->setWordWrap(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(10, 3, 6, 3);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_button);
    hide();

    m_poll.setInterval(200);
    m_poll.callOnTimeout(this, [this] {
        const std::string text = m_running->progressText();
        if (text.empty())
            return;
        m_text->setText(toQt(text) +
                        (m_isPartial ? tr(". Until then, this shows only the ranks in memory.") : QString()));
        show();
    });
    connect(m_button, &QToolButton::clicked, this, [this] { emit readingWanted(!m_poll.isActive()); });
}

void CoverageNote::showResult(const Coverage& coverage, bool predatesHighlight)
{
    QStringList sentences;
    if (!coverage.isWhole())
        sentences << printableText(coverage.description());
    if (predatesHighlight)
        sentences << tr("These numbers are not updated for the highlight.");
    m_poll.stop();
    m_isPartial = !coverage.isWhole();
    m_text->setText(sentences.join(' '));
    m_button->setText(tr("Read all ranks"));
    m_button->setVisible(coverage.couldReachMore() || predatesHighlight);
    setVisible(!sentences.isEmpty());
}

void CoverageNote::showProgress(std::shared_ptr<const Coverage> coverage)
{
    m_running = std::move(coverage);
    m_button->setText(tr("Cancel"));
    m_button->show();
    m_poll.start();
}

} // namespace traceloom
