#pragma once

#include "core/model/operator_cost.h"

#include <map>
#include <vector>

// The content of resources/operator-models.json.
namespace traceloom::pytorch {

struct NumberType {
    std::vector<std::string> names;
    std::vector<double> codes; // as the value of an argument
    double bytes = 0;
    Precision precision = Precision::Other;
};

// A formula, and where an operator keeps what that needs.
struct OperatorModel {
    std::vector<std::string> names;
    std::string formula;
    std::map<std::string, std::vector<double>, std::less<>> values; // a flag is 1 or 0

    std::optional<double> number(std::string_view key) const;
    bool has(std::string_view key) const { return number(key).value_or(0) != 0; }
    // Of an argument. Without one it is past all, where nothing is found.
    std::size_t place(std::string_view key) const { return std::size_t(number(key).value_or(1e9)); }
    std::size_t input() const { return std::size_t(number("input").value_or(0)); }
};

// Null if there is none.
const NumberType* numberTypeNamed(std::string_view name);
const NumberType* numberTypeWithCode(double code);
// Without a count of arguments, any of that name.
const OperatorModel* modelOf(std::string_view name, std::optional<std::size_t> argumentCount = std::nullopt);

} // namespace traceloom::pytorch
