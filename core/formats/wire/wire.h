#pragma once

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <optional>
#include <string_view>

namespace traceloom::wire {

using Malformed = protozero::exception;

// One field of a protobuf message. Asked for the wrong type, it gives zero or nothing.
struct Field {
    std::uint32_t number = 0;
    protozero::pbf_wire_type type{};
    std::uint64_t value = 0;
    std::string_view bytes;

    std::int64_t integer() const { return std::int64_t(value); }
    double real() const { return std::bit_cast<double>(value); }
    bool isBytes() const { return type == protozero::pbf_wire_type::length_delimited; }
};

// Throws Malformed at the first field that is not sound.
template <class Visit>
void forEachField(std::string_view message, Visit visit)
{
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
        Field field{reader.tag(), reader.wire_type()};
        if (field.type == protozero::pbf_wire_type::varint) {
            field.value = reader.get_uint64();
        } else if (field.isBytes()) {
            const protozero::data_view view = reader.get_view();
            field.bytes = {view.data(), view.size()};
        } else {
            field.value = field.type == protozero::pbf_wire_type::fixed64 ? reader.get_fixed64() : reader.get_fixed32();
        }
        visit(field);
    }
}

// The last field of that number.
inline std::optional<Field> find(std::string_view message, std::uint32_t number)
{
    std::optional<Field> found;
    forEachField(message, [&](const Field& field) { found = field.number == number ? field : found; });
    return found;
}

inline Field get(std::string_view message, std::uint32_t number)
{
    return find(message, number).value_or(Field());
}

// visit(bytes) for each field of that number.
template <class Visit>
void forEach(std::string_view message, std::uint32_t number, Visit visit)
{
    forEachField(message, [&](const Field& field) {
        if (field.number == number)
            visit(field.bytes);
    });
}

// Appends the values of a repeated field, packed or not.
template <class List>
void appendRepeated(List& list, const Field& field, bool isFixed64 = false)
{
    if (!field.isBytes())
        list.push_back(field.value);
    const char* const end = field.bytes.data() + field.bytes.size();
    for (const char* at = field.bytes.data(); at != end;) {
        if (isFixed64 && end - at < 8)
            throw protozero::end_of_buffer_exception();
        std::uint64_t value = isFixed64 ? 0 : protozero::decode_varint(&at, end);
        for (int shift = 0; isFixed64 && shift < 64; shift += 8)
            value |= std::uint64_t(static_cast<unsigned char>(*at++)) << shift;
        list.push_back(value);
    }
}

// The header of a field at the top of a file, whose content may be cut short or not yet read.
struct Frame {
    std::uint64_t number = 0;
    std::size_t headerSize = 0;
    std::uint64_t size = 0;
};

// Empty if the bytes begin with no whole header.
inline std::optional<Frame> frameAt(std::string_view bytes)
{
    const char* at = bytes.data();
    const char* const end = at + bytes.size();
    try {
        const std::uint64_t tag = protozero::decode_varint(&at, end);
        const std::uint64_t type = tag % 8;
        if (tag < 8 || (type > 2 && type != 5))
            return std::nullopt;
        const std::uint64_t value = type == 1 ? 8 : type == 5 ? 4 : protozero::decode_varint(&at, end);
        return Frame{type == 2 ? tag / 8 : 0, std::size_t(at - bytes.data()), type == 0 ? 0 : value};
    } catch (const Malformed&) {
        return std::nullopt;
    }
}

} // namespace traceloom::wire
