#pragma once

#include "core/explorer/explorer.h"

namespace traceloom {

// Keeps all but errors off standard error.
void setQuiet(bool isQuiet);
// Of the warnings and errors so far, printed or not.
std::int64_t warningCount();
// In characters, as COLUMNS or else the terminal says. Unset without a terminal, where a script may be reading.
std::optional<std::size_t> outputWidth();

// To standard output. Throws Failure if that cannot be written.
void printResult(std::string_view text);
// One line to standard error, with control characters spelt out.
void printProblem(std::string_view kind, std::string_view message);
void printDiagnostics(const std::vector<Diagnostic>& diagnostics);

// Applies the next change, with a line of progress if standard error is a terminal, and prints the diagnostics of
// what it loaded.
Outcome applyWithProgress(Explorer& explorer);

// Shows that line for work that may read ranks again.
void withReadingProgress(const Execution& execution, const std::function<void()>& work);

} // namespace traceloom
