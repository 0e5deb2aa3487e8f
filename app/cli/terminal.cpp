#include "app/cli/terminal.h"

#include "app/cli/arguments.h"
#include "core/base/format.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/model/rank_source.h"

#include <cstdio>
#include <future>

namespace traceloom {
namespace {

bool staysQuiet = false;
std::int64_t warningsSoFar = 0;

} // namespace

void setQuiet(bool isQuiet)
{
    staysQuiet = isQuiet;
}

std::int64_t warningCount()
{
    return warningsSoFar;
}

std::optional<std::size_t> outputWidth()
{
    constexpr std::size_t narrowest = 36;
    const int columns = qEnvironmentVariableIntValue("COLUMNS");
    const std::optional<std::size_t> width = columns > 0 && isTerminal(stdout) ? std::size_t(columns) : terminalWidth();
    return width ? std::optional(std::max(*width, narrowest)) : std::nullopt;
}

void printResult(std::string_view text)
{
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw Failure("Standard output could not be written: " +
                      QString::fromStdString(std::generic_category().message(errno)) + ".");
}

void printProblem(std::string_view kind, std::string_view message)
{
    warningsSoFar += kind != "note" ? 1 : 0;
    if (staysQuiet && kind != "error")
        return;
    std::fputs(("traceloom: " + std::string(kind) + ": " + printable(message) + "\n").c_str(), stderr);
}

void printDiagnostics(const std::vector<Diagnostic>& diagnostics)
{
    constexpr std::int64_t mostNotes = 5;
    std::int64_t notes = 0;
    for (const Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.code == "remote-offline") { // which no script should miss
            const bool wasQuiet = std::exchange(staysQuiet, false);
            printProblem("warning", diagnostic.message);
            staysQuiet = wasQuiet;
        } else if (diagnostic.severity != Severity::Info) {
            printProblem(diagnostic.severity == Severity::Error ? "error" : "warning", diagnostic.message);
        } else if (++notes <= mostNotes) {
            printProblem("note", diagnostic.message);
        }
    }
    if (notes > mostNotes)
        printProblem("note", "“traceloom report diagnostics” lists " + counted(notes - mostNotes, "more note") + ".");
}

namespace {

// An empty line is not shown.
void withProgress(const std::function<void()>& work, const std::function<std::string()>& line)
{
    if (staysQuiet || !isTerminal(stderr)) {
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
                     if (progress.load.stage == LoadStage::Launching)
                         return "Waiting for the launcher";
                     if (progress.load.bytesInAll == 0) // ssh may be asking for a password
                         return "";
                     return "Loading: " + formatBytes(double(progress.load.bytesRead)) + " of " +
                            formatBytes(double(progress.load.bytesInAll));
                 });
    std::vector<Diagnostic> diagnostics = outcome.run ? outcome.run->diagnostics : std::vector<Diagnostic>();
    for (Diagnostic& own : diagnostics) {
        if (outcome.change == Change::Comparison && !own.message.starts_with(own.file + ": "))
            own.message.insert(0, "In the run to compare with: ");
    }
    printDiagnostics(diagnostics);
    return outcome;
}

void withReadingProgress(const Execution& execution, const std::function<void()>& work)
{
    withProgress(work, [&] { return execution.coverage->progressText(); });
}

} // namespace traceloom
