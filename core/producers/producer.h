#pragma once

#include "core/formats/importer.h"
#include "core/model/recording.h"

namespace traceloom {

// Says what the slices that match it are.
struct NameRule {
    WorkRule condition; // and the class that it gives; None leaves that to the kernel's name
    Roles on;
    std::optional<Role> role; // in `Producer::roles`, none leaves the slices out
    std::uint64_t traits = 0;
    std::bitset<256> firstBytes; // of the names that can match; most rules are turned down by that alone

    bool holdsFor(const SliceType& type, const WorkTraits& names) const
    {
        return on[std::size_t(type.role)] && firstBytes[names.name.empty() ? 0 : std::uint8_t(names.name.front())] &&
               matches(condition, names);
    }
};

// One thing to try against a kind of finding.
struct Remedy {
    std::vector<std::string> topics;
    std::vector<std::string> nameParts; // if there are any, the finding's name has one of them
    std::uint64_t with = 0;             // traits that some slices of the rank have
    std::uint64_t without = 0;          // and that none has, since they show it to be done already
    std::string sentence;
};

// Where one slice is a microbatch's whole pass.
struct PassNames {
    std::string forwardPrefix;
    std::string backwardPrefix;
    std::string microbatchArg;
};

// How the name of a server's marker tells its batch. In the patterns, * stands for any text and # for the number.
struct BatchForm {
    WorkRule condition;
    std::optional<Phase> phase; // where the form itself says it
    std::string requests;
    std::string tokens;
    std::string prefillRequests;
    std::string prefillTokens;
    std::string decodeRequests;
    std::string decodeTokens;
    bool decodesOneToken = false; // for each request, where no number is given
    bool isUncertain = false;     // a prefill may pass for a decode
};

// What is known of a profiler, or of a library whose calls show in traces. Each has a folder here, with its data in
// producer.json and any code in producer.cpp; docs/development.md describes both.
struct Producer {
    std::string name;
    ReadingHints hints;
    WorkRules signs;     // each matches some slice or track of its files
    WorkRules weakSigns; // one is enough, but only in JSON that has no begins and ends
    bool yields = false; // to any other whose signs show too

    std::map<std::string, std::string, std::less<>> otherSpellings; // of categories
    std::vector<NameRule> roles;                                    // the first that holds, before any class is given
    std::vector<NameRule> classes;                                  // the first that holds, after the user's rules
    std::vector<NameRule> traits;                                   // all that hold, in the traces of every producer

    WorkRules devices;        // the tracks of GPUs, where no role shows them
    WorkRules sideRecordings; // the names of files that lie beside a run's and are no part of it

    // The numbers after these, in the names of a track's process and thread, tell its rank and the ranks' order.
    std::vector<std::string> rankLabels;
    std::string stepArg;
    std::string stepPrefix;    // before the number, in the name of a step's slice, in the traces of every producer
    std::string collectiveArg; // on a kernel, names the collective that it carries out
    PassNames passNames;
    std::vector<BatchForm> batches; // the first that holds, in the traces of every producer
    Idling idling = Idling::IsOwn;
    bool hasSampledSteps = false;
    bool recordsLaunches = false;
    bool hasCudaRecords = false;    // CUPTI's or their like: each launch has its work, and an arg names the stream
    std::vector<Remedy> remedies;   // the first that holds
    bool advisesAll = false;        // its remedies hold under any profiler, after that one's own
    std::span<const Advice> advice; // how to record what an answer lacks

    // For what data cannot say. Each may be null.
    void (*prepareFile)(RankBuilder& draft, ImportOutput& file) = nullptr; // after the roles
    void (*prepareRank)(RankBuilder& draft) = nullptr;                     // once the file is divided into ranks
    void (*titleTracks)(std::span<Track> tracks, std::span<const Roles> roles) = nullptr;
    void (*fillMeaning)(Rank& rank) = nullptr;
};

const std::vector<Producer>& producers();

// One that knows nothing if there is none of that name.
const Producer& producerNamed(std::string_view name);

// By the name that the format gave, else by the header, else by the signs.
const Producer& producerOf(const Rank& draft, const ImportOutput& file);

// What rules can test of a slice on that track.
WorkTraits traitsOn(const Track& track, const SliceType& type, const StringPool& strings);

} // namespace traceloom
