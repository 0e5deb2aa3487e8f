#pragma once

#include <protozero/pbf_writer.hpp>

#include <string>

namespace traceloom::test {

// Writes a protobuf message, field by field.
class Proto {
public:
    Proto& number(std::uint32_t field, std::int64_t value)
    {
        protozero::pbf_writer(m_bytes).add_int64(field, value);
        return *this;
    }
    Proto& real(std::uint32_t field, double value)
    {
        protozero::pbf_writer(m_bytes).add_double(field, value);
        return *this;
    }
    Proto& fixed(std::uint32_t field, std::uint64_t value)
    {
        protozero::pbf_writer(m_bytes).add_fixed64(field, value);
        return *this;
    }
    Proto& text(std::uint32_t field, std::string_view value)
    {
        protozero::pbf_writer(m_bytes).add_bytes(field, value.data(), value.size());
        return *this;
    }
    Proto& part(std::uint32_t field, const Proto& message) { return text(field, message.m_bytes); }

    const std::string& bytes() const { return m_bytes; }

private:
    std::string m_bytes;
};

// An entry of a table, by id.
inline Proto namedEntry(std::int64_t id, std::string_view name)
{
    return Proto().number(1, id).text(2, name);
}

} // namespace traceloom::test
