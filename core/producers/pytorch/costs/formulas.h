#pragma once

#include "core/producers/pytorch/costs/arguments.h"
#include "core/producers/pytorch/costs/operator_models.h"

// FLOPs are 2 for each multiply-add of a product. Bytes are each operand read once, and each result written once.
namespace traceloom::pytorch {

struct Amounts {
    double flops = unknown;
    double bytes = unknown;
    bool isEstimate = false;
};

using Formula = Amounts(const CallArguments& call, const OperatorModel& model);

Formula matrixAmounts, matrixWithAddendAmounts, groupedMatrixAmounts;
Formula convolutionAmounts, convolutionBackwardAmounts;
Formula attentionAmounts, attentionBackwardAmounts;
// Those that memory bounds.
Formula normAmounts, normBackwardAmounts, unaryAmounts, binaryAmounts, copyAmounts, reductionAmounts, compiledAmounts;

} // namespace traceloom::pytorch
