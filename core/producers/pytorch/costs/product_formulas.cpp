#include "core/producers/pytorch/costs/formulas.h"

#include <cmath>

namespace traceloom::pytorch {
namespace {

// The length that a product sums over. Unknown unless the operands fit.
double summedLength(const CallArguments& call, std::size_t first)
{
    const Shape& left = call.shape(first);
    const Shape& right = call.shape(first + 1);
    const NumberType* type = numberTypeNamed(call.type(first));
    const double valuesPerElement = type != nullptr && type->precision == Precision::Fp4 ? 2 : 1;
    const bool fits = left.rank() >= 2 && left.rank() <= 3 && right.rank() <= 3 && left[-1] == right[-2];
    return fits ? left[-1] * valuesPerElement : unknown;
}

double resultElementBytes(const CallArguments& call, const OperatorModel& model, std::size_t typePlace)
{
    if (call.text(typePlace).empty())
        return model.number("result_bytes").value_or(call.elementBytes(model.input()));
    const NumberType* type = numberTypeWithCode(call.number(typePlace));
    return type != nullptr ? type->bytes : unknown;
}

Amounts plainProduct(const CallArguments& call, const OperatorModel& model, double alsoRead, std::size_t typePlace)
{
    const std::size_t first = model.input();
    const Shape& left = call.shape(first);
    const Shape& right = call.shape(first + 1);
    const double length = summedLength(call, first);
    if (std::isnan(length) || left.rank() != right.rank() || (left.rank() == 3 && left[0] != right[0]))
        return {};
    const double results = (left.rank() == 3 ? left[0] : 1) * left[-2] * right[-1];
    return {2 * results * length, call.bytesRead(first) + call.bytesRead(first + 1) + alsoRead +
                                      results * resultElementBytes(call, model, typePlace)};
}

bool isConvolved(const Shape& shape, const Shape& weight)
{
    return shape.rank() >= 3 && shape.rank() <= 5 && shape.rank() == weight.rank();
}

// A list of one number holds for all sides.
double settingOfSide(const CallArguments& call, std::size_t place, std::size_t side, std::size_t sideCount)
{
    const std::vector<double> values = call.numbers(place);
    return values.size() == 1 ? values.front() : values.size() == sideCount ? values[side] : unknown;
}

double convolvedElements(const CallArguments& call, bool isTransposed)
{
    const Shape& input = call.shape(0);
    const Shape& weight = call.shape(1);
    const std::size_t sideCount = input.rank() - 2;
    double elements = input[0] * (isTransposed ? call.number(8) * weight[1] : weight[0]);
    for (std::size_t side = 0; side < sideCount; ++side) {
        const auto setting = [&](std::size_t place) { return settingOfSide(call, place, side, sideCount); };
        const double length = input.sides[side + 2];
        const double stride = setting(3);
        const double reach = setting(5) * (weight.sides[side + 2] - 1) + 1;
        const double result = isTransposed ? (length - 1) * stride - 2 * setting(4) + reach + setting(7)
                                           : std::floor((length + 2 * setting(4) - reach) / stride) + 1;
        elements *= stride >= 1 && result >= 0 ? result : unknown;
    }
    return elements;
}

} // namespace

Amounts matrixAmounts(const CallArguments& call, const OperatorModel& model)
{
    return plainProduct(call, model, call.bytesRead(model.place("bias")), model.place("result_type"));
}

Amounts matrixWithAddendAmounts(const CallArguments& call, const OperatorModel& model)
{
    // One overload has the result's type before beta and alpha.
    const bool hasType = call.type(3) == "Scalar" && call.type(4) == "Scalar" && call.type(5) == "Scalar" &&
                         call.text(5) != "True" && call.text(5) != "False";
    const double beta = call.number(hasType ? 4 : 3);
    return plainProduct(call, model, beta == 0 ? 0 : call.bytesRead(0), hasType ? 3 : model.place("result_type"));
}

Amounts groupedMatrixAmounts(const CallArguments& call, const OperatorModel& model)
{
    const Shape& left = call.shape(0);
    const Shape& right = call.shape(1);
    const Shape& offsets = call.shape(model.place("offsets"));
    const double length = summedLength(call, 0);
    const bool areBatched = left.rank() == 3 && right.rank() == 3;
    const bool splitsLength = left.rank() == 2 && right.rank() == 2;
    if (std::isnan(length) || (areBatched && left[0] != right[0]))
        return {};
    const double sums = (areBatched ? left[0] : 1) * left[-2] * right[-1];
    const double results = sums * (!splitsLength ? 1 : offsets.rank() == 1 ? offsets[0] : unknown);
    return {2 * sums * length,
            call.bytesRead(0) + call.bytesRead(1) + call.bytesRead(model.place("bias")) +
                results * resultElementBytes(call, model, model.place("result_type")),
            !areBatched};
}

Amounts convolutionAmounts(const CallArguments& call, const OperatorModel&)
{
    const Shape& input = call.shape(0);
    const Shape& weight = call.shape(1);
    const double transposition = call.number(6);
    const double results = isConvolved(input, weight) && !std::isnan(transposition)
                               ? convolvedElements(call, transposition != 0)
                               : unknown;
    if (std::isnan(results))
        return {};
    return {2 * (transposition != 0 ? input.elements() : results) * weight.elements(1),
            call.bytesRead(0) + call.bytesRead(1) + call.bytesRead(2) + results * call.elementBytes(0)};
}

Amounts convolutionBackwardAmounts(const CallArguments& call, const OperatorModel&)
{
    const Shape& gradient = call.shape(0);
    const Shape& input = call.shape(1);
    const Shape& weight = call.shape(2);
    const double transposition = call.number(7);
    const std::vector<double> wanted = call.numbers(10); // the gradients of the input, the weight and the bias
    if (!isConvolved(gradient, weight) || !isConvolved(input, weight) || std::isnan(transposition) ||
        wanted.size() != 3)
        return {};
    return {2 * (transposition != 0 ? input : gradient).elements() * weight.elements(1) * (wanted[0] + wanted[1]),
            call.bytesRead(0) + wanted[0] * (call.bytesRead(2) + call.bytesWritten(1)) +
                wanted[1] * (call.bytesRead(1) + call.bytesWritten(2)) +
                wanted[2] * gradient[1] * call.elementBytes(0)};
}

} // namespace traceloom::pytorch
