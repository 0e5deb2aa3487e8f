#include "core/producers/nccl/call_sizes.h"

#include "core/base/text.h"

#include <array>

namespace traceloom {
namespace {

std::optional<std::int64_t> bytesOfElement(std::string_view type)
{
    constexpr std::array<std::pair<std::string_view, int>, 18> sizes{{{"complexdouble", 16},
                                                                      {"complex<double", 16},
                                                                      {"complexhalf", 4},
                                                                      {"complex", 8},
                                                                      {"float8", 1},
                                                                      {"float4", 1},
                                                                      {"16", 2},
                                                                      {"half", 2},
                                                                      {"short", 2},
                                                                      {"double", 8},
                                                                      {"long", 8},
                                                                      {"64", 8},
                                                                      {"byte", 1},
                                                                      {"char", 1},
                                                                      {"bool", 1},
                                                                      {"int8", 1},
                                                                      {"float", 4},
                                                                      {"int", 4}}};
    const std::string name = toLower(type);
    const auto found = std::ranges::find_if(sizes, [&](const auto& entry) { return mentions(name, entry.first); });
    return found != sizes.end() ? std::optional<std::int64_t>(found->second) : std::nullopt;
}

} // namespace

std::optional<std::int64_t> bytesOfElements(double count, std::string_view type)
{
    const std::optional<std::int64_t> size = bytesOfElement(type);
    return size && count >= 0 && count < 1e15 ? std::optional(std::int64_t(count) * *size) : std::nullopt;
}

void takeSizeFromInput(Call& call, std::string_view operation, const Rank& rank, SliceId range)
{
    const std::string shapes = rank.arg(range, "Input Dims").value_or("");
    if (shapes.empty())
        return;
    double count = 1;
    for (const std::int64_t side : integersIn(std::string_view(shapes).substr(0, shapes.find(']'))))
        count *= double(side);
    call.bytes = bytesOfElements(count, split(rank.arg(range, "Input type").value_or(""), ',').front());
    // Where the input is a list, the first is one member's too.
    const std::string letters = lettersOf(operation);
    call.isShare = mentions(letters, "gather") || letters == "scatter" || letters == "reducescatter";
}

} // namespace traceloom
