#include "app/dialogs/remote_dialog.h"

#include "core/base/remote_path.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/icons.h"

#include <QApplication>
#include <QDialogButtonBox>
#include <QDir>
#include <QGridLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTreeWidget>

namespace traceloom {
namespace {

constexpr int nameRole = Qt::UserRole;
constexpr int isFolderRole = Qt::UserRole + 1;

QString folderAbove(const QString& path)
{
    const QString above = QDir::cleanPath(path).section('/', 0, -2);
    return above.isEmpty() && path.startsWith('/') ? "/" : above;
}

} // namespace

RemoteDialog::RemoteDialog(std::shared_ptr<RemoteHosts> hosts, const QStringList& recent, QWidget* parent)
    : QDialog(parent), m_hosts(std::move(hosts)), m_host(choiceBox(tr("Host"), {})), m_path(new QLineEdit),
      m_entries(new QTreeWidget), m_status(plainLabel({}, true)), m_problem(plainLabel()),
      m_list(new QPushButton(tr("&Browse"))), m_up(new QPushButton(tr("&Up"))), m_open(new QPushButton(tr("&Open")))
{
    setWindowTitle(tr("Open Remote"));
    arrange();
    for (const QString& text : recent) {
        const std::optional<RemotePath> known = RemotePath::parse(toPaths({text}).front());
        if (known && m_host->findText(toQt(known->host)) < 0)
            m_host->addItem(toQt(known->host), folderAbove(toQt(known->path)));
    }
    m_path->setText(m_host->currentData().toString());
    showStatus(tr("Enter a host as you would for ssh. Traceloom must be installed there too."), false);

    connect(m_host, &QComboBox::activated, this, [this] { m_path->setText(m_host->currentData().toString()); });
    connect(m_list, &QPushButton::clicked, this, &RemoteDialog::list);
    connect(m_up, &QPushButton::clicked, this, [this] { enter(folderAbove(m_folder)); });
    connect(m_open, &QPushButton::clicked, this, &RemoteDialog::choose);
    connect(m_entries, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
        item->data(0, isFolderRole).toBool() ? enter(pathOf(item->data(0, nameRole).toString())) : choose();
    });
    connect(&m_job, &LatestJob::failed, this, [this](const QString& cause) { showStatus(cause, true); });
    // Enter goes to the default button, unless it is meant for an entry.
    connect(qApp, &QApplication::focusChanged, this,
            [this](QWidget*, QWidget* now) { m_list->setDefault(now != m_entries); });
}

void RemoteDialog::arrange()
{
    m_host->setEditable(true);
    m_host->setInsertPolicy(QComboBox::NoInsert);
    m_host->setCompleter(nullptr);
    m_host->lineEdit()->setPlaceholderText(tr("user@host, or a name from ~/.ssh/config"));
    m_path->setAccessibleName(tr("Remote folder"));
    m_path->setPlaceholderText(tr("Your home folder"));
    m_entries->setAccessibleName(tr("Remote files"));
    m_entries->setHeaderLabels({tr("Name"), tr("Size")});
    m_entries->setRootIsDecorated(false);
    m_entries->setUniformRowHeights(true);
    m_entries->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_entries->header()->setStretchLastSection(false);
    m_entries->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_entries->headerItem()->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    m_problem->setObjectName("problem");
    m_problem->setAccessibleName(tr("Remote problem"));
    m_problem->setWordWrap(true);
    m_problem->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_up->setEnabled(false);
    m_open->setEnabled(false);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    buttons->addButton(m_open, QDialogButtonBox::AcceptRole);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    for (QPushButton* button : {m_list, m_up, m_open, buttons->button(QDialogButtonBox::Cancel)})
        button->setAutoDefault(false);
    m_list->setDefault(true);

    auto* layout = new QGridLayout(this);
    for (int row = 0;
         const auto& [text, field] : {std::pair<QString, QWidget*>(tr("&Host:"), m_host), {tr("&Folder:"), m_path}}) {
        auto* label = new QLabel(text);
        label->setBuddy(field);
        layout->addWidget(label, row, 0);
        layout->addWidget(field, row++, 1);
    }
    layout->addWidget(m_list, 0, 2);
    layout->addWidget(m_up, 1, 2);
    for (int row = 2; QWidget * wide : QWidgetList{m_entries, m_status, m_problem, buttons})
        layout->addWidget(wide, row++, 0, 1, 3);
    layout->setColumnStretch(1, 1);
    resize(620, 480);
    m_host->setFocus();
}

void RemoteDialog::list()
{
    // A whole HOST:PATH may have been pasted.
    if (const std::optional<RemotePath> whole = RemotePath::parse(toPaths({m_host->currentText().trimmed()}).front())) {
        m_host->setEditText(toQt(whole->host));
        m_path->setText(toQt(whole->path));
    }
    const QString host = m_host->currentText().trimmed();
    if (host.isEmpty())
        return;
    m_connection = freedInBackground(m_hosts->connectionTo(host.toStdString()));
    m_entries->clear();
    m_open->setEnabled(false);
    showStatus(tr("Asking %1…").arg(printableText(host.toStdString())), false);
    m_job.start([connection = m_connection, path = m_path->text().toStdString()](
                    const Execution& execution) { return listRemoteFolder(*connection, path, execution.stop); },
                [this](const RemoteFolder& folder) { showFolder(folder); });
}

void RemoteDialog::enter(const QString& path)
{
    m_host->setEditText(toQt(m_connection->host()));
    m_path->setText(path);
    list();
}

void RemoteDialog::showFolder(const RemoteFolder& folder)
{
    m_folder = toQt(folder.path);
    m_path->setText(m_folder);
    const QIcon icon = themedIcon("folder");
    QList<QTreeWidgetItem*> items;
    for (const RemoteFolder::Entry& entry : folder.entries) {
        auto* item = new QTreeWidgetItem(
            {printableText(entry.name), entry.bytes ? toQt(formatBytes(double(*entry.bytes))) : QString()});
        item->setData(0, nameRole, toQt(entry.name));
        item->setData(0, isFolderRole, !entry.bytes);
        item->setIcon(0, entry.bytes ? QIcon() : icon);
        item->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        items << item;
    }
    m_entries->addTopLevelItems(items);
    m_up->setEnabled(m_folder != "/");
    m_open->setEnabled(true);
    const QString more = tr(" %1 more entries are not listed.").arg(toQt(formatCount(std::int64_t(folder.unlisted))));
    showStatus(tr("Open loads the selected entries, or this folder if nothing is selected.") +
                   (folder.unlisted > 0 ? more : ""),
               false);
    m_entries->setFocus();
}

void RemoteDialog::showStatus(const QString& text, bool isProblem)
{
    (isProblem ? m_problem : m_status)->setText(text);
    m_status->setVisible(!isProblem);
    m_problem->setVisible(isProblem);
}

void RemoteDialog::choose()
{
    const QString prefix = toQt(m_connection->host()) + ':';
    QStringList paths;
    for (const QTreeWidgetItem* item : m_entries->selectedItems())
        paths << prefix + pathOf(item->data(0, nameRole).toString());
    // What was typed counts, though it has not been browsed.
    if (paths.isEmpty() || m_path->text() != m_folder)
        paths = {prefix + m_path->text()};
    emit chosen(paths, m_connection);
    accept();
}

QString RemoteDialog::pathOf(const QString& name) const
{
    return m_folder.endsWith('/') ? m_folder + name : m_folder + '/' + name;
}

} // namespace traceloom
