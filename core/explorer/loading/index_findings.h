#pragma once

#include "core/model/diagnostic.h"

#include <map>
#include <mutex>
#include <vector>

namespace traceloom {

// What was amiss with the entries of a job's index, gathered from any thread.
class IndexFindings {
public:
    enum class Kind : std::uint8_t { Missing, Damaged, Changed, OtherSettings, OtherCode, SideFileAbsent, NotJoined };
    enum class Remedy : std::uint8_t { None, ReadTrace, Rewritten };

    void add(Kind kind, Remedy remedy, const std::string& input, const std::string& cause = {});
    // One for each kind, whatever the order of the calls.
    std::vector<Diagnostic> diagnostics() const;

private:
    mutable std::mutex m_mutex;
    std::map<std::pair<Kind, Remedy>, std::vector<std::pair<std::string, std::string>>> m_inputs; // with their causes
};

} // namespace traceloom
