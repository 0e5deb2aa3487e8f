#include "core/formats/sources/input_window.h"

#include "core/base/parallel.h"

#include <cstring>

namespace traceloom {

InputWindow::InputWindow(ByteSource& source, std::stop_token stop) : m_source(source), m_stop(std::move(stop)) {}

void InputWindow::fill(std::size_t bytes)
{
    throwIfStopped(m_stop);
    const std::size_t held = m_end - m_begin;
    if (held >= bytes || m_hasEnded)
        return;
    if (m_begin != margin)
        std::memmove(m_buffer.data() + margin, data(), held);
    m_begin = margin;
    m_end = margin + held;
    if (m_buffer.size() < bytes + 2 * margin)
        m_buffer.resize(bytes + 2 * margin);
    m_end += readSource({m_buffer.data() + m_end, bytes - held});
}

std::size_t InputWindow::readSource(std::span<char> into)
{
    std::size_t size = 0;
    try {
        while (size < into.size() && !m_hasEnded) {
            const std::size_t count = m_source.read(into.subspan(size));
            size += count;
            m_hasEnded = count == 0;
        }
    } catch (const ReadError& error) {
        m_fault = error.what();
        m_hasEnded = true;
    }
    return size;
}

std::size_t InputWindow::take(std::span<char> into)
{
    throwIfStopped(m_stop);
    const std::size_t held = view().copy(into.data(), into.size());
    consume(held);
    const std::size_t fresh = readSource(into.subspan(held));
    m_offset += fresh;
    return held + fresh;
}

void InputWindow::putBack(std::string_view bytes)
{
    if (m_begin == m_end)
        m_begin = m_end = m_buffer.size() - margin;
    if (m_begin < margin + bytes.size()) {
        m_buffer.insert(m_buffer.begin(), bytes.size(), ' ');
        m_begin += bytes.size();
        m_end += bytes.size();
    }
    m_begin -= bytes.size();
    m_offset -= bytes.size();
    bytes.copy(data(), bytes.size());
}

void InputWindow::fillWhole()
{
    // Room that is never written to costs no memory, and one byte more shows that the source has ended.
    constexpr std::size_t stride = 4 << 20;
    const std::size_t expected = std::size_t(sourceSize()) + 1;
    m_buffer.reserve(expected + 2 * margin);
    while (!m_hasEnded) {
        const std::size_t held = view().size();
        fill(held < expected ? std::min(held + stride, expected) : held + std::min(held + 1, stride));
    }
}

void InputWindow::release()
{
    m_offset += view().size();
    m_buffer = PlainColumn<char>(2 * margin);
    m_begin = m_end = margin;
}

void InputWindow::consume(std::size_t bytes)
{
    m_begin += bytes;
    m_offset += bytes;
}

} // namespace traceloom
