#pragma once

#include "core/model/remote_call.h"
#include "core/storage/index/index_entry.h"

// What a host sends of a job that is opened: a header, batches of inputs as they become ready, and an end.
namespace traceloom {

// The first value of each message.
enum class RunPart : std::uint8_t {
    Header,
    Inputs, // SentInput up to its end
    End,
    Warnings, // that hold for this opening alone
};

struct RunHeader {
    std::uint64_t stamp = 0;
    std::string title;
    std::uint32_t inputCount = 0;
    std::vector<Diagnostic> diagnostics; // of the paths, each with its file
};

struct SentInput {
    InputFile file; // with its absolute path
    std::string name;
    IndexEntry entry;            // its files have their side files
    std::vector<char> hasSlices; // by file: whether the host can send them
};

// The captures of one rank as one.
struct SentJoin {
    std::vector<std::uint64_t> captures; // see SlicesKey
    LoadedFile file;
};

struct RunEnd {
    std::vector<SentJoin> joins;
    std::vector<Diagnostic> diagnostics; // of an index
};

// Each of those that take throws BadEncoding.
std::string encodeRunHeader(const RunHeader& header);
RunHeader takeRunHeader(Decoder& in);
std::string encodeSentInput(const SentInput& input);
SentInput decodeSentInput(std::string_view bytes);
std::string encodeRunEnd(const RunEnd& end);
RunEnd takeRunEnd(Decoder& in);

// The reply to a SlicesRequest. The zoom trees are made again more quickly than they travel.
std::string encodeSentRank(const Rank& rank);
Rank decodeSentRank(std::string_view message);

} // namespace traceloom
