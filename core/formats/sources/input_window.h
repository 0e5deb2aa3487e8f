#pragma once

#include "core/base/columns.h"
#include "core/formats/sources/byte_source.h"

#include <stop_token>
#include <string>
#include <vector>

namespace traceloom {

// A sliding view of a source. `margin` writable bytes lie on either side of the view, for parsers
// that wrap it in brackets or read ahead.
class InputWindow {
public:
    static constexpr std::size_t margin = 128;

    InputWindow(ByteSource& source, std::stop_token stop);

    // Reads until the view holds `bytes` or the source ends. Moves the view. Throws Cancelled.
    void fill(std::size_t bytes);
    // Reads all that is left, for a format that cannot be streamed.
    void fillWhole();
    // Consumes the view, and frees its memory.
    void release();
    void consume(std::size_t bytes);
    // Consumes bytes by moving them out, straight from the source where the view has too few. Throws Cancelled.
    std::size_t take(std::span<char> into);
    // Undoes the consuming of these bytes.
    void putBack(std::string_view bytes);

    std::string_view view() const { return {m_buffer.data() + m_begin, m_end - m_begin}; }
    char* data() { return m_buffer.data() + m_begin; }
    std::uint64_t offset() const { return m_offset; } // of the view in the source
    bool holdsTheRest() const { return m_hasEnded; }
    std::uint64_t sourceSize() const { return m_source.size(); }
    // Why the source ended early, or empty. The bytes before the fault are still delivered.
    const std::string& fault() const { return m_fault; }

private:
    std::size_t readSource(std::span<char> into);

    ByteSource& m_source;
    std::stop_token m_stop;
    PlainColumn<char> m_buffer = PlainColumn<char>(2 * margin);
    std::size_t m_begin = margin;
    std::size_t m_end = margin;
    std::uint64_t m_offset = 0;
    bool m_hasEnded = false;
    std::string m_fault;
};

} // namespace traceloom
