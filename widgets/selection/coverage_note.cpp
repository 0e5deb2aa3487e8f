#include "widgets/selection/coverage_note.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QHBoxLayout>

namespace traceloom {

CoverageNote::CoverageNote()
    : m_text(plainLabel()),
      m_button(textButton(tr("Read all ranks"), tr("Go through their traces one by one, within the memory budget")))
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
        if (const std::string text = m_running->progressText(); !text.empty())
            m_text->setText(toQt(text));
    });
    connect(m_button, &QToolButton::clicked, this, [this] { emit readingWanted(!m_poll.isActive()); });
}

void CoverageNote::showResult(const Coverage& coverage, bool predatesHighlight)
{
    QStringList sentences;
    if (!coverage.isWhole())
        sentences << printableText(coverage.description());
    if (predatesHighlight)
        sentences << tr("The ranks were read before the highlight changed, so this does not follow it.");
    m_poll.stop();
    m_text->setText(sentences.join(' '));
    m_button->setText(tr("Read all ranks"));
    m_button->setVisible(coverage.couldReachMore() || predatesHighlight);
    setVisible(!sentences.isEmpty());
}

void CoverageNote::showProgress(std::shared_ptr<const Coverage> coverage)
{
    m_running = std::move(coverage);
    m_button->setText(tr("Cancel"));
    m_poll.start();
}

} // namespace traceloom
