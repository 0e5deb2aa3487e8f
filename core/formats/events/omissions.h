#pragma once

#include "core/model/diagnostic.h"

#include <map>
#include <string>
#include <vector>

namespace traceloom {

// Counts what an importer leaves out, so that each cause becomes one diagnostic.
class Omissions {
public:
    // `why` goes on from "Left out 3 events", in words that suit one as well.
    void add(Severity severity, const char* code, const char* noun, std::string_view why, std::int64_t count = 1)
    {
        entryFor(severity, code, noun, why).count += count;
    }
    // The same for an event in a text. findPlace() is asked for the first of each cause, and gives its byte.
    template <class FindPlace>
    void addAt(Severity severity, const char* code, const char* noun, std::string_view why, FindPlace findPlace)
    {
        if (Diagnostic& entry = entryFor(severity, code, noun, why); entry.count++ == 0)
            entry.first = findPlace();
    }
    // For what totals should have had.
    void drop(const char* code, std::string_view why) { add(Severity::Warning, code, "event", why); }
    // For what is sound, but of a kind that is not read.
    void passOver(const char* noun, std::string_view why, std::int64_t count = 1)
    {
        add(Severity::Info, "unread-data", noun, why, count);
    }

    void report(std::vector<Diagnostic>& diagnostics) const;

private:
    Diagnostic& entryFor(Severity severity, const char* code, const char* noun, std::string_view why);

    // The message holds the noun.
    std::map<std::string, Diagnostic, std::less<>> m_byCause;
};

} // namespace traceloom
