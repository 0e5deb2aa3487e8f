#pragma once

#include "core/model/rank.h"

#include <map>

namespace traceloom {

using StreamId = std::uint32_t;

// Numbers the streams of a rank's devices. A slice's stream is its arg, since a track need not be one stream.
class Streams {
public:
    struct Stream {
        std::string device;
        std::string name;
    };

    explicit Streams(const Rank& rank);

    // Takes a slice on a device.
    StreamId of(SliceId slice) const { return m_ofSlice[slice]; }
    std::optional<StreamId> find(const std::string& device, const std::string& name) const;
    const Stream& operator[](StreamId id) const { return m_streams[id]; }
    std::size_t size() const { return m_streams.size(); }

private:
    std::vector<StreamId> m_ofSlice; // device tracks come first, so this ends with them
    std::vector<Stream> m_streams;
    std::map<std::pair<std::string, std::string>, StreamId> m_ids;
};

} // namespace traceloom
