#pragma once

#include "core/model/remote_call.h"
#include "core/storage/index/index_entry.h"

// What a host can be asked. Each request says all that it depends on, so any may follow a new connection.
namespace traceloom {

// A job as its host is to read it.
struct RunAddress {
    std::vector<std::string> paths;
    ReadingSettings reading;
    bool isOneRun = false;
};

// The same, and a hash of what its files were when it was opened.
struct StampedRun {
    RunAddress address;
    std::uint64_t stamp = 0;
};

// The reply is the messages of run_messages.h.
struct OpenRequest {
    StampedRun known; // with that stamp, nothing but the header is sent
    std::string launcher;
    bool isLean = false; // so the summaries come without their stored results and pictures
};

struct SlicesRequest {
    RunAddress run;
    std::uint64_t identity = 0; // see SlicesKey
};

// The reply is the ranks that were left out, and then the task's result.
struct TaskRequest {
    StampedRun run;
    std::optional<StampedRun> compared;
    RemoteCall call;
};

struct FolderRequest {
    std::string path;
};

// The reply is the absolute path of the view's folder, and the view's text.
struct ViewRequest {
    std::string path;
};

using RemoteQuestion = std::variant<OpenRequest, SlicesRequest, TaskRequest, FolderRequest, ViewRequest>;

// 0 leaves it to the host.
struct RemoteLimits {
    unsigned threads = 0;
    std::uint64_t memory = 0;
};

std::string encodeQuestion(const RemoteQuestion& question);
// Throws BadEncoding.
RemoteQuestion decodeQuestion(Decoder& in);

auto fieldsOf(MaybeConst<RemoteLimits> auto& it)
{
    return std::tie(it.threads, it.memory);
}

auto fieldsOf(MaybeConst<RunAddress> auto& it)
{
    auto& reading = it.reading;
    return std::tie(it.paths, reading.rules, reading.hasRankPerProcess, reading.isLeafFirst, reading.keepsFilesWhole,
                    reading.stepMarker, it.isOneRun);
}

constexpr std::size_t mostFolderEntries = 5000;

struct RemoteFolder {
    struct Entry {
        std::string name;
        std::optional<std::uint64_t> bytes; // unset for a folder
    };

    std::string path; // absolute
    std::vector<Entry> entries;
    std::uint64_t unlisted = 0;
};

auto fieldsOf(MaybeConst<RemoteFolder::Entry> auto& it)
{
    return std::tie(it.name, it.bytes);
}

auto fieldsOf(MaybeConst<RemoteFolder> auto& it)
{
    return std::tie(it.path, it.entries, it.unlisted);
}

enum class LoadStage : std::uint8_t { Finding, Connecting, Launching };

// Of bytes for an opening, and of ranks for a task.
struct RemoteProgress {
    std::uint64_t done = 0;
    std::uint64_t total = 0;
    LoadStage stage = LoadStage::Finding;
};

auto fieldsOf(MaybeConst<RemoteProgress> auto& it)
{
    return std::tie(it.done, it.total, it.stage);
}

} // namespace traceloom
