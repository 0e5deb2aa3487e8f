#pragma once

#include "core/base/format.h"
#include "core/base/total.h"
#include "core/layout/rank_layout.h"
#include "core/model/job.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/theme.h"

#include <QCoreApplication>
#include <QUrl>

#include <utility>

namespace traceloom {

QUrl sliceUrl(SliceRef slice);

// Takes HTML throughout.
class Page {
public:
    explicit Page(const Theme& theme) : m_theme(theme) {}

    void title(const QString& html, std::optional<Swatch> swatch = std::nullopt)
    {
        add("<p style='margin:0;font-size:large;font-weight:600'>" + (swatch ? dot(*swatch) + "&nbsp;" : "") + html +
            "</p>");
    }
    void heading(const QString& html) { add("<p style='margin:12px 0 2px 0;font-weight:600'>" + html + "</p>"); }
    void paragraph(const QString& html) { add("<p style='margin:3px 0'>" + html + "</p>"); }
    void block(const QString& html) { add(html); }
    void note(const QString& html) { paragraph(muted(html)); }
    void fact(const QString& name, const QString& value)
    {
        row("<td width='38%' style='padding-right:6px'>" + muted(name) + "</td><td>" + value + "</td>");
    }
    void sliceRow(const JobRank& rank, SliceId slice, Total time)
    {
        const SliceType& type = rank.data->typeOf(slice);
        row("<td width='16'>" + dot(swatchOf(type)) + "</td><td>" + link(rank, slice) +
            "</td><td align='right' style='white-space:pre;padding-left:6px'>" + muted(durationText(double(time))) +
            "</td>");
    }

    QString link(const QUrl& url, const QString& html) const
    {
        return "<a href='" + url.toString() + "' style='text-decoration:none;color:" + m_theme.accent.name() + "'>" +
               html + "</a>";
    }
    QString link(const JobRank& rank, SliceId slice) const
    {
        return link(sliceUrl({rank.number, slice}), htmlText(rank.layout->labels[rank.data->type[slice]],
                                                             rank.data->role(slice) == Role::Work ? 48 : 140));
    }
    QString muted(const QString& html) const
    {
        return "<span style='color:" + m_theme.mutedText.name() + "'>" + html + "</span>";
    }
    void button(const QUrl& url, const QString& html)
    {
        add("<table cellspacing='0' cellpadding='5' style='margin:3px 0'><tr><td bgcolor='" +
            m_theme.accentFill.name() + "'>" + link(url, "<b>" + html + "</b>") + "</td></tr></table>");
    }

    QString finish()
    {
        add({});
        return m_html;
    }

private:
    QString dot(Swatch swatch) const
    {
        return "<span style='color:" + QColor(m_theme.rgb(swatch)).name() + "'>■</span>";
    }
    void add(const QString& html) { m_html += (std::exchange(m_isInTable, false) ? "</table>" : "") + html; }
    void row(const QString& cells)
    {
        m_html += (std::exchange(m_isInTable, true)
                       ? ""
                       : "<table width='100%' cellspacing='0' cellpadding='1' style='margin-top:3px'>") +
                  ("<tr>" + cells + "</tr>");
    }

    const Theme& m_theme;
    QString m_html;
    bool m_isInTable = false;
};

inline QString words(const char* text)
{
    return QCoreApplication::translate("Details", text);
}

inline QString exactText(Nanos time)
{
    return toQt(formatExactDuration(time));
}

} // namespace traceloom
