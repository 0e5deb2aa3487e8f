#include "core/storage/files/json_file.h"

#include "core/base/text.h"

#include <cmath>

namespace traceloom {
namespace {

constexpr std::size_t deepestNesting = 64;

std::string memberPath(const std::string& object, std::string_view key)
{
    return (object.empty() ? "" : object + ".").append(key);
}

std::string itemPath(const std::string& list, std::size_t position)
{
    return list + "[" + std::to_string(position) + "]";
}

std::string lineAt(std::string_view text, std::size_t offset)
{
    return "line " + std::to_string(std::ranges::count(text.substr(0, offset), '\n') + 1);
}

// simdjson gives no place for a fault in a string or in the encoding. But no string spans lines, so the line with such
// a fault also fails on its own.
std::size_t firstUnsoundLine(std::string_view text)
{
    simdjson::ondemand::parser parser;
    for (const std::string_view line : split(text, '\n')) {
        const simdjson::padded_string padded(line);
        if (const auto error = parser.iterate(padded).error(); error != simdjson::SUCCESS && error != simdjson::EMPTY)
            return std::size_t(line.data() - text.data());
    }
    return 0;
}

struct FaultAt : std::exception {
    explicit FaultAt(std::size_t at) : offset(at) {}

    std::size_t offset;
};

bool isSoundScalar(simdjson::ondemand::value& value, simdjson::ondemand::json_type type)
{
    using Type = simdjson::ondemand::json_type;
    if (type == Type::string)
        return value.get_string().error() == simdjson::SUCCESS;
    if (type == Type::number)
        return value.get_double().error() == simdjson::SUCCESS;
    if (type == Type::boolean)
        return value.get_bool().error() == simdjson::SUCCESS;
    return trimmed(value.raw_json_token()) == "null";
}

} // namespace

JsonValue::JsonValue(JsonFile& file, std::string path, std::optional<simdjson::dom::element> element)
    : m_file(&file), m_path(std::move(path)), m_element(element)
{
}

template <class Type>
std::optional<Type> JsonValue::as(const char* expected) const
{
    if (Type value{}; *this && m_element->get(value) == simdjson::SUCCESS)
        return value;
    if (*this)
        m_file->m_faults.emplace(m_path, std::string("it is not ") + expected);
    return std::nullopt;
}

JsonValue JsonValue::operator[](std::string_view key) const
{
    JsonValue found(*m_file, memberPath(m_path, key), std::nullopt);
    m_file->m_askedPaths.insert(found.m_path);
    if (const auto object = as<simdjson::dom::object>("an object")) {
        for (const simdjson::dom::key_value_pair member : *object) {
            if (member.key == key && std::exchange(found.m_element, member.value))
                m_file->m_faults.emplace(found.m_path, "it appears twice, and only the last counts");
        }
    }
    return found;
}

std::vector<std::string> JsonValue::keys() const
{
    std::vector<std::string> all;
    if (const auto object = as<simdjson::dom::object>("an object")) {
        for (const simdjson::dom::key_value_pair member : *object)
            all.emplace_back(member.key);
    }
    return all;
}

std::vector<JsonValue> JsonValue::items() const
{
    std::vector<JsonValue> all;
    if (const auto list = as<simdjson::dom::array>("a list")) {
        for (const simdjson::dom::element item : *list)
            all.push_back({*m_file, itemPath(m_path, all.size()), item});
    }
    return all;
}

std::string JsonValue::text() const
{
    return std::string(as<std::string_view>("a string").value_or(""));
}

std::vector<std::string> JsonValue::texts() const
{
    std::vector<std::string> all;
    std::ranges::transform(items(), std::back_inserter(all), &JsonValue::text);
    return all;
}

std::int64_t JsonValue::integer() const
{
    // Some tools write every number with a point.
    if (double real = 0;
        *this && m_element->get(real) == simdjson::SUCCESS && std::abs(real) < 1e15 && real == std::floor(real))
        return std::int64_t(real);
    return as<std::int64_t>("a whole number").value_or(0);
}

bool JsonValue::flag() const
{
    return as<bool>("true or false").value_or(false);
}

void JsonValue::refuse(const std::string& cause) const
{
    throw BadFile(cause + " (" + m_file->lineOf(m_path) + ")");
}

JsonFile::JsonFile(std::string_view text) : m_text(withoutByteOrderMark(text))
{
    if (m_parser.allocate(m_text.size(), deepestNesting) != simdjson::SUCCESS ||
        m_parser.parse(m_text).get(m_root) != simdjson::SUCCESS)
        throw BadFile("it is not valid JSON (" + lineAt(m_text, findLines()) + ")");
}

std::vector<std::string> JsonFile::ignored()
{
    noteUnknownKeys(m_root, {});
    std::vector<std::string> phrases;
    for (const auto& [path, cause] : m_faults)
        phrases.push_back(std::string("“").append(path).append("” (" + lineOf(path) + "): ").append(cause));
    return phrases;
}

void JsonFile::noteUnknownKeys(simdjson::dom::element element, const std::string& path)
{
    if (m_faults.contains(path))
        return;
    if (simdjson::dom::array list; element.get(list) == simdjson::SUCCESS) {
        std::size_t position = 0;
        for (const simdjson::dom::element item : list)
            noteUnknownKeys(item, itemPath(path, position++));
    } else if (simdjson::dom::object object; element.get(object) == simdjson::SUCCESS) {
        for (const simdjson::dom::key_value_pair member : object) {
            if (const std::string inner = memberPath(path, member.key); m_askedPaths.contains(inner))
                noteUnknownKeys(member.value, inner);
            else
                m_faults.emplace(inner, "there is no such key");
        }
    }
}

// A value that is absent has the line of what should hold it.
std::string JsonFile::lineOf(const std::string& path)
{
    if (m_offsets.empty())
        findLines();
    if (const auto found = m_offsets.find(path); found != m_offsets.end())
        return lineAt(m_text, found->second);
    const std::size_t last = path.find_last_of(".[");
    return path.empty() ? "line 1" : lineOf(path.substr(0, last == std::string::npos ? 0 : last));
}

// Only simdjson's On Demand parser tells where it is. Returns the offset of the first thing that is not part of the
// document, or else its end.
std::size_t JsonFile::findLines()
{
    const std::string_view text = m_text;
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document document;
    if (parser.iterate(m_text).get(document) != simdjson::SUCCESS)
        return firstUnsoundLine(text);
    const std::size_t last = text.find_last_not_of(" \t\r\n");
    try {
        findLinesIn(document.get_value(), {});
    } catch (const FaultAt& fault) {
        return fault.offset;
    } catch (const simdjson::simdjson_error& error) {
        if (error.error() == simdjson::INCOMPLETE_ARRAY_OR_OBJECT)
            return last;
    }
    const char* place = nullptr;
    return document.current_location().get(place) == simdjson::SUCCESS
               ? std::min(std::size_t(place - text.data()), last)
               : last;
}

void JsonFile::findLinesIn(simdjson::ondemand::value value, const std::string& path)
{
    using Type = simdjson::ondemand::json_type;
    m_offsets[path] = std::size_t(value.raw_json_token().data() - m_text.data());
    if (std::size_t(value.current_depth()) > deepestNesting)
        throw FaultAt(m_offsets[path]);
    const Type type = value.type();
    if (type == Type::object) {
        for (simdjson::ondemand::field field : value.get_object()) {
            const std::string_view key = field.unescaped_key();
            findLinesIn(field.value(), memberPath(path, key));
        }
    } else if (type == Type::array) {
        std::size_t position = 0;
        for (auto item : value.get_array())
            findLinesIn(item.value(), itemPath(path, position++));
    } else if (!isSoundScalar(value, type)) {
        throw FaultAt(m_offsets[path]);
    }
}

} // namespace traceloom
