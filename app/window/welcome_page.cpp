#include "app/window/welcome_page.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include <QBoxLayout>
#include <QDir>
#include <QKeyEvent>
#include <QPushButton>

namespace traceloom {
namespace {

constexpr int columnWidth = 580;

QLabel* centredLabel(const QString& text, qreal enlargement, bool isMuted)
{
    QLabel* label = plainLabel(text, isMuted);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * enlargement);
    font.setWeight(isMuted ? QFont::Normal : QFont::DemiBold);
    label->setFont(font);
    label->setAlignment(Qt::AlignCenter);
    return label;
}

} // namespace

QString recentJobText(const QStringList& paths)
{
    QString path = QDir::toNativeSeparators(paths.front());
    if (path.startsWith(QDir::homePath() + '/'))
        path.replace(0, QDir::homePath().size(), "~");
    return printableText(path.toStdString()) +
           (paths.size() > 1 ? QObject::tr(" and %1 more").arg(paths.size() - 1) : QString());
}

WelcomePage::WelcomePage()
    : m_problem(plainLabel()), m_recentHeading(plainLabel(tr("Recent jobs"))), m_recent(new QVBoxLayout)
{
    setAccessibleName(tr("Welcome"));
    auto* logo = new QLabel;
    logo->setPixmap(themedIcon("traceloom").pixmap(QSize(64, 64), 2));
    logo->setAlignment(Qt::AlignCenter);
    m_problem->setObjectName("problem");
    m_problem->setAccessibleName(tr("Problem"));
    m_problem->setWordWrap(true);
    m_problem->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_recentHeading->setObjectName("panelTitle");
    m_recentHeading->setIndent(7);
    m_recent->setSpacing(0);

    auto* column = new QWidget;
    column->setFixedWidth(columnWidth);
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->addStretch(2);
    layout->addWidget(logo);
    layout->addWidget(centredLabel("Traceloom", 2.2, false));
    layout->addWidget(centredLabel(tr("See where the time goes, on every rank."), 1.15, true));
    layout->addSpacing(14);
    layout->addWidget(createDropTarget());
    layout->addWidget(m_problem);
    layout->addSpacing(8);
    layout->addWidget(m_recentHeading);
    layout->addLayout(m_recent);
    layout->addStretch(3);
    (new QHBoxLayout(this))->addWidget(column);
    setProblem({});
}

QWidget* WelcomePage::createDropTarget()
{
    auto* buttons = new QHBoxLayout;
    const auto addButton = [&](const QString& text, void (WelcomePage::*request)()) {
        auto* button = new QPushButton(text);
        connect(button, &QPushButton::clicked, this, request);
        buttons->addWidget(button);
        return button;
    };
    buttons->addStretch(1);
    QPushButton* primary = addButton(tr("Open folder…"), &WelcomePage::folderRequested);
    primary->setObjectName("primary");
    setFocusProxy(primary);
    addButton(tr("Open files…"), &WelcomePage::filesRequested);
    addButton(tr("Open remote…"), &WelcomePage::remoteRequested);
    addButton(tr("Try a simulated job"), &WelcomePage::sampleRequested);
    buttons->addStretch(1);

    auto* target = new QFrame;
    target->setObjectName("dropTarget");
    auto* layout = new QVBoxLayout(target);
    layout->setContentsMargins(20, 26, 20, 26);
    layout->addWidget(centredLabel(tr("Drop a folder with one trace per rank here"), 1.15, false));
    layout->addWidget(
        centredLabel(tr("Traces of PyTorch, JAX, Nsight or MPI, an archive, an index, or a saved view"), 1, true));
    layout->addSpacing(10);
    layout->addLayout(buttons);
    return target;
}

void WelcomePage::setRecentJobs(const QList<QStringList>& jobs)
{
    while (const QLayoutItem* item = m_recent->takeAt(0)) {
        item->widget()->hide();
        item->widget()->deleteLater();
        delete item;
    }
    m_recentHeading->setVisible(!jobs.isEmpty());
    for (const QStringList& paths : jobs) {
        auto* button = new QPushButton(
            buttonText(fontMetrics().elidedText(recentJobText(paths), Qt::ElideMiddle, columnWidth - 24)));
        button->setObjectName("link");
        button->setCursor(Qt::PointingHandCursor);
        connect(button, &QPushButton::clicked, this, [this, paths] { emit recentJobChosen(paths); });
        m_recent->addWidget(button);
    }
}

// Outside a dialog, Qt's buttons know only Space.
void WelcomePage::keyPressEvent(QKeyEvent* event)
{
    if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) {
        QWidget::keyPressEvent(event);
        return;
    }
    auto* focused = qobject_cast<QPushButton*>(focusWidget());
    (focused != nullptr ? focused : static_cast<QPushButton*>(focusProxy()))->click();
}

void WelcomePage::setProblem(const QString& text)
{
    m_problem->setText(text);
    m_problem->setVisible(!text.isEmpty());
}

} // namespace traceloom
