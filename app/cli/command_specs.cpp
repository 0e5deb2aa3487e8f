#include "app/cli/command_specs.h"

#include "core/analysis/compare/checks.h"
#include "core/analysis/findings/finding.h"
#include "core/analysis/memory/memory_scope.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/storage/views/saved_view.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

using Options = std::vector<OptionSpec>;

Options operator+(Options first, const Options& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

OptionSpec settingOption(const QString& explanation)
{
    QStringList keys;
    for (const Parameter* parameter : allParameters())
        keys << toQt(parameter->key) + '=';
    return {"set", "KEY=VALUE", explanation, keys};
}

Options remoteOptions()
{
    return {
        {"ssh", "COMMAND", "for a HOST:PATH, use this in place of ssh"},
        {"remote-program", "PATH", "where Traceloom is on that host, if it is not on the PATH"},
        {"remote-launcher", "COMMAND", "read the traces on that host through this launcher, such as \"srun -n 16\""},
        {"remote-threads", "N", "threads on that host; by default at most 4"},
        {"remote-memory", "SIZE", "memory on that host; by default at most 2 GB"}};
}

OptionSpec allowHostOption()
{
    return {"allow-host", "HOST", "let a saved view connect to this host without asking"};
}

Options limitOptions(bool withThreads = true)
{
    const Options threads{{"threads", "N", "use at most N threads; by default one for each core"}};
    return (withThreads ? threads : Options()) +
           Options{
               {"memory", "SIZE", "stay within this memory, such as 4G; by default half of the machine's"},
               {"rules", "FILE", "your own rules for classifying kernels: which are communication, and their families"},
               {"quiet", {}, "print no notes, warnings or progress; errors are still printed", {}, 'q'}} +
           remoteOptions();
}

Options jobOptions()
{
    return Options{
               {"ranks", "0,4-7", "only these ranks"},
               {"steps", "3-5", "only these steps, with the GPU work that they launched"},
               {"phase", "PHASE", "only an inference server's prefill, decode or mixed steps", toQtList(phaseWords)},
               {"range", "10ms:25ms", "only this time range, from the job's start; in ns, us, ms or s"},
               settingOption("change a setting of the analyses; may be repeated"),
               {"against", "PATH", "compare with this run (the test); the first PATH is the control"},
               {"align-step", "N[:M]", "align step N of the control with step M of the test"}} +
           limitOptions() + Options{allowHostOption()};
}

OptionSpec formatOption()
{
    return {"format", "FORMAT", "table (the default), json or csv", {"table", "json", "csv"}};
}

CommandSpec windowSpec()
{
    return {{},
            {"[PATH...]"},
            "open the window",
            "A PATH on another machine is [USER@]HOST:PATH. Only the window needs a display. “traceloom COMMAND "
            "--help” lists a command's options.",
            {"traces/", "me@cluster:runs/42/traces", "report findings traces/",
             "sql \"SELECT name, dur FROM work LIMIT 5\" traces/",
             "export timeline traces/ --range 10ms:25ms -o timeline.svg"},
            Options{{"sample", {}, "open the window on a simulated job"}} + limitOptions(false) +
                Options{allowHostOption()}};
}

CommandSpec reportSpec()
{
    return {"report",
            {"NAME[,NAME...] PATH..."},
            "print tables",
            {},
            {"report overview traces/", "report kernel_stats traces/ --steps 3-5 --format csv",
             "report temporal_breakdown,diagnostics traces/ --format json"},
            Options{formatOption(), {"list", {}, "list the tables"}} + jobOptions()};
}

CommandSpec sqlSpec()
{
    return {"sql",
            {"\"SELECT …\" PATH...", "-f FILE PATH..."},
            "run an SQL query",
            "Runs one read-only query in SQLite's dialect. Times are nanoseconds from the job's start. Every table of "
            "“traceloom report” can be read too, in its own units.",
            {"sql \"SELECT name, SUM(dur) FROM work GROUP BY name\" traces/",
             "sql -f gaps.sql traces/ --steps 12 --format csv"},
            Options{{"file", "FILE", "read the query from a file", {}, 'f'},
                    formatOption(),
                    {"list", {}, "list all tables, with their columns"}} +
                jobOptions()};
}

CommandSpec exportSpec()
{
    QStringList groupings;
    for (const GroupingTerms& terms : groupingTerms)
        groupings << toQt(terms.word);
    return {
        "export",
        {"VIEW PATH... -o FILE.svg|FILE.png|FILE.pdf", "report PATH... -o FILE.html",
         "trace PATH... -o FILE.json.gz|FOLDER/|FILE.sqlite"},
        "write a picture, a page or an extract",
        "“export trace” writes the scope as one Chrome JSON file for Perfetto, as a PyTorch trace for each rank, or "
        "as a database with the tables of “traceloom sql”.",
        {"export overlap traces/ -o overlap.svg", "export timeline traces/ --ranks 5 --steps 12 -o step.png",
         "export trace traces/ --ranks 4-5 --steps 12 -o step.json.gz"},
        Options{
            {"output", "FILE", "the ending gives the format", {}, 'o'},
            {"size", "WxH", "in pixels, which the picture fills; by default 1400 wide, and as high as the view needs"},
            {"scale", "FACTOR", "enlarges text and lines; by default it suits the size"},
            {"theme", "THEME", "light (the default) or dark", {"light", "dark"}},
            {"title", "TEXT", "replaces the title; an empty one leaves out a picture's caption"},
            {"sources", "FOLDER", "report: quote the first finding's code from this folder; repeatable"},
            {"highlight", "TEXT", "make the slices with TEXT in their name stand out"},
            {"mark", "TABLE", "make the slices of a table stand out, as with critical_path"},
            {"expand", {}, "timeline: show all streams, counters and threads of every rank"},
            {"dense", {}, "timeline: one thin row for each rank"},
            {"order",
             "WHAT",
             "timeline: number (the default), host, stage, replica, step, blame or \"group KIND\"",
             {"number", "host", "stage", "replica", "step", "blame"}},
            {"colour-by", "WHAT", "timeline: class (the default), family or name", toQtList(coloringNames)},
            {"modules", {}, "timeline: show annotations and modules above the streams, over their work"},
            {"group-by", "A[,B]", "kernels, kernel_groups, operator_diff: one or two of " + groupings.join(", "),
             groupings},
            {"metric", "TIME", "flame: gpu (the default where there is GPU work) or cpu", toQtList(flameMetricNames)},
            {"list", {}, "name the views"}} +
            jobOptions()};
}

CommandSpec checkSpec()
{
    const QStringList kinds = QStringList(toQt(anyCulprit)) + toQtList(findingKinds) + toQtList(memoryFindingKinds);
    CommandSpec spec{
        "check",
        {"PATH..."},
        "fail on a slowdown or a finding, for CI",
        "Prints a line for each condition. The exit status is 3 if one fails, or else 1 if one cannot be evaluated.",
        {"check traces/ --baseline last-week.index --max-slowdown 3%", "check traces/ --fail-on culprit,data_loader"},
        Options{{"baseline", "PATH", "fail if the median step is slower than in this run"},
                {"max-slowdown", "PERCENT", "the slowdown that --baseline allows; the default is 5%"},
                {"fail-on", "KIND,...", "fail on a finding of one of these kinds: " + kinds.join(", "), kinds},
                {"strict", {}, "fail on any warning"}} +
            jobOptions()};
    std::ranges::find(spec.options, "against", &OptionSpec::name)->explanation = "the same as --baseline";
    std::ranges::find(spec.options, "align-step", &OptionSpec::name)->explanation =
        "count step M of the baseline as step N";
    return spec;
}

CommandSpec stacksSpec()
{
    return {"stacks",
            {"PATH..."},
            "print folded stacks",
            "Prints one line for each call path: its frames from the root, and its self time in whole microseconds. "
            "flamegraph.pl and speedscope read that.",
            {"stacks traces/ --metric self_gpu --ranks 0 > gpu.folded"},
            Options{{"metric",
                     "TIME",
                     "self_cpu (the default) or self_gpu; PyTorch's self_cpu_time_total and self_cuda_time_total mean "
                     "the same",
                     {"self_cpu", "self_gpu"}},
                    {"output", "FILE", "write to a file", {}, 'o'}} +
                jobOptions()};
}

CommandSpec indexSpec()
{
    return {"index",
            {"PATH... [-o DIR] [--slices]"},
            "write small summaries of a large job",
            "Writes a summary of each trace. The folder opens by itself, in the window and in reports, with or without "
            "the traces. A second run does only what is missing or has changed. Under srun or mpirun each task indexes "
            "its share of the files.",
            {"index traces/ -o job.index", "report findings job.index"},
            Options{{"output",
                     "DIR",
                     "where to write the index; by default the window's cache, so that PATH then opens at once",
                     {},
                     'o'},
                    {"slices", "", "also store every slice, so that all tables and queries work without the traces"},
                    {"shard", "I/N", "run as task I of N, counted from 0, whatever the launcher says"},
                    settingOption("ranks_by, step_marker or stack_order, as for “traceloom report”")} +
                limitOptions()};
}

} // namespace

const std::vector<CommandSpec>& commandSpecs()
{
    static const std::vector<CommandSpec> specs{windowSpec(), reportSpec(), sqlSpec(),  exportSpec(),
                                                checkSpec(),  stacksSpec(), indexSpec()};
    return specs;
}

const CommandSpec& commandNamed(const QString& word)
{
    const auto found = std::ranges::find(commandSpecs(), word, &CommandSpec::name);
    return found != commandSpecs().end() ? *found : commandSpecs().front();
}

QStringList commandNames()
{
    QStringList names;
    for (const CommandSpec& command : commandSpecs())
        names << command.name;
    return names.mid(1);
}

QString suggestionFor(const QString& typed, const QStringList& known)
{
    std::vector<std::string> words(std::size_t(known.size()));
    std::ranges::transform(known, words.begin(), &QString::toStdString);
    return toQt(didYouMean(typed.toStdString(), words));
}

} // namespace traceloom
