#include "core/producers/pytorch/costs/operator_models.h"

#include "core/model/rules/rule_json.h"

#include <simdjson.h>

namespace traceloom::pytorch {
namespace {

// Made by the build from resources/operator-models.json.
constexpr std::string_view operatorModelsText =
#include "generated/operator_models.inc"
    ;

struct ModelTables {
    std::vector<NumberType> types;
    std::vector<OperatorModel> operators;
};

// Both tables have entries of this form.
OperatorModel entryIn(simdjson::dom::object members, std::string_view wordKey)
{
    OperatorModel entry;
    for (const simdjson::dom::key_value_pair member : members) {
        if (member.key == "names") {
            entry.names = textsOf(member.value);
        } else if (member.key == wordKey) {
            entry.formula = std::string_view(member.value);
        } else if (simdjson::dom::array list; member.value.get(list) == simdjson::SUCCESS) {
            for (const simdjson::dom::element item : list)
                entry.values[std::string(member.key)].push_back(double(item));
        } else {
            entry.values[std::string(member.key)] = {member.value.is_bool() ? double(bool(member.value))
                                                                            : double(member.value)};
        }
    }
    return entry;
}

const ModelTables& modelTables()
{
    static const ModelTables tables = [] {
        simdjson::dom::parser parser;
        const simdjson::dom::element root = parser.parse(operatorModelsText.data(), operatorModelsText.size());
        const simdjson::dom::array types = root["types"];
        const simdjson::dom::array operators = root["operators"];
        ModelTables read;
        for (const simdjson::dom::element json : types) {
            OperatorModel entry = entryIn(json, "precision");
            read.types.push_back(
                {entry.names, entry.values["codes"], entry.number("bytes").value_or(0),
                 Precision(std::ranges::find(precisionWords, entry.formula) - precisionWords.begin())});
        }
        for (const simdjson::dom::element json : operators)
            read.operators.push_back(entryIn(json, "formula"));
        return read;
    }();
    return tables;
}

// One that ends in * stands for all that begin alike.
bool isAmong(std::string_view name, const std::vector<std::string>& names)
{
    return std::ranges::any_of(names, [&](std::string_view own) {
        return own.ends_with('*') ? name.starts_with(own.substr(0, own.size() - 1)) : name == own;
    });
}

template <class Entry, class Test>
const Entry* firstWhere(const std::vector<Entry>& entries, Test test)
{
    const auto found = std::ranges::find_if(entries, test);
    return found != entries.end() ? &*found : nullptr;
}

} // namespace

std::optional<double> OperatorModel::number(std::string_view key) const
{
    const auto found = values.find(key);
    return found != values.end() ? std::optional(found->second.front()) : std::nullopt;
}

const NumberType* numberTypeNamed(std::string_view name)
{
    return firstWhere(modelTables().types, [&](const NumberType& type) { return isAmong(name, type.names); });
}

const NumberType* numberTypeWithCode(double code)
{
    return firstWhere(modelTables().types,
                      [&](const NumberType& type) { return std::ranges::count(type.codes, code) > 0; });
}

const OperatorModel* modelOf(std::string_view name, std::optional<std::size_t> argumentCount)
{
    return firstWhere(modelTables().operators, [&](const OperatorModel& model) {
        return isAmong(name, model.names) &&
               (!argumentCount || !model.has("arguments") || model.place("arguments") == argumentCount);
    });
}

} // namespace traceloom::pytorch
