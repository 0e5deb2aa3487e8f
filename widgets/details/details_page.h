#pragma once

#include "core/analysis/idle/idle_gap.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/ranks/late_arrival.h"
#include "widgets/details/operator_section.h"
#include "widgets/theme/theme.h"

#include "widgets/details/source_section.h"
#include <QUrl>

// The pages of the Details panel, as rich text. Every piece of text from a trace is escaped.
namespace traceloom {

// The image that slicePage() refers to.
inline const QUrl histogramUrl("picture:histogram");
inline const QUrl highlightNameUrl("action:highlight-name");
inline const QUrl scopeToWorkUrl("action:scope-to-work");
inline const QUrl copyNameUrl("action:copy-name");

inline const QUrl lateRankUrl("action:late-rank");
std::optional<SliceRef> sliceOfUrl(const QUrl& url);

// All that the page of a slice says, found off the GUI thread.
struct SliceStory {
    SliceFacts facts;
    std::optional<OperatorStory> node;
    const Collective* collective = nullptr;
    const Collective* next = nullptr; // in the chain of late ranks
    LateArrival lateness;
    SourceStory source;
};

SliceStory storyOf(const Job& job, const Scope& scope, SliceRef ref, const Parameters& parameters,
                   const Execution& execution);

QString slicePage(const Job& job, SliceRef ref, const SliceStory& story, const Theme& theme);
QString gapPage(const Job& job, const IdleGap& gap, const Theme& theme);
QString jobPage(const Job& job, const Theme& theme);

} // namespace traceloom
