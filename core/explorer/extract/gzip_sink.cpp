#include "core/explorer/extract/gzip_sink.h"

#include <isa-l/igzip_lib.h>

#include <stdexcept>
#include <vector>

namespace traceloom {

void writeGzipped(const ByteSink& sink, const std::function<void(const ByteSink&)>& write)
{
    const auto stream = std::make_unique<isal_zstream>();
    std::vector<std::uint8_t> tables(ISAL_DEF_LVL2_DEFAULT);
    std::vector<std::uint8_t> packed(256 * 1024);
    isal_deflate_init(stream.get());
    stream->gzip_flag = IGZIP_GZIP;
    stream->level = 2;
    stream->level_buf = tables.data();
    stream->level_buf_size = std::uint32_t(tables.size());
    const auto compress = [&](std::string_view bytes) {
        stream->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
        stream->avail_in = std::uint32_t(bytes.size());
        do {
            stream->next_out = packed.data();
            stream->avail_out = std::uint32_t(packed.size());
            if (isal_deflate(stream.get()) != COMP_OK)
                throw std::runtime_error("The extract could not be compressed.");
            sink({reinterpret_cast<const char*>(packed.data()), packed.size() - stream->avail_out});
        } while (stream->avail_in > 0 || (stream->end_of_stream != 0 && stream->internal_state.state != ZSTATE_END));
    };
    write(compress);
    stream->end_of_stream = 1;
    compress("");
}

} // namespace traceloom
