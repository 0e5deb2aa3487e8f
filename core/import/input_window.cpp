#include "core/import/input_window.h"

#include "core/support/parallel.h"

#include <cstring>

namespace traceloom {

InputWindow::InputWindow(ByteSource& source, std::stop_token stop) : m_source(source), m_stop(std::move(stop)) {}

void InputWindow::fill(std::size_t bytes)
{
    throwIfStopped(m_stop);
    const std::size_t held = m_end - m_begin;
    if (held >= bytes || m_hasEnded)
        return;
    std::memmove(m_buffer.data() + margin, data(), held);
    m_begin = margin;
    m_end = margin + held;
    if (m_buffer.size() < bytes + 2 * margin)
        m_buffer.resize(bytes + 2 * margin);
    try {
        while (m_end < margin + bytes && !m_hasEnded) {
            const std::size_t count = m_source.read({m_buffer.data() + m_end, margin + bytes - m_end});
            m_end += count;
            m_hasEnded = count == 0;
        }
    } catch (const ReadError& error) {
        m_fault = error.what();
        m_hasEnded = true;
    }
}

void InputWindow::fillWhole()
{
    while (!m_hasEnded)
        fill(std::max<std::size_t>(2 * view().size(), 1 << 16));
}

void InputWindow::consume(std::size_t bytes)
{
    m_begin += bytes;
    m_offset += bytes;
}

} // namespace traceloom
