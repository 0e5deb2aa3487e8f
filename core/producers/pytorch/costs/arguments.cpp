#include "core/producers/pytorch/costs/arguments.h"

#include "core/base/text.h"
#include "core/formats/json/json_text.h"
#include "core/producers/pytorch/costs/operator_models.h"
#include <cmath>

namespace traceloom::pytorch {
namespace {

std::vector<Shape> shapesIn(std::string_view list)
{
    std::vector<Shape> shapes;
    for (std::string_view token : json::elementsOf(list)) {
        Shape& shape = shapes.emplace_back();
        token = token.starts_with('[') ? trimmed(token.substr(1, token.size() - 2)) : "?";
        // The parts of a list of tensors are no numbers, and so are unknown.
        for (const std::string_view part : token.empty() ? std::vector<std::string_view>() : split(token, ',')) {
            const std::int64_t side = parseInteger(trimmed(part)).value_or(-1);
            shape.sides.push_back(side >= 0 ? double(side) : unknown);
        }
        if (std::isnan(shape.elements()))
            std::ranges::fill(shape.sides, unknown);
    }
    return shapes;
}

std::vector<std::string> textsIn(std::string_view list)
{
    std::vector<std::string> texts;
    for (const std::string_view token : json::elementsOf(list))
        texts.push_back(json::textOf(token));
    return texts;
}

} // namespace

double Shape::operator[](std::ptrdiff_t place) const
{
    place += place < 0 ? std::ssize(sides) : 0;
    return place >= 0 && place < std::ssize(sides) ? sides[std::size_t(place)] : unknown;
}

double Shape::elements(std::size_t first) const
{
    double product = 1;
    for (; first < sides.size(); ++first)
        product *= sides[first];
    return product;
}

CallArguments::CallArguments(const RecordedLists& lists)
    : m_shapes(shapesIn(lists.shapes)), m_strides(shapesIn(lists.strides)), m_types(textsIn(lists.types)),
      m_values(textsIn(lists.values))
{
}

const Shape& CallArguments::shape(std::size_t place) const
{
    static const Shape unrecorded{{unknown}};
    return place < count() ? m_shapes[place] : unrecorded;
}

std::string_view CallArguments::type(std::size_t place) const
{
    return place < m_types.size() ? m_types[place] : std::string_view();
}

double CallArguments::elementBytes(std::size_t place) const
{
    const NumberType* known = numberTypeNamed(type(place));
    return known != nullptr ? known->bytes : unknown;
}

double CallArguments::bytesRead(std::size_t place) const
{
    if (!hasTensor(place))
        return 0;
    const Shape& own = m_shapes[place];
    const bool hasStrides = place < m_strides.size() && m_strides[place].rank() == own.rank();
    double bytes = elementBytes(place);
    for (std::size_t i = 0; i < own.rank(); ++i)
        bytes *= hasStrides && m_strides[place].sides[i] == 0 && own.sides[i] > 1 ? 1 : own.sides[i];
    return bytes;
}

std::string_view CallArguments::text(std::size_t place) const
{
    return place < m_values.size() ? m_values[place] : std::string_view();
}

std::vector<double> CallArguments::numbers(std::size_t place) const
{
    std::string_view list = text(place);
    if (list.starts_with('[') && list.ends_with(']'))
        list = list.substr(1, list.size() - 2);
    std::vector<double> found;
    for (const std::string_view item : split(list, ',')) {
        const std::string_view word = trimmed(item);
        found.push_back(word == "True" ? 1 : word == "False" ? 0 : parseReal(word).value_or(unknown));
    }
    return found;
}

} // namespace traceloom::pytorch
