#include "core/producers/pytorch/costs/formulas.h"

#include <cmath>

namespace traceloom::pytorch {
namespace {

double bytesOfTensors(const CallArguments& call)
{
    double bytes = 0;
    for (std::size_t place = 0; place < call.count(); ++place)
        bytes += call.bytesRead(place);
    return bytes > 0 ? bytes : unknown;
}

double broadcastElements(const Shape& a, const Shape& b)
{
    double elements = 1;
    for (std::size_t fromEnd = 1; fromEnd <= std::max(a.rank(), b.rank()); ++fromEnd) {
        const double x = fromEnd <= a.rank() ? a.sides[a.rank() - fromEnd] : 1;
        const double y = fromEnd <= b.rank() ? b.sides[b.rank() - fromEnd] : 1;
        elements *= x == 1 ? y : y == 1 || x == y ? x : unknown;
    }
    return elements;
}

double remainingElements(const CallArguments& call)
{
    // The overload over all elements has only a type after its input.
    if (call.count() > 2 && !call.hasValues())
        return unknown;
    if (!call.text(1).starts_with('[') || call.text(1) == "[]")
        return 1;
    Shape rest = call.shape(0);
    const auto rank = double(rest.rank());
    for (const double dimension : rank > 0 ? call.numbers(1) : std::vector<double>()) {
        if (std::isnan(dimension) || dimension < -rank || dimension >= rank)
            return unknown;
        rest.sides[std::size_t(dimension < 0 ? std::floor(dimension + rank) : dimension) % rest.rank()] = 1;
    }
    return rest.elements();
}

} // namespace

Amounts normAmounts(const CallArguments& call, const OperatorModel& model)
{
    const double training = model.has("training") ? call.number(model.place("training")) : 1;
    const double each =
        std::isnan(training) ? unknown : model.number(training != 0 ? "flops" : "flops_in_inference").value_or(unknown);
    return {each * call.shape(0).elements(), bytesOfTensors(call) + call.bytesWritten(0)};
}

Amounts normBackwardAmounts(const CallArguments& call, const OperatorModel& model)
{
    return {model.number("flops").value_or(unknown) * call.shape(model.input()).elements(),
            3 * call.bytesWritten(model.input()) + call.bytesRead(model.place("weight"))};
}

Amounts unaryAmounts(const CallArguments& call, const OperatorModel& model)
{
    if (call.hasTensor(model.place("scalar")))
        return {};
    return {model.number("flops").value_or(1) * call.shape(0).elements(), call.bytesRead(0) + call.bytesWritten(0)};
}

Amounts binaryAmounts(const CallArguments& call, const OperatorModel& model)
{
    const double results = broadcastElements(call.shape(0), call.shape(1));
    const bool takesSecond = !model.has("in_place") && call.hasTensor(1) &&
                             (!call.hasTensor(0) || call.elementBytes(1) > call.elementBytes(0));
    return {results, call.bytesRead(0) + call.bytesRead(1) + results * call.elementBytes(takesSecond ? 1 : 0)};
}

Amounts copyAmounts(const CallArguments& call, const OperatorModel&)
{
    if (std::isnan(broadcastElements(call.shape(0), call.shape(1))))
        return {};
    return {0, call.bytesRead(1) + call.bytesWritten(0)};
}

Amounts reductionAmounts(const CallArguments& call, const OperatorModel&)
{
    return {call.shape(0).elements(), call.bytesRead(0) + remainingElements(call) * call.elementBytes(0)};
}

// Its results are among its arguments.
Amounts compiledAmounts(const CallArguments& call, const OperatorModel&)
{
    return {unknown, bytesOfTensors(call)};
}

} // namespace traceloom::pytorch
