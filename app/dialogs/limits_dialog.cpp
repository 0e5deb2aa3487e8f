#include "app/dialogs/questions.h"

#include "app/settings/settings.h"
#include "core/base/memory_budget.h"
#include "core/base/text.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDoubleSpinBox>
#include <QFormLayout>
#include <QLabel>

namespace traceloom {
namespace {

constexpr double gigabyte = 1e9;

QDoubleSpinBox* gigabytesBox(const QString& name, std::uint64_t bytes, const QString& forZero)
{
    auto* box = new QDoubleSpinBox;
    box->setAccessibleName(name);
    box->setRange(0, 100'000);
    box->setDecimals(1);
    box->setSuffix(" GB");
    box->setSpecialValueText(forZero);
    box->setValue(double(bytes) / gigabyte);
    return box;
}

} // namespace

void askForLimits(QWidget* window, Settings& settings)
{
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Memory and Cache"));
    QDoubleSpinBox* memory =
        gigabytesBox(QObject::tr("Memory budget"), settings.memory(),
                     QObject::tr("Half of the machine's (%1)").arg(toQt(formatBytes(double(MemoryBudget(0).total())))));
    QDoubleSpinBox* cache =
        gigabytesBox(QObject::tr("Size of the cache"), settings.cacheBytes(), QObject::tr("No cache"));
    QLabel* explanation = plainLabel(
        QObject::tr(
            "Ranks that do not fit in the memory budget keep only a summary, and are loaded when you expand or zoom "
            "into them. The disk cache stores summaries and slices, so that those ranks load quickly and the job "
            "reopens quickly. The cache is in %1.\n\nBoth limits apply from the next job that you open or reload.")
            .arg(printableText(pathText(Settings::cacheFolder()))),
        true);
    explanation->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QFormLayout(dialog);
    layout->addRow(QObject::tr("&Memory budget"), memory);
    layout->addRow(QObject::tr("Size of the &cache"), cache);
    layout->addRow(explanation);
    layout->addRow(buttons);
    dialog->resize(440, layout->totalHeightForWidth(440));

    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(dialog, &QDialog::accepted, dialog, [&settings, memory, cache] {
        settings.setMemory(std::uint64_t(std::llround(memory->value() * gigabyte)));
        settings.setCacheBytes(std::uint64_t(std::llround(cache->value() * gigabyte)));
    });
    dialog->open();
}

} // namespace traceloom
