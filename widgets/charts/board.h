#pragma once

#include "core/analysis/engine/analysis.h"
#include "widgets/charts/chart_picture.h"

namespace traceloom {

// Several charts, in as many rows as a width needs.
class Board {
public:
    struct Entry {
        ChartPicturePtr picture;
        const Analysis* analysis = nullptr; // whose rows its parts name
        std::string title;
    };

    Board() = default;
    explicit Board(std::vector<LinkedChart> charts);

    void add(ChartPicturePtr picture) { m_entries.push_back({std::move(picture)}); }
    const std::vector<Entry>& entries() const { return m_entries; }

    // The area of each. The last row takes up what is left of `area`, and may reach beyond it.
    std::vector<QRectF> layOut(const QRectF& area) const;
    qreal heightFor(qreal width) const;
    // Shrinks the rows where they are too high for the area, and stretches them where they are too low.
    void paintInto(QPainter& painter, const QRectF& area, const Theme& theme) const;

private:
    std::vector<QRectF> layOutFilling(QSizeF size) const;

    std::vector<Entry> m_entries;
};

} // namespace traceloom
