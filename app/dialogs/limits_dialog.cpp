#include "app/dialogs/limits_dialog.h"

#include "app/settings/settings.h"
#include "core/base/memory_budget.h"
#include "core/base/text.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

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

LimitsDialog::LimitsDialog(Settings& settings, QWidget* parent) : QDialog(parent)
{
    setWindowTitle(tr("Memory and Cache"));
    QDoubleSpinBox* memory =
        gigabytesBox(tr("Memory budget"), settings.memory(),
                     tr("Half of the machine's (%1)").arg(toQt(formatBytes(double(MemoryBudget(0).total())))));
    QDoubleSpinBox* cache = gigabytesBox(tr("Size of the cache"), settings.cacheBytes(), tr("No cache"));
    QLabel* explanation = plainLabel(
        tr("Ranks beyond the budget keep a summary, and are read when you expand or zoom into them. The cache keeps "
           "those summaries, so that a job opens at once the next time. It is in %1.\n\nBoth hold from the next job "
           "that you open or reload.")
            .arg(printableText(pathText(Settings::cacheFolder()))),
        true);
    explanation->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* layout = new QFormLayout(this);
    layout->addRow(tr("&Memory budget"), memory);
    layout->addRow(tr("Size of the &cache"), cache);
    layout->addRow(explanation);
    layout->addRow(buttons);
    resize(440, layout->totalHeightForWidth(440));

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(this, &QDialog::accepted, this, [&settings, memory, cache] {
        settings.setMemory(std::uint64_t(std::llround(memory->value() * gigabyte)));
        settings.setCacheBytes(std::uint64_t(std::llround(cache->value() * gigabyte)));
    });
}

} // namespace traceloom
