#pragma once

#include "widgets/figures/figure.h"

#include <QDialog>
#include <QTimer>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QSpinBox;

namespace traceloom {

// Gets a figure, or else why there is none.
using DeliverFigure = std::function<void(std::optional<Figure>, const QString& problem)>;

struct ExportableView {
    QString title;
    QString fileName; // without its ending
    // Delivers the view as it stands, once it is up to date, unless the context is gone by then.
    std::function<void(QObject* context, const DeliverFigure& deliver)> requestFigure;
};

// Runs `compute` off the GUI thread.
void computeFigure(QObject* context, std::function<Figure(const Execution&)> compute, const DeliverFigure& deliver);

class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(std::vector<ExportableView> views, int current, int width, QWidget* parent);

    FigureFormat format() const;
    // The ending gives the format.
    void save(const QString& path);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QLayout* createForm(int width);
    void chooseSize(int preset);
    void requestFigure();
    void setFigure(std::optional<Figure> figure, const QString& otherwise);
    void chooseChart(int position);
    void drawPreview();
    void askToSave();

    std::vector<ExportableView> m_views;
    std::optional<Figure> m_wholeFigure;
    std::optional<Figure> m_figure; // that, or one of its charts
    QComboBox* m_view;
    QComboBox* m_chart;
    QLineEdit* m_title;
    QComboBox* m_fileType;
    QComboBox* m_size;
    QComboBox* m_theme;
    QComboBox* m_scale;
    QSpinBox* m_width;
    QSpinBox* m_height;
    QCheckBox* m_fitsHeight;
    QPushButton* m_save;
    QPushButton* m_copy;
    QLabel* m_preview;
    QLabel* m_pixels;
    QTimer m_previewDelay;
};

void copyFigure(const Figure& figure, const FigureFormat& format);

} // namespace traceloom
