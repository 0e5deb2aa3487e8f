#include "app/cli/terminal.h"

#include "app/cli/arguments.h"
#include "core/base/format.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/model/rank_source.h"

#include <cstdio>
#include <future>

namespace traceloom {

void printResult(std::string_view text)
{
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw Failure("Standard output could not be written: " +
                      QString::fromStdString(std::generic_category().message(errno)) + ".");
}

void printProblem(std::string_view kind, std::string_view message)
{
    std::fputs(("traceloom: " + std::string(kind) + ": " + printable(message) + "\n").c_str(), stderr);
}

void printDiagnostics(const std::vector<Diagnostic>& diagnostics)
{
    constexpr std::int64_t mostNotes = 5;
    std::int64_t notes = 0;
    for (const Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.severity != Severity::Info)
            printProblem(diagnostic.severity == Severity::Error ? "error" : "warning", diagnostic.message);
        else if (++notes <= mostNotes)
            printProblem("note", diagnostic.message);
    }
    if (notes > mostNotes)
        printProblem("note", "“traceloom report diagnostics” lists " + counted(notes - mostNotes, "more note") + ".");
}

namespace {

// An empty line is not shown.
void withProgress(const std::function<void()>& work, const std::function<std::string()>& line)
{
    if (!isTerminal(stderr)) {
        work();
        return;
    }
    std::future<void> done = std::async(std::launch::async, work);
    bool hasShownProgress = false;
    while (done.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
        if (const std::string text = line(); !text.empty()) {
            std::fprintf(stderr, "\r%s\033[K", text.c_str());
            hasShownProgress = true;
        }
    }
    if (hasShownProgress)
        std::fputs("\r\033[K", stderr);
    done.get();
}

} // namespace

Outcome applyWithProgress(Explorer& explorer)
{
    Outcome outcome;
    withProgress([&] { outcome = explorer.applyNext(); },
                 [&]() -> std::string {
                     const Progress progress = explorer.progress();
                     if (!progress.isLoading)
                         return progress.ranksToRead.empty() ? "" : "Reading " + ranksText(progress.ranksToRead);
                     return "Loading: " + formatBytes(double(progress.load.bytesRead)) + " of " +
                            formatBytes(double(progress.load.bytesInAll));
                 });
    if (outcome.run)
        printDiagnostics(outcome.run->diagnostics);
    return outcome;
}

void withReadingProgress(const Execution& execution, const std::function<void()>& work)
{
    withProgress(work, [&] { return execution.coverage->progressText(); });
}

} // namespace traceloom
