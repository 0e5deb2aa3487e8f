#include "core/formats/perfetto/perfetto_events.h"

namespace traceloom::perfetto {

void Events::readGpuArgs(std::string_view message, const IncrementalState& state)
{
    const auto addSize = [&](const char* key, std::string_view size) {
        m_args.addText(key, "[" + std::to_string(wire::get(size, 1).value) + ", " +
                                std::to_string(wire::get(size, 2).value) + ", " +
                                std::to_string(wire::get(size, 3).value) + "]");
    };
    const auto addArgument = [&](std::string_view argument) {
        const auto name = wire::find(argument, 2);
        const StringId key =
            name ? m_args.intern(name->bytes) : lookUp(state.argumentNames, wire::get(argument, 1).value);
        wire::forEachField(argument, [&](const wire::Field& field) {
            if (field.number == 3)
                m_args.addInteger(key, field.integer());
            else if (field.number == 4)
                m_args.addUnsigned(key, field.value);
            else if (field.number == 5)
                m_args.addReal(key, field.real());
            else if (field.number == 6 || field.number == 7)
                m_args.addText(key,
                               field.number == 6 ? m_args.intern(field.bytes) : lookUp(state.strings, field.value));
        });
    };
    wire::forEachField(message, [&](const wire::Field& field) {
        if (field.number == 6) {
            // Ids come as text too, and would make each event's set of args a new one.
            const std::string_view text = wire::get(field.bytes, 2).bytes;
            if (const auto number = parseInteger(text); number && std::to_string(*number) == text)
                m_args.addInteger(wire::get(field.bytes, 1).bytes, *number);
            else
                m_args.addText(wire::get(field.bytes, 1).bytes, text);
        } else if (field.number == 10) {
            m_args.addInteger("submission", field.integer());
        } else if (field.number == 19) {
            m_args.addText(m_args.intern("kernel"), lookUp(state.kernels, field.value));
        } else if (field.number == 21) {
            wire::forEach(field.bytes, 1, [&](std::string_view size) { addSize("grid", size); });
            wire::forEach(field.bytes, 2, [&](std::string_view size) { addSize("block", size); });
            wire::forEach(field.bytes, 3, addArgument);
        }
    });
}

void Events::addGpuEvent(std::string_view message, Sequence& sequence, std::optional<Timestamp> time)
{
    m_isPyTorchExport |= sequence.state.isPyTorchExport;
    std::array<std::optional<wire::Field>, 21> fields;
    wire::forEachField(
        message, [&](const wire::Field& field) { fields[field.number < fields.size() ? field.number : 0] = field; });
    const auto valueOf = [&](std::size_t number) { return fields[number].value_or(wire::Field()).value; };
    for (const auto& [number, names] : {std::pair(2U, &m_olderQueues), {3U, &m_olderStages}}) {
        std::vector<StringId> given;
        wire::forEach(fields[7] ? fields[7]->bytes : "", number,
                      [&](std::string_view entry) { given.push_back(m_args.intern(wire::get(entry, 1).bytes)); });
        if (!given.empty())
            *names = std::move(given);
    }
    if (!fields[1])
        return;
    const auto nameOf = [&](std::size_t newer, std::size_t older, const std::vector<StringId>& names,
                            const char* noun) {
        return fields[newer]                   ? lookUp(sequence.state.stages, valueOf(newer))
               : valueOf(older) < names.size() ? names[valueOf(older)]
                                               : m_args.intern(noun + std::to_string(valueOf(older)));
    };
    const StringId queue = nameOf(13, 3, m_olderQueues, "queue ");
    if (!time || queue == 0 || valueOf(2) > maxDuration) {
        m_omissions.drop("dropped-packets", "of a GPU, with an unknown queue or an impossible time");
        return;
    }
    const auto [known, isNew] = m_queues.try_emplace({sequence.machine, valueOf(11), queue});
    if (isNew)
        known->second = m_table.trackFor("GPU " + Tracks::processId(sequence.machine, std::int64_t(valueOf(11))),
                                         m_out.strings()[queue]);
    const TrackId track = known->second;
    const StringId stage =
        fields[14] || fields[4] || !(fields[17] || fields[20]) ? nameOf(14, 4, m_olderStages, "stage ") : 0;
    const StringId name = fields[17] ? m_args.intern(fields[17]->bytes) : lookUp(sequence.state.names, valueOf(20));
    m_args.discard();
    if (fields[0] || fields[6] || fields[10] || fields[19])
        readGpuArgs(message, sequence.state);
    m_pending.push_back({*time, Nanos(valueOf(2)), std::int64_t(~valueOf(1)), m_args.take(), 0, track,
                         name != 0 ? name : stage, stage, std::uint32_t(m_links.size()), gpuPhase});
}

} // namespace traceloom::perfetto
