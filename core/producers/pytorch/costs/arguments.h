#pragma once

#include <limits>
#include <string>
#include <vector>

// All amounts here are doubles, exact up to 2^53. What the trace does not tell is NaN, and so is all that follows from
// it, and what is absurdly large cannot overflow.
namespace traceloom::pytorch {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

struct Shape {
    std::vector<double> sides;

    std::size_t rank() const { return sides.size(); }
    // A negative place counts from the end.
    double operator[](std::ptrdiff_t place) const;
    // The product of the sides from `first` on.
    double elements(std::size_t first = 0) const;
};

// The lists that the profiler records of a call, with one item for each argument.
struct RecordedLists {
    std::string_view shapes;
    std::string_view types;
    std::string_view strides;
    std::string_view values;
};

class CallArguments {
public:
    explicit CallArguments(const RecordedLists& lists);

    std::size_t count() const { return m_shapes.size(); }
    // Whether it has a shape, which a scalar or an absent tensor has not.
    bool hasTensor(std::size_t place) const { return place < count() && m_shapes[place].rank() > 0; }
    // That of an argument which was not recorded has one unknown side.
    const Shape& shape(std::size_t place) const;
    std::string_view type(std::size_t place) const;
    double elementBytes(std::size_t place) const;
    // A side of stride 0 counts once, and what has no shape costs nothing.
    double bytesRead(std::size_t place) const;
    double bytesWritten(std::size_t place) const { return shape(place).elements() * elementBytes(place); }

    bool hasValues() const { return !m_values.empty(); }
    std::string_view text(std::size_t place) const;
    // Of a scalar or a list. A truth value is 1 or 0.
    std::vector<double> numbers(std::size_t place) const;
    double number(std::size_t place) const { return numbers(place).front(); }

private:
    std::vector<Shape> m_shapes;
    std::vector<Shape> m_strides;
    std::vector<std::string> m_types;
    std::vector<std::string> m_values;
};

} // namespace traceloom::pytorch
