#include "core/analysis/engine/table_writer.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include <numeric>

namespace traceloom {
namespace {

constexpr std::size_t longestName = 72;
constexpr std::size_t leastWidthOfText = 28;
constexpr std::size_t leastWidthOfSentences = 44;
constexpr std::size_t gapWidth = 2;

std::string cutToLength(std::string text, std::size_t characters)
{
    const std::size_t count = characterCount(text);
    if (count <= characters)
        return text;
    const bool keepsEnd = isPythonFrameName(text);
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < (keepsEnd ? count - characters + 1 : characters - 1); ++i)
        bytes += utf8Length(std::string_view(text).substr(bytes));
    return keepsEnd ? "…" + text.substr(bytes) : text.substr(0, bytes) + "…";
}

// The long names of kernels all begin alike.
std::string nameInText(std::string_view name, std::size_t width)
{
    const bool isPlain = name.size() <= width && !name.starts_with("_Z");
    return cutToLength(isPlain ? printable(name) : anyNameLabel(name), width);
}

std::string textCell(const Cell& cell, Unit unit)
{
    if (const auto* text = std::get_if<std::string>(&cell))
        return printable(*text);
    if (std::holds_alternative<std::monostate>(cell))
        return "-";
    if (unit == Unit::TimeInMillis)
        return formatFixed(numberIn(cell) / 1e6, 3);
    if (const auto* real = std::get_if<double>(&cell))
        return unit == Unit::Plain ? formatSignificant(*real, 10)
               : isTime(unit)      ? formatFixed(*real / 1000, 3)
                                   : formatFixed(*real, 2);
    std::string number = exactNumber(cell, unit);
    if (isTime(unit)) {
        number += number.find('.') == std::string::npos ? "." : "";
        number.resize(number.find('.') + 4, '0');
    }
    return number;
}

struct TextColumn {
    std::size_t index = 0;
    std::vector<std::string> cells; // its name first
    std::size_t width = 0;
    std::size_t leastWidth = 0;
};

TextColumn textColumnOf(const Table& table, std::size_t index, std::size_t nameWidth)
{
    const Column& column = table.columns[index];
    std::unordered_map<std::string_view, std::size_t> places;
    std::vector<std::string_view> names;
    std::vector<std::string> labels;
    for (const Row& row : table.rows) {
        const auto* name = column.unit == Unit::Name ? std::get_if<std::string>(&row[index]) : nullptr;
        if (name != nullptr && places.try_emplace(*name, names.size()).second)
            labels.push_back(nameInText(names.emplace_back(*name), nameWidth));
    }
    tellApart(names, labels);
    TextColumn text{index, {printable(column.name)}};
    for (const Row& row : table.rows) {
        const auto* own = std::get_if<std::string>(&row[index]);
        text.cells.push_back(own != nullptr && !names.empty() ? labels[places.at(*own)]
                                                              : textCell(row[index], column.unit));
    }
    for (const std::string& cell : text.cells)
        text.width = std::max(text.width, characterCount(cell));
    const bool hasSentences = column.unit == Unit::Text && text.width > 2 * leastWidthOfSentences;
    text.leastWidth = std::min(text.width, hasSentences ? leastWidthOfSentences : leastWidthOfText);
    return text;
}

using Block = std::vector<TextColumn>;

std::size_t widthOf(std::span<const TextColumn> block, std::size_t TextColumn::*width)
{
    return std::accumulate(block.begin(), block.end(), (block.size() - 1) * gapWidth,
                           [&](std::size_t sum, const TextColumn& column) { return sum + column.*width; });
}

// Each repeats the first columns, which tell its rows apart.
std::vector<Block> blocksOf(const Table& table, const Block& all, std::size_t width)
{
    const auto isKey = [&](std::size_t count) {
        return table.columns[count].unit <= Unit::Id || (count == 0 && table.columns[0].unit == Unit::Plain);
    };
    std::size_t keyCount = 0;
    while (keyCount < all.size() && isKey(keyCount) &&
           widthOf(std::span(all).first(keyCount + 1), &TextColumn::leastWidth) <= width / 2)
        ++keyCount;
    const Block keys(all.begin(), all.begin() + std::ptrdiff_t(keyCount));
    std::vector<Block> blocks{keys};
    for (const TextColumn& column : std::span(all).subspan(keyCount)) {
        if (blocks.back().size() > keyCount &&
            widthOf(blocks.back(), &TextColumn::leastWidth) + gapWidth + column.leastWidth > width)
            blocks.push_back(keys);
        blocks.back().push_back(column);
    }
    return blocks;
}

// Takes from the widest of those that can give, and at last from any.
void narrow(const Table& table, Block& block, std::size_t width)
{
    for (TextColumn& column : block)
        column.width = std::min(column.width, width);
    while (widthOf(block, &TextColumn::width) > std::max(width, block.size() * (gapWidth + 1)))
        --std::ranges::max_element(block, {}, [](const TextColumn& column) {
              return std::pair(column.width > column.leastWidth, column.width);
          })->width;
    for (TextColumn& column : block) {
        const auto isTooLong = [&](const std::string& cell) { return characterCount(cell) > column.width; };
        if (table.columns[column.index].unit == Unit::Name && std::ranges::any_of(column.cells, isTooLong))
            column.cells = textColumnOf(table, column.index, column.width).cells;
    }
}

std::string textOfBlock(const Table& table, const Block& block)
{
    std::string out;
    std::vector<std::vector<std::string>> lines(block.size());
    for (std::size_t row = 0; row <= table.rows.size(); ++row) {
        std::size_t height = 1;
        for (std::size_t i = 0; i < block.size(); ++i) {
            const std::string& cell = block[i].cells[row];
            lines[i] = cell.size() > block[i].width ? wrapped(cell, block[i].width) : std::vector<std::string>();
            height = std::max(height, lines[i].size());
        }
        for (std::size_t line = 0; line < height; ++line) {
            for (std::size_t i = 0; i < block.size(); ++i) {
                const std::string_view text = line < lines[i].size() ? lines[i][line]
                                              : line == 0            ? std::string_view(block[i].cells[row])
                                                                     : std::string_view();
                const std::size_t padding = block[i].width - std::min(characterCount(text), block[i].width);
                const bool isLeft = table.columns[block[i].index].unit <= Unit::Name;
                out.append((i > 0 ? gapWidth : 0) + (isLeft ? 0 : padding), ' ')
                    .append(text)
                    .append(isLeft ? padding : 0, ' ');
            }
            out.erase(out.find_last_not_of(' ') + 1) += '\n';
        }
    }
    return out;
}

} // namespace

std::string tableAsText(const Table& table, std::optional<std::size_t> width)
{
    Block all;
    for (std::size_t index = 0; index < table.columns.size(); ++index)
        all.push_back(textColumnOf(table, index, longestName));
    if (!width || widthOf(all, &TextColumn::width) <= *width)
        return textOfBlock(table, all);
    std::string out;
    for (Block& block : blocksOf(table, all, *width)) {
        narrow(table, block, *width);
        out += (out.empty() ? "" : "\n") + textOfBlock(table, block);
    }
    return out;
}

} // namespace traceloom
