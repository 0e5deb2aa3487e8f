#pragma once

#include "core/analysis/engine/analysis.h"
#include "widgets/selection/selection.h"

namespace traceloom {

// It refers to both.
inline AnalysisContext contextOf(const Inputs& inputs, const Execution& execution)
{
    return {*inputs.job, inputs.scope, inputs.parameters, execution, inputs.highlight.get()};
}

using AnswerPtr = std::shared_ptr<const Answer>;

// For the GUI thread to keep.
inline AnswerPtr shareAnswer(Answer answer)
{
    return freedInBackground(std::make_shared<const Answer>(std::move(answer)));
}

} // namespace traceloom
