#include "widgets/figures/export_dialog.h"

#include "widgets/controls/controls.h"
#include "widgets/controls/output_file.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QPushButton>
#include <QSpinBox>

namespace traceloom {
namespace {

struct SizePreset {
    const char* title;
    QSize size; // no height means the one that the view needs
};

constexpr SizePreset sizePresets[]{{QT_TR_NOOP("Custom"), {}},
                                   {QT_TR_NOOP("Slide, 1920 × 1080"), {1920, 1080}},
                                   {QT_TR_NOOP("Paper, full width"), {1000, 0}},
                                   {QT_TR_NOOP("Paper, one column"), {600, 450}}};

QSpinBox* sideBox(const QString& name, int value)
{
    auto* box = new QSpinBox;
    box->setAccessibleName(name);
    box->setRange(200, largestFigureSide / 4);
    box->setSingleStep(100);
    box->setKeyboardTracking(false);
    box->setValue(value);
    return box;
}

} // namespace

void computeFigure(QObject* context, std::function<Figure(const Execution&)> compute, const DeliverFigure& deliver)
{
    auto* job = new LatestJob(context);
    QObject::connect(job, &LatestJob::delivering, job, &QObject::deleteLater);
    QObject::connect(job, &LatestJob::failed, context, [deliver](const QString& cause) { deliver({}, cause); });
    job->start([make = std::move(compute)](
                   const Execution& execution) { return withCoverage(make(execution), *execution.coverage); },
               [deliver](Figure figure) { deliver(std::move(figure), {}); });
}

void copyFigure(const Figure& figure, const FigureFormat& format)
{
    QApplication::clipboard()->setImage(renderImage(figure, format));
}

ExportDialog::ExportDialog(std::vector<ExportableView> views, int current, int width, QWidget* parent)
    : QDialog(parent), m_views(std::move(views)), m_preview(plainLabel()), m_pixels(plainLabel({}, true))
{
    setWindowTitle(tr("Export"));
    m_preview->setAccessibleName(tr("Preview"));
    m_preview->setAlignment(Qt::AlignCenter);
    m_preview->setWordWrap(true);
    m_preview->setMinimumSize(360, 240);
    m_preview->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_preview->setBackgroundRole(QPalette::Mid);
    m_preview->setAutoFillBackground(true);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    m_save = buttons->addButton(tr("&Save…"), QDialogButtonBox::AcceptRole);
    m_save->setDefault(true);
    m_copy = buttons->addButton(tr("&Copy to Clipboard"), QDialogButtonBox::ActionRole);
    connect(m_copy, &QPushButton::clicked, this, [this] {
        copyFigure(*m_figure, format());
        accept();
    });
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::askToSave);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    auto* columns = new QHBoxLayout;
    columns->setSpacing(16);
    columns->addLayout(createForm(width));
    columns->addWidget(m_preview, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(columns, 1);
    layout->addWidget(buttons);
    resize(1000, 540);

    m_previewDelay.setSingleShot(true);
    m_previewDelay.callOnTimeout(this, &ExportDialog::drawPreview);
    m_view->setCurrentIndex(current);
    connect(m_view, &QComboBox::currentIndexChanged, this, &ExportDialog::requestFigure);
    requestFigure();
}

QLayout* ExportDialog::createForm(int width)
{
    QStringList titles;
    for (const ExportableView& view : m_views)
        titles << view.title;
    m_view = choiceBox(tr("View"), titles);
    m_chart = choiceBox(tr("Chart"), {});
    m_chart->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_fileType = choiceBox(tr("Format"), {"SVG", "PNG", "PDF"});
    m_title = new QLineEdit;
    m_title->setAccessibleName(tr("Title"));
    m_title->setPlaceholderText(tr("No title"));
    m_title->setClearButtonEnabled(true);
    m_size = choiceBox(tr("Size"), {});
    for (const SizePreset& preset : sizePresets)
        m_size->addItem(tr(preset.title));
    m_view->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_view->setMinimumContentsLength(24);
    m_theme = choiceBox(tr("Theme"), {tr("Light"), tr("Dark")});
    m_theme->setCurrentIndex(currentTheme().isDark ? 1 : 0);
    m_scale = choiceBox(tr("Scale"), {"1×", "2×", "3×", "4×"});
    m_width = sideBox(tr("Width"), width);
    m_height = sideBox(tr("Height"), 800);
    m_fitsHeight = new QCheckBox(tr("As high as needed"));
    m_fitsHeight->setChecked(true);
    m_height->setEnabled(false);

    auto* form = new QFormLayout;
    form->addRow(tr("&View"), m_view);
    form->addRow(tr("Cha&rt"), m_chart);
    form->addRow(tr("T&itle"), m_title);
    form->addRow(tr("&Format"), m_fileType);
    form->addRow(tr("&Theme"), m_theme);
    form->addRow(tr("Si&ze"), m_size);
    form->addRow(tr("&Width"), m_width);
    form->addRow(tr("&Height"), m_height);
    form->addRow(QString(), m_fitsHeight);
    form->addRow(tr("Sc&ale"), m_scale);
    form->addRow(QString(), m_pixels);

    const auto redraw = [this] { m_previewDelay.start(0); };
    connect(m_fitsHeight, &QCheckBox::toggled, m_height, &QWidget::setDisabled);
    connect(m_fitsHeight, &QCheckBox::toggled, this, redraw);
    for (QComboBox* box : {m_theme, m_scale})
        connect(box, &QComboBox::currentIndexChanged, this, redraw);
    for (QSpinBox* box : {m_width, m_height})
        connect(box, &QSpinBox::valueChanged, this, redraw);
    const auto becomeCustom = [this] { m_size->setCurrentIndex(0); };
    for (QSpinBox* box : {m_width, m_height})
        connect(box, &QSpinBox::valueChanged, this, becomeCustom);
    connect(m_fitsHeight, &QCheckBox::toggled, this, becomeCustom);
    connect(m_chart, &QComboBox::activated, this, &ExportDialog::chooseChart);
    connect(m_size, &QComboBox::activated, this, &ExportDialog::chooseSize);
    connect(m_title, &QLineEdit::textChanged, this, [this](const QString& title) {
        if (m_figure)
            m_figure->title = title;
        m_previewDelay.start(60);
    });
    return form;
}

void ExportDialog::chooseSize(int preset)
{
    if (const QSize size = sizePresets[preset].size; size.isValid()) {
        m_width->setValue(size.width());
        m_fitsHeight->setChecked(size.height() == 0);
        m_height->setValue(size.height());
        m_size->setCurrentIndex(preset);
    }
}

FigureFormat ExportDialog::format() const
{
    const int scale = m_scale->currentIndex() + 1;
    const FigureFormat asked{QSize(m_width->value(), m_fitsHeight->isChecked() ? 0 : m_height->value()) * scale,
                             qreal(scale), m_theme->currentIndex() == 1 ? &Theme::dark() : &Theme::light()};
    return m_figure ? enlargedToFill(*m_figure, asked) : asked;
}

void ExportDialog::requestFigure()
{
    setFigure({}, tr("Preparing…"));
    const int asked = m_view->currentIndex();
    m_views[std::size_t(asked)].requestFigure(this,
                                              [this, asked](std::optional<Figure> figure, const QString& problem) {
                                                  if (asked == m_view->currentIndex())
                                                      setFigure(std::move(figure), problem);
                                              });
}

void ExportDialog::setFigure(std::optional<Figure> figure, const QString& otherwise)
{
    m_figure = m_wholeFigure = std::move(figure);
    m_chart->clear();
    m_chart->addItem(tr("The whole view"));
    for (const Figure& chart : m_figure ? std::span(m_figure->charts) : std::span<Figure>())
        m_chart->addItem(chart.title);
    m_chart->setEnabled(m_chart->count() > 1);
    m_title->setText(m_figure ? m_figure->title : QString());
    m_title->setEnabled(m_figure.has_value());
    m_save->setEnabled(m_figure.has_value());
    m_copy->setEnabled(m_figure.has_value());
    m_preview->setText(otherwise);
    m_pixels->clear();
    m_previewDelay.start(0);
}

void ExportDialog::chooseChart(int position)
{
    if (!m_wholeFigure)
        return;
    m_figure = position > 0 ? m_wholeFigure->charts[std::size_t(position - 1)] : *m_wholeFigure;
    m_figure->title = m_title->text();
    m_figure->caveat = m_wholeFigure->caveat;
    m_previewDelay.start(0);
}

void ExportDialog::drawPreview()
{
    if (!m_figure)
        return;
    const FigureFormat wanted = format();
    const QSize pixels = sizeOf(*m_figure, wanted);
    m_pixels->setText(tr("%1 × %2 pixels").arg(pixels.width()).arg(pixels.height()));
    const QSignalBlocker blocker(m_height);
    m_height->setValue(pixels.height() / (m_scale->currentIndex() + 1));

    // Drawn at twice the preview's size at most, whatever the file's.
    const QSize shown = pixels.scaled((m_preview->size() - QSize(16, 16)) * devicePixelRatioF(), Qt::KeepAspectRatio)
                            .expandedTo({1, 1});
    const qreal shrink = std::min(2.0 * shown.width() / pixels.width(), 1.0);
    const QImage image =
        renderImage(*m_figure, {(pixels * shrink).expandedTo({1, 1}), wanted.scale * shrink, wanted.theme});
    QPixmap pixmap = QPixmap::fromImage(image.scaled(shown, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    pixmap.setDevicePixelRatio(devicePixelRatioF());
    m_preview->setPixmap(pixmap);
}

void ExportDialog::resizeEvent(QResizeEvent* event)
{
    QDialog::resizeEvent(event);
    m_previewDelay.start(60);
}

void ExportDialog::askToSave()
{
    const QString ending = m_fileType->currentText().toLower();
    QFileDialog dialog(this, tr("Export"), m_views[std::size_t(m_view->currentIndex())].fileName + '.' + ending,
                       tr("%1 pictures (*.%2)").arg(m_fileType->currentText(), ending));
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(ending);
    if (dialog.exec() == QDialog::Accepted)
        save(dialog.selectedFiles().front());
}

void ExportDialog::save(const QString& path)
{
    if (!m_figure)
        return;
    const FigureFile kind = figureFileOf(path).value_or(FigureFile(m_fileType->currentIndex()));
    // Qt Charts draws only on this thread. That takes a frame or two; compressing and writing take longer.
    if (kind == FigureFile::Png)
        writeInBackground(parentWidget(), path,
                          [image = renderImage(*m_figure, format())] { return encodePng(image); });
    else
        writeInBackground(
            parentWidget(), path,
            [bytes = (kind == FigureFile::Svg ? renderSvg : renderPdf)(*m_figure, format())] { return bytes; });
    accept();
}

} // namespace traceloom
