#pragma once

#include "core/formats/json/json_repair.h"
#include "core/model/diagnostic.h"

#include <vector>

namespace traceloom::json {

// Turns all repairs of one kind into one diagnostic.
class RepairLog {
public:
    // `text` is what was repaired and begins at `offset` in the file; `time` is that of the event, if it has one.
    void add(const Repair& repair, std::string_view text, std::uint64_t offset, std::optional<TimeRange> time);
    void report(std::vector<Diagnostic>& diagnostics) const;

private:
    std::array<Tally, faultKinds> m_tallies;
};

// The text around a place, for the user to recognise it by.
std::string excerptAround(std::string_view text, std::size_t at);

} // namespace traceloom::json
