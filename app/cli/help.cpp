#include "app/cli/help.h"

#include "core/analysis/registry.h"

#include <sstream>

namespace traceloom {
namespace {

constexpr const char* generalHelp = R"(Traceloom explores multi-rank profiler traces.

Usage:
  traceloom [PATH...] [--rules FILE] [--memory 4G]
                                                  open the window
  traceloom --sample                              open it on a simulated job
  traceloom report NAME[,NAME...] PATH...         print tables
  traceloom export VIEW PATH... -o FILE.svg|.png  draw a view
  traceloom export report PATH... -o FILE.html    write a page with everything
  traceloom stacks PATH...                        print folded stacks
  traceloom index PATH... [-o DIR]                write small summaries of a large job
  traceloom --help | --version

Only the window needs a display. “traceloom COMMAND --help” lists a command's options.

Examples:
  traceloom traces/
  traceloom report temporal_breakdown,comm_comp_overlap traces/
  traceloom report kernel_stats traces/ --ranks 0,4-7 --steps 3-5 --format csv
  traceloom export timeline traces/ --range 10ms:25ms -o timeline.svg
)";

constexpr const char* reportHelp = R"(Usage: traceloom report NAME[,NAME...] PATH... [OPTION...]

Examples:
  traceloom report overview traces/
  traceloom report kernel_stats traces/ --steps 3-5 --format csv > kernels.csv
  traceloom report temporal_breakdown,diagnostics traces/ --format json

Options:
  --format FORMAT     table (the default), json or csv
  --list              name the tables
)";

constexpr const char* exportHelp = R"(Usage: traceloom export VIEW PATH... -o FILE.svg|FILE.png [OPTION...]
       traceloom export report PATH... -o FILE.html [OPTION...]

Examples:
  traceloom export overlap traces/ -o overlap.svg
  traceloom export timeline traces/ --ranks 5 --steps 12 --size 2400x1200 -o step.png
  traceloom export flame saved.traceloom --theme dark -o flame.svg

Options:
  -o, --output FILE   the ending gives the format
  --size WxH          in pixels; by default 1400 wide, and as high as the view needs
  --scale FACTOR      enlarges text and lines; by default it suits the size
  --theme THEME       light (the default) or dark
  --highlight TEXT    make the slices with TEXT in their name stand out
  --expand            timeline: show every rank's streams and threads
  --dense             timeline: one thin row for each rank
  --order WHAT        timeline: number (the default), host, stage, replica, step, blame or "group KIND"
  --mark TABLE        make the slices of a table stand out, as with critical_path
  --group-by WHAT     kernels: name (the default), operator, shape, annotation or module
  --metric TIME       flame: gpu (the default where there is GPU work) or cpu
  --list              name the views
)";

constexpr const char* stacksHelp = R"(Usage: traceloom stacks PATH... [OPTION...]

Prints one line for each call path: its frames from the root, and its own time in whole
microseconds. flamegraph.pl and speedscope read that.

Example:
  traceloom stacks traces/ --metric self_gpu --ranks 0 > gpu.folded

Options:
  --metric TIME       self_cpu (the default) or self_gpu; PyTorch's self_cpu_time_total and
                      self_cuda_time_total mean the same
  -o, --output FILE   write to a file
)";

constexpr const char* indexHelp = R"(Usage: traceloom index PATH... [-o DIR] [OPTION...]

Writes a summary of each trace. The folder opens by itself, in the window and in reports,
with or without the traces. A second run does only what is missing or has changed. Under
srun or mpirun each task takes its share of the files.

Examples:
  traceloom index traces/ -o job.index
  srun traceloom index traces/ -o job.index
  traceloom report findings job.index

Options:
  -o, --output DIR    by default the window's cache, so that it opens PATH at once
  --shard I/N         be task I of N, counted from 0, whatever the launcher says
  --set KEY=VALUE     ranks_by, step_marker or stack_order, as for “traceloom report”
)";

constexpr const char* scopeHelp = R"(  --ranks 0,4-7       only these ranks
  --steps 3-5         only these profiler steps, with the GPU work that they launched
  --range 10ms:25ms   only this time, from the job's start; in ns, us, ms or s
  --set KEY=VALUE     change a setting of the analyses; may be repeated
  --against PATH      compare with this run, the test; the first is the control
  --align-step N[:M]  let step N of the control and step M of the test begin together
)";

constexpr const char* limitsHelp =
    R"(  --rules FILE        your own rules on which kernels are communication, memory or computation
  --threads N         use at most N threads; by default one for each core
  --memory SIZE       stay within this memory, such as 4G; by default half of the machine's
)";

constexpr const char* closingHelp = R"(
PATH is a trace (plain or compressed), a folder that is searched recursively, a zip or tar
archive of one, an index, or a saved view. The exit status is 0 with a result, 1 when
nothing could be read or written, and 2 for a wrong call.
)";

std::string listLine(std::string name, std::string_view explanation)
{
    name.resize(std::max<std::size_t>(name.size() + 2, 26), ' ');
    return name.append(explanation).append("\n");
}

std::string settingList()
{
    std::string list;
    for (const Parameter* parameter : allParameters())
        list += listLine(std::string(parameter->key).append("=").append(parameter->standard), parameter->explanation);
    return list;
}

} // namespace

std::string tableList()
{
    std::string list;
    for (const Analysis& analysis : analyses())
        list += listLine(analysis.name, analysis.explanation);
    return list;
}

std::string viewList()
{
    std::string list =
        listLine("report", "One HTML page with the summary, every chart, the tables' first rows and the diagnostics.") +
        listLine("timeline", "All ranks on one time axis.");
    for (const Analysis* view : views())
        list += listLine(view->name, view->explanation);
    return list;
}

std::string helpText(const QString& command)
{
    std::ostringstream text;
    if (command == "report")
        text << reportHelp << scopeHelp << limitsHelp << "\nSettings:\n"
             << settingList() << "\nTables:\n"
             << tableList();
    else if (command == "stacks")
        text << stacksHelp << scopeHelp << limitsHelp;
    else if (command == "index")
        text << indexHelp << limitsHelp;
    else if (command == "export")
        text << exportHelp << scopeHelp << limitsHelp << "\nViews:\n" << viewList();
    else
        text << generalHelp;
    text << closingHelp;
    return text.str();
}

} // namespace traceloom
