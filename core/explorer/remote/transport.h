#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace traceloom {

// How the program that carried a connection has ended.
struct TransportEnd {
    bool wasStarted = true;
    std::optional<int> status; // unset if it was killed
    std::string errors;        // the last that it wrote to its standard error, or why it was not started
};

// They come on any one thread, and none after the transport is gone.
struct TransportEvents {
    std::function<void(std::string_view)> received;
    std::function<void(const TransportEnd&)> ended;
};

// The standard input and output of `traceloom --serve` on a host. Neither call waits.
class Transport {
public:
    // Ends the program, and waits for that.
    virtual ~Transport() = default;

    virtual void send(std::string bytes) = 0;
    virtual void close() = 0;
};

using Dial = std::function<std::unique_ptr<Transport>(const std::string& host, TransportEvents)>;

} // namespace traceloom
