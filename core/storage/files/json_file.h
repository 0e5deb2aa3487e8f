#pragma once

#include "core/storage/files/whole_file.h"

#include <simdjson.h>

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace traceloom {

class JsonFile;

// A value in a JsonFile, or the lack of one. What is absent or of another type reads as empty, 0 or false.
class JsonValue {
public:
    explicit operator bool() const { return m_element && !m_element->is_null(); }
    const std::optional<simdjson::dom::element>& element() const { return m_element; }

    JsonValue operator[](std::string_view key) const;
    std::vector<std::string> keys() const;
    std::vector<JsonValue> items() const;
    std::string text() const;
    std::vector<std::string> texts() const;
    std::int64_t integer() const;
    bool flag() const;

    // Throws BadFile with this cause and the value's line.
    [[noreturn]] void refuse(const std::string& cause) const;

private:
    friend class JsonFile;

    JsonValue(JsonFile& file, std::string path, std::optional<simdjson::dom::element> element);
    template <class Type>
    std::optional<Type> as(const char* expected) const;

    JsonFile* m_file;
    std::string m_path; // as in "timeline.marks[0].note"
    std::optional<simdjson::dom::element> m_element;
};

// One of our own JSON files, which people edit. It knows the line of each value, and what was never made use of.
class JsonFile {
public:
    // Throws BadFile with the line of the fault.
    explicit JsonFile(std::string_view text);

    JsonValue root() { return {*this, {}, m_root}; }
    // A phrase for each value of the wrong type, and for each key that nobody asked for.
    std::vector<std::string> ignored();

private:
    friend class JsonValue;

    void noteUnknownKeys(simdjson::dom::element element, const std::string& path);
    std::string lineOf(const std::string& path);
    std::size_t findLines();
    void findLinesIn(simdjson::ondemand::value value, const std::string& path);

    simdjson::padded_string m_text;
    simdjson::dom::parser m_parser;
    simdjson::dom::element m_root;
    std::set<std::string> m_askedPaths;
    std::map<std::string, std::string> m_faults;  // by path
    std::map<std::string, std::size_t> m_offsets; // by path; filled once a line is asked for
};

} // namespace traceloom
