#include "core/formats/json/event_shapes.h"

namespace traceloom::json {

void ShapeGuesser::saw(std::string_view text, std::span<const FoundHole> holes, const RawEvent& event)
{
    constexpr std::size_t mostTextBytes = 8 << 20;
    if (--m_credit < 0) {
        m_credit = m_credit < -16 * mostCredit ? mostCredit : m_credit;
        return;
    }
    // No sound text holds the mark, so equal texts have equal holes.
    m_text.clear();
    const char* from = text.data();
    for (const FoundHole& hole : holes) {
        m_text.append(from, hole.token.data()).push_back('\0');
        from = hole.token.data() + hole.token.size();
    }
    m_text.append(from, text.data() + text.size());
    const StringId id = m_textBytes < mostTextBytes ? m_texts.intern(m_text) : m_texts.find(m_text).value_or(0);
    if (id == 0)
        return;
    if (id > m_shapes.size()) {
        m_textBytes += m_text.size() + sizeof(EventShape);
        EventShape& shape = m_shapes.emplace_back(EventShape{m_texts[id], {}, event, id});
        from = text.data();
        for (const FoundHole& hole : holes) {
            shape.holes.push_back({std::uint32_t(hole.token.data() - from), hole.kind});
            from = hole.token.data() + hole.token.size();
        }
        RawEvent& own = shape.event;
        own.memo = &shape.memo;
        own.id = std::ranges::count(holes, own.id.data(), [](const FoundHole& hole) { return hole.token.data(); }) > 0
                     ? std::string_view()
                     : own.id;
        for (std::string_view* token : {&own.process, &own.thread, &own.id, &own.scope, &own.bindId}) {
            if (token->empty())
                continue;
            std::ptrdiff_t place = token->data() - text.data();
            for (const FoundHole& hole : holes)
                place -= hole.token.data() < token->data() ? std::ssize(hole.token) - 1 : 0;
            *token = shape.text.substr(std::size_t(place), token->size());
        }
    }
    record(m_shapes[id - 1]);
}

} // namespace traceloom::json
