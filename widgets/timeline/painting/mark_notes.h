#pragma once

#include "widgets/timeline/painting/timeline_overlay.h"

namespace traceloom {

// "at 12.4 ms", or "2.7 ms long, from 12.4 ms", counted from the job's start.
QString timeTextOf(const Mark& mark, const Job& job);

// A picture has no tooltips. If a flag cannot hold its note, all flags get numbers, and the notes stand whole below
// the rows.
class MarkNotes {
public:
    MarkNotes(std::vector<Mark> marks, const TimelineGeometry& geometry);

    // With the numbers in place of the notes.
    const std::vector<Mark>& marks() const { return m_marks; }
    int height() const;
    // If the area is too low, its last line says how many are left out.
    void paint(QPainter& painter, const QRect& area, const Theme& theme) const;

private:
    int heightOf(const QString& note) const;

    std::vector<Mark> m_marks;
    QStringList m_notes;
    int m_width;
};

} // namespace traceloom
