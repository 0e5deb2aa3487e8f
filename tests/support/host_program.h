#pragma once

#include "tests/support/traces.h"

#include <functional>

namespace traceloom::test {

// Writes the trace of a host that does one thing after the other, and waits for each kernel. Times are microseconds.
class HostProgram {
public:
    struct Setup {
        std::optional<int> rank = 0;
        int process = 100;
        int device = 0;
        std::string host = "a";
        Nanos start = 0;  // after a moment in 2026
        std::string more; // members of the header, such as the groups
        int firstCorrelation = 1;
    };

    HostProgram() : HostProgram(Setup()) {}
    explicit HostProgram(Setup setup);

    HostProgram& idle(Nanos length);
    HostProgram& kernel(const std::string& name, Nanos length, const std::string& args = {}, int stream = 7);
    HostProgram& copyIn();
    HostProgram& synchronise();
    // One of the group "g" that ends at `end`.
    HostProgram& allReduce(Nanos end, std::optional<int> sequence = {});
    HostProgram& range(const std::string& name, const std::function<void()>& body,
                       const std::string& category = "user_annotation", const std::string& args = {});
    // An embedding, layers of three kernels, and a head.
    HostProgram& pass(int layers = 8, Nanos each = 100);
    HostProgram& optimise(const std::string& name = "SGD");

    Nanos now() const { return m_now / 1000; }
    Trace& trace() { return m_trace; }
    std::string json() const { return m_trace.json(); }

private:
    void work(const char* category, const std::string& name, Nanos length, const std::string& args, int stream);

    Setup m_setup;
    Trace m_trace;
    Nanos m_now;
    int m_correlation = m_setup.firstCorrelation;
};

// The rows of one table as CSV, with only these columns.
std::string columnsOf(const Job& job, const char* table, const std::vector<std::string>& columns);
bool hasCode(const Job& job, std::string_view code);

} // namespace traceloom::test
