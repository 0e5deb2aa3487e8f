#pragma once

#include <optional>
#include <string>
#include <vector>

namespace traceloom {

// One way in which a replay differs from the recording.
struct ReplayChange {
    // They are applied in this order.
    enum class Kind : std::uint8_t {
        RankAsPeers,
        StageAsPeers,
        Balanced,
        Rank,
        Kernels,
        Communication,
        HostSlices,
        Hosts,
    };

    Kind kind = Kind::Balanced;
    int number = 0;   // of the rank or the stage
    std::string text; // in the names of the kernels or the host slices
    double factor = 1;
    bool isWholeName = false; // a finding's, where its name is also a part of others; no text can say this

    bool hasFactor() const { return kind >= Kind::Rank; }
    bool operator==(const ReplayChange&) const = default;
};

using ReplayChanges = std::vector<ReplayChange>;

// Such as "rank:5=peers;kernel:gemm*0.5". "none" gives no change.
std::optional<ReplayChanges> parseChanges(std::string_view text);
std::string changesText(const ReplayChanges& changes);
// As a clause for people: "rank 5 ran like its peers".
std::string changesInWords(const ReplayChanges& changes);

} // namespace traceloom
