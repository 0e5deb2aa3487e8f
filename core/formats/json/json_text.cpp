#include "core/formats/json/json_text.h"

#include "core/formats/json/json_repair.h"

#include <boost/container/small_vector.hpp>
#include <simdjson.h>

namespace traceloom::json {
namespace {

using Starts = boost::container::small_vector<std::size_t, 32>;

// The result lasts until this thread parses again.
std::optional<simdjson::dom::element> parsedList(std::string_view values, std::string& list)
{
    thread_local simdjson::dom::parser parser;
    list.reserve(values.size() + 2 + simdjson::SIMDJSON_PADDING);
    list.assign("[").append(values).append("]");
    // simdjson counts the document and the list as levels.
    if (parser.allocate(std::max(parser.capacity(), list.size()), deepestNesting + 2) != simdjson::SUCCESS)
        throw std::bad_alloc();
    simdjson::dom::element root;
    if (parser.parse(list).get(root) == simdjson::SUCCESS || parser.parse(tamed(list)).get(root) == simdjson::SUCCESS)
        return root;
    return std::nullopt;
}

// Where each key and value of a container begins, and after the last its closer, unless it is malformed. It is all
// found before any is visited, so that a visitor may use the parser again.
Starts startsIn(std::string_view container, char opener)
{
    thread_local simdjson::ondemand::parser parser;
    thread_local std::string text;
    Starts starts;
    if (!container.starts_with(opener))
        return starts;
    text.assign(container).append(simdjson::SIMDJSON_PADDING, ' ');
    const auto note = [&](const char* at) { starts.push_back(std::size_t(at - text.data())); };
    try {
        simdjson::ondemand::document document = parser.iterate(text.data(), container.size(), text.size());
        if (opener == '{') {
            for (simdjson::ondemand::field field : document.get_object()) {
                note(field.key().raw() - 1);
                note(field.value().raw_json_token().data());
            }
        } else {
            for (simdjson::ondemand::value value : document.get_array())
                note(value.raw_json_token().data());
        }
        starts.push_back(withoutSpaceAtEnd(container).size() - 1);
    } catch (const simdjson::simdjson_error& error) {
        if (error.error() == simdjson::MEMALLOC)
            throw std::bad_alloc();
    }
    return starts;
}

// It reaches up to the colon, comma or closer before the next.
std::string_view tokenAt(std::string_view container, const Starts& starts, std::size_t index)
{
    const std::string_view text = withoutSpaceAtEnd(container.substr(starts[index], starts[index + 1] - starts[index]));
    return text.ends_with(',') || text.ends_with(':') ? withoutSpaceAtEnd(text.substr(0, text.size() - 1)) : text;
}

} // namespace

bool areValid(std::string_view values, std::string& list)
{
    return skipSpace(values, 0) < values.size() && parsedList(values, list);
}

bool isValid(std::string_view values)
{
    std::string list;
    return areValid(values, list);
}

bool isOtherThanString(std::string_view text)
{
    if (text.empty() || std::string_view("[{-0123456789tfn").find(text.front()) == std::string_view::npos ||
        isSpace(text.back()))
        return false;
    std::string list;
    const auto root = parsedList(text, list);
    return root && root->at(1).error() != simdjson::SUCCESS;
}

std::string textOf(std::string_view token)
{
    std::string list;
    std::string_view text;
    const bool hasEscapes = token.starts_with('"') && token.find('\\') != std::string_view::npos;
    const auto root = hasEscapes ? parsedList(token, list) : std::nullopt;
    return std::string(root && root->at(0).get(text) == simdjson::SUCCESS ? text : withoutQuotes(token));
}

std::string compactText(std::string_view token)
{
    if (!token.starts_with('[') && !token.starts_with('{'))
        return textOf(token);
    std::string out;
    out.reserve(token.size());
    for (std::size_t at = 0; at < token.size(); ++at) {
        if (token[at] == '"') {
            const std::size_t close = std::min(closingQuote(token, at + 1), token.size() - 1);
            out.append(token.substr(at, close + 1 - at));
            at = close;
        } else if (!isSpace(token[at])) {
            out += token[at];
            if (token[at] == ',' || token[at] == ':')
                out += ' ';
        }
    }
    return out;
}

bool forEachMember(std::string_view object, const std::function<void(std::string_view, std::string_view)>& visit)
{
    const Starts starts = startsIn(object, '{');
    for (std::size_t key = 0; key + 2 < starts.size(); key += 2)
        visit(tokenAt(object, starts, key), tokenAt(object, starts, key + 1));
    return starts.size() % 2 == 1;
}

std::string_view member(std::string_view object, std::string_view key)
{
    std::string_view found;
    forEachMember(object, [&](std::string_view name, std::string_view value) {
        if (withoutQuotes(name) == key)
            found = value;
    });
    return found;
}

std::vector<std::string_view> elementsOf(std::string_view array)
{
    const Starts starts = startsIn(array, '[');
    std::vector<std::string_view> elements;
    for (std::size_t index = 0; index + 1 < starts.size(); ++index)
        elements.push_back(tokenAt(array, starts, index));
    return elements;
}

} // namespace traceloom::json
