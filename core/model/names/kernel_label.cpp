#include "core/model/names/kernel_label.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>

namespace traceloom {
namespace {

constexpr std::size_t longestWholeName = 60;
constexpr std::size_t lengthOfHead = 30;

// Kernels that are nothing but their template argument.
constexpr std::array shells{"Kernel", "Kernel2", "kernel", "kentry", "device_kernel"};
// Loops over a tensor, whose template argument says what is done to each element.
constexpr std::array loops{"elementwise_kernel", "reduce_kernel", "multi_tensor_apply_kernel"};
// What stands between those and their functor.
constexpr std::array adapters{"gpu_kernel_impl", "gpu_index_kernel", "UnaryFunctor", "BinaryFunctor",
                              "func_wrapper_t",  "ReduceOp",         "Metadata",     "Float",
                              "OffsetCalculator"};
constexpr std::array plainWords{"void",   "bool",  "char",   "short",    "int",    "long",     "float",
                                "double", "half",  "Half",   "bfloat16", "signed", "unsigned", "const",
                                "true",   "false", "lambda", "array",    "Array",  "complex",  "operator"};

bool isWordCharacter(char c)
{
    return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The first word among the template arguments that is neither a type of number, a namespace nor an adapter.
std::string_view functorIn(std::string_view arguments)
{
    int depth = 0; // in parentheses
    for (std::size_t at = 0; at < arguments.size(); ++at) {
        const auto end =
            std::size_t(std::find_if_not(arguments.begin() + std::ptrdiff_t(at), arguments.end(), isWordCharacter) -
                        arguments.begin());
        const std::string_view word = arguments.substr(at, end - at);
        if (word.size() > 2 && depth == 0 && !isDigit(word.front()) && !arguments.substr(end).starts_with("::") &&
            std::ranges::count(plainWords, word) == 0 &&
            std::ranges::none_of(adapters, [&](std::string_view part) { return mentions(word, part); }))
            return word;
        at = end;
        depth += at == arguments.size() ? 0 : arguments[at] == '(' ? 1 : arguments[at] == ')' ? -1 : 0;
    }
    return {};
}

bool isTile(std::string_view word)
{
    for (std::size_t x = word.find('x', 1); x != std::string_view::npos; x = word.find('x', x + 1)) {
        if (isDigit(word[x - 1]) && x + 1 < word.size() && isDigit(word[x + 1]))
            return true;
    }
    return false;
}

// Libraries of matrix products spell out dozens of parameters.
std::string withHeadAndTile(std::string_view name)
{
    const std::vector<std::string_view> words = split(name, '_');
    const auto tile = std::ranges::find_if(words, isTile);
    if (name.size() <= longestWholeName || tile == words.end())
        return std::string(name);
    const auto before = std::size_t(tile->data() - name.data());
    const std::string_view rest = before + tile->size() < name.size() ? "…" : "";
    if (before + tile->size() <= longestWholeName)
        return std::string(name.substr(0, before + tile->size())).append(rest);
    return std::string(name.substr(0, std::min(name.rfind('_', lengthOfHead), before)))
        .append("…")
        .append(*tile)
        .append(rest);
}

std::string withoutCommonNamespaces(std::string_view function)
{
    std::string kept;
    for (std::size_t at = function.find("::"); at != std::string_view::npos; at = function.find("::")) {
        // An anonymous one has left nothing.
        if (at > 0 && !isCommonNamespace(function.substr(0, at)))
            kept.append(function.substr(0, at + 2));
        function.remove_prefix(at + 2);
    }
    return (kept.size() + function.size() <= longestWholeName ? kept : std::string()).append(function);
}

} // namespace

bool isCommonNamespace(std::string_view word)
{
    constexpr std::array common{"at", "native", "c10", "std", "detail", "impl", "memory", "binary_internal"};
    return std::ranges::count(common, word) > 0;
}

std::string shortKernelLabel(std::string_view name)
{
    std::string function = shortName(name);
    // Not C++, but words.
    if (mentions(function, " "))
        return function;
    function = withoutCommonNamespaces(function);
    const std::string own = function.substr(function.rfind(':') + 1);
    const bool isShell = std::ranges::count(shells, own) > 0;
    const bool isLoop = own == function && std::ranges::any_of(loops, [&](auto loop) { return mentions(own, loop); });
    const std::size_t arguments = isShell || isLoop ? name.find(own + "<") : std::string_view::npos;
    const std::string_view functor =
        arguments != std::string_view::npos ? functorIn(name.substr(arguments + own.size())) : std::string_view();
    if (functor.empty())
        return withHeadAndTile(function);
    // The functor comes first, since narrow places show only the front.
    return withHeadAndTile(functor) + (isLoop ? " (" + own.substr(0, own.find("_kernel")) + ")" : "");
}

} // namespace traceloom
