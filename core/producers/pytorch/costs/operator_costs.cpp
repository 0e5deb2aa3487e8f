#include "core/producers/pytorch/costs/operator_costs.h"

#include "core/base/text.h"
#include "core/producers/pytorch/costs/formulas.h"

#include <cmath>

namespace traceloom {
namespace pytorch {
namespace {

// In the order of a key, after the name and the shapes.
constexpr std::array argNames{"Input type", "Input Strides", "Concrete Inputs", "kernel_flop", "kernel_num_gb"};

struct KnownFormula {
    Formula* amounts = nullptr;
    bool isProduct = false;
};

const KnownFormula& formulaNamed(const std::string& name)
{
    static const std::map<std::string, KnownFormula> formulas{
        {"matrix", {matrixAmounts, true}},
        {"matrix_with_addend", {matrixWithAddendAmounts, true}},
        {"grouped_matrix", {groupedMatrixAmounts, true}},
        {"convolution", {convolutionAmounts, true}},
        {"convolution_backward", {convolutionBackwardAmounts, true}},
        {"attention", {attentionAmounts, true}},
        {"attention_backward", {attentionBackwardAmounts, true}},
        {"compiled_product", {compiledAmounts, true}},
        {"compiled", {compiledAmounts}},
        {"norm", {normAmounts}},
        {"norm_backward", {normBackwardAmounts}},
        {"unary", {unaryAmounts}},
        {"binary", {binaryAmounts}},
        {"copy", {copyAmounts}},
        {"reduction", {reductionAmounts}}};
    return formulas.at(name);
}

std::optional<std::int64_t> wholeAmount(double amount)
{
    return amount >= 0 && amount < 0x1p62 ? std::optional<std::int64_t>(std::llround(amount)) : std::nullopt;
}

OperatorCost costOf(std::string_view name, const RecordedLists& lists, std::string_view flops,
                    std::string_view gigabytes)
{
    const CallArguments call(lists);
    const OperatorModel& model = *modelOf(name, call.count());
    const KnownFormula& formula = formulaNamed(model.formula);
    Amounts amounts = formula.amounts(call, model);
    // The compiler writes 0 for what it has not counted.
    if (const double stated = parseReal(flops).value_or(0); stated > 0)
        amounts.flops = stated;
    if (const double stated = parseReal(gigabytes).value_or(0); stated > 0)
        amounts.bytes = stated * 1e9;
    const std::string_view type = call.type(model.input());
    const NumberType* known = numberTypeNamed(type);
    return {compactShapes(lists.shapes),
            type.empty() ? std::nullopt : std::optional<std::string>(type),
            wholeAmount(amounts.flops),
            wholeAmount(amounts.bytes),
            known != nullptr ? known->precision : Precision::Other,
            formula.isProduct,
            amounts.isEstimate};
}

} // namespace
} // namespace pytorch

OperatorCosts::OperatorCosts(const Rank& rank) : m_rank(rank)
{
    std::ranges::transform(pytorch::argNames, m_argKeys.begin(),
                           [&](const char* name) { return rank.strings.find(name); });
}

std::vector<char> OperatorCosts::modelledTypes() const
{
    return m_rank.typesWhere([](const SliceType& type, std::string_view name) {
        return type.role == Role::Operator && pytorch::modelOf(name) != nullptr;
    });
}

const OperatorCost& OperatorCosts::of(SliceId call)
{
    const ArgSetId set = m_rank.args[call].set;
    Key key{m_rank.typeOf(call).name, set < m_rank.meaning.shapes.size() ? m_rank.meaning.shapes[set] : 0};
    for (const Arg& arg : m_rank.argStore.set(set)) {
        for (std::size_t i = 0; i < m_argKeys.size(); ++i)
            key[i + 2] = arg.key == m_argKeys[i] && !arg.isId ? arg.text : key[i + 2];
    }
    const auto [entry, isNew] = m_costs.try_emplace(key);
    const auto text = [&](std::size_t part) { return m_rank.strings[key[part]]; };
    if (isNew)
        entry->second = pytorch::costOf(text(0), {text(1), text(2), text(3), text(4)}, text(5), text(6));
    return entry->second;
}

std::optional<std::string> compactShapes(std::string_view shapes)
{
    std::string text(shapes);
    std::erase(text, ' ');
    return text.empty() ? std::nullopt : std::optional(text);
}

} // namespace traceloom
