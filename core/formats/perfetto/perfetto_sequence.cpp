#include "core/formats/perfetto/perfetto_sequence.h"

#include "core/formats/perfetto/pytorch_export.h"
#include "core/formats/wire/wire.h"

#include <charconv>

namespace traceloom::perfetto {
namespace {

constexpr int deepestAnnotation = 32;

class AnnotationReader {
public:
    AnnotationReader(const IncrementalState& state, StringPool& strings, ArgWriter& args)
        : m_state(state), m_strings(strings), m_args(args)
    {
    }

    bool isWhole() const { return m_isWhole; }

    StringId nameOf(std::string_view message)
    {
        StringId name = 0;
        wire::forEachField(message, [&](const wire::Field& field) {
            name = field.number == 1    ? lookUp(m_state.annotationNames, field.value)
                   : field.number == 10 ? m_strings.intern(field.bytes)
                                        : name;
        });
        return name;
    }

    void add(std::string_view message, StringId key, int depth)
    {
        std::size_t position = 0;
        wire::forEachField(reachable(message, depth), [&](const wire::Field& field) {
            switch (field.number) {
            case 2: addFlag(key, field); break;
            case 3: m_args.addUnsigned(key, field.value); break;
            case 4: m_args.addInteger(key, field.integer()); break;
            case 5: m_args.addReal(key, field.real()); break;
            case 6:
            case 9: m_args.addString(key, m_strings.intern(field.bytes)); break;
            case 7: addPointer(key, field.value); break;
            case 8: addOlderValue(field.bytes, key, depth + 1); break;
            case 11: add(field.bytes, memberKey(key, m_strings[nameOf(field.bytes)]), depth + 1); break;
            case 12: add(field.bytes, elementKey(key, position++), depth + 1); break;
            case 14:
                m_args.addText(key,
                               m_strings.intern("(a message of " + std::to_string(field.bytes.size()) + " bytes)"));
                break;
            case 17: m_args.addString(key, lookUp(m_state.strings, field.value)); break;
            default: break;
            }
        });
    }

    // A value that is not there is an empty list.
    std::string jsonOf(std::string_view message, int depth)
    {
        std::string scalar;
        std::string parts;
        bool isObject = false;
        wire::forEachField(reachable(message, depth), [&](const wire::Field& field) {
            std::array<char, 32> digits{};
            switch (field.number) {
            case 2: scalar = field.value != 0 ? "true" : "false"; break;
            case 3: scalar = std::to_string(field.value); break;
            case 4: scalar = std::to_string(field.integer()); break;
            case 5:
                scalar.assign(digits.data(),
                              std::to_chars(digits.data(), digits.data() + digits.size(), field.real()).ptr);
                break;
            case 6: scalar = jsonString(field.bytes); break;
            case 17: scalar = jsonString(m_strings[lookUp(m_state.strings, field.value)]); break;
            case 11:
            case 12:
                isObject = field.number == 11;
                parts.append(parts.empty() ? "" : ", ")
                    .append(isObject ? jsonString(m_strings[nameOf(field.bytes)]) + ": " : "");
                parts += jsonOf(field.bytes, depth + 1);
                break;
            default: break;
            }
        });
        return !scalar.empty() ? scalar : isObject ? "{" + parts + "}" : "[" + parts + "]";
    }

private:
    std::string_view reachable(std::string_view message, int depth)
    {
        m_isWhole &= depth <= deepestAnnotation;
        return depth <= deepestAnnotation ? message : std::string_view();
    }

    StringId memberKey(StringId key, std::string_view name)
    {
        return m_strings.intern(std::string(m_strings[key]).append(".").append(name));
    }
    StringId elementKey(StringId key, std::size_t position)
    {
        return m_strings.intern(std::string(m_strings[key]) + "[" + std::to_string(position) + "]");
    }
    void addFlag(StringId key, const wire::Field& field)
    {
        m_args.addText(key, m_strings.intern(field.value != 0 ? "true" : "false"));
    }

    void addPointer(StringId key, std::uint64_t address)
    {
        std::array<char, 18> text{'0', 'x'};
        m_args.addText(key,
                       m_strings.intern(
                           {text.data(), std::to_chars(text.data() + 2, text.data() + text.size(), address, 16).ptr}));
    }

    void addOlderValue(std::string_view message, StringId key, int depth)
    {
        std::vector<std::string_view> keys;
        wire::forEach(message, 2, [&](std::string_view name) { keys.push_back(name); });
        std::size_t position = 0;
        wire::forEachField(reachable(message, depth), [&](const wire::Field& field) {
            switch (field.number) {
            case 3:
                addOlderValue(field.bytes, memberKey(key, position < keys.size() ? keys[position] : ""), depth + 1);
                ++position;
                break;
            case 4: addOlderValue(field.bytes, elementKey(key, position++), depth + 1); break;
            case 5: m_args.addInteger(key, field.integer()); break;
            case 6: m_args.addReal(key, field.real()); break;
            case 7: addFlag(key, field); break;
            case 8: m_args.addString(key, m_strings.intern(field.bytes)); break;
            default: break;
            }
        });
    }

    const IncrementalState& m_state;
    StringPool& m_strings;
    ArgWriter& m_args;
    bool m_isWhole = true;
};

} // namespace

void IncrementalState::intern(std::string_view message, StringPool& pool)
{
    const std::array<std::pair<std::uint32_t, Table*>, 8> tables{{{1, &categories},
                                                                  {2, &names},
                                                                  {3, &annotationNames},
                                                                  {4, &locations},
                                                                  {24, &stages},
                                                                  {29, &strings},
                                                                  {1000, &kernels},
                                                                  {1001, &argumentNames}}};
    const std::size_t signCount = categories.size() + stages.size();
    wire::forEachField(message, [&](const wire::Field& field) {
        const auto table = std::ranges::find_if(tables, [&](const auto& entry) { return entry.first == field.number; });
        if (table == tables.end())
            return;
        const std::string_view demangled = table->second == &kernels ? wire::get(field.bytes, 3).bytes : "";
        (*table->second)[wire::get(field.bytes, 1).value] =
            table->second == &locations ? pool.intern(locationText(field.bytes))
                                        : pool.intern(demangled.empty() ? wire::get(field.bytes, 2).bytes : demangled);
    });
    if (categories.size() + stages.size() != signCount)
        isPyTorchExport = perfetto::isPyTorchExport(*this, pool);
}

std::string locationText(std::string_view message)
{
    const auto line = wire::find(message, 4);
    return std::string(trimmed(std::string(wire::get(message, 3).bytes) + " (" +
                               std::string(wire::get(message, 2).bytes) +
                               (line ? ":" + std::to_string(line->value) : "") + ")"));
}

bool addAnnotation(std::string_view message, const IncrementalState& state, StringPool& strings, ArgWriter& args)
{
    AnnotationReader reader(state, strings, args);
    bool hasSingleValue = false;
    if (state.isPyTorchExport)
        wire::forEachField(message, [&](const wire::Field& field) {
            hasSingleValue |= field.number != 1 && (field.number < 10 || field.number > 12);
        });
    if (state.isPyTorchExport && !hasSingleValue)
        args.addText(reader.nameOf(message), strings.intern(reader.jsonOf(message, 0)));
    else
        reader.add(message, reader.nameOf(message), 0);
    return reader.isWhole();
}

} // namespace traceloom::perfetto
