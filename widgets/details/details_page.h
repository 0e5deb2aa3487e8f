#pragma once

#include "core/analysis/idle_gap.h"
#include "core/analysis/slice_facts.h"
#include "widgets/theme/theme.h"

#include <QUrl>

// The pages of the Details panel, as rich text. Every piece of text from a trace is escaped.
namespace traceloom {

// The image that slicePage() refers to.
inline const QUrl histogramUrl("picture:histogram");
inline const QUrl highlightNameUrl("action:highlight-name");
inline const QUrl scopeToWorkUrl("action:scope-to-work");
inline const QUrl copyNameUrl("action:copy-name");

QUrl sliceUrl(SliceRef slice);
std::optional<SliceRef> sliceOfUrl(const QUrl& url);

QString slicePage(const Job& job, SliceRef ref, const SliceFacts& facts, const Theme& theme);
QString gapPage(const Job& job, const IdleGap& gap, const Theme& theme);
QString jobPage(const Job& job, const Theme& theme);

} // namespace traceloom
