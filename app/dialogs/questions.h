#pragma once

#include "core/base/paths.h"
#include "core/model/job.h"

#include <functional>

class QWidget;

// None of these blocks. `open` is called with the paths that the user chose, if any.
namespace traceloom {

class Settings;
struct SourceSettings;

using OpenPaths = std::function<void(const Paths&)>;
using OpenRuns = std::function<void(const Paths& run, const Paths& compared)>; // the second may be empty

void askWhichRun(QWidget* window, const std::vector<Run>& runs, const OpenRuns& open);
void askWhereTheTracesAre(QWidget* window, const std::filesystem::path& viewPath, const Paths& inputs,
                          const std::filesystem::path& missingInput, const OpenPaths& open);
// For the memory budget and the size of the cache.
void askForLimits(QWidget* window, Settings& settings);
// For the folders that hold the job's code, and the editor.
void askForSources(QWidget* window, const SourceSettings& before, std::function<void(const SourceSettings&)> accept);

// For a saved view that names these hosts.
void askWhetherToConnect(QWidget* window, const std::vector<std::string>& hosts, std::function<void()> connect);

} // namespace traceloom
