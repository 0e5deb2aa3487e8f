#include "core/explorer/loading/companion_files.h"

#include "core/base/text.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

std::optional<std::filesystem::path> anchorFor(const std::filesystem::path& path)
{
    const std::filesystem::path own = path.has_filename() ? path : path.parent_path();
    const bool isPart = own.extension() == ".def" || own.extension() == ".evt" || own.extension() == ".snap";
    std::vector<std::filesystem::path> stems{own.extension() == ".def" ? std::filesystem::path(own).replace_extension()
                                                                       : own};
    if (isPart)
        stems.push_back(own.parent_path());
    std::error_code error;
    for (std::filesystem::path& anchor : stems) {
        if ((isPart || std::filesystem::is_directory(own, error)) &&
            std::filesystem::is_regular_file(anchor += ".otf2", error))
            return anchor;
    }
    return std::nullopt;
}

} // namespace

std::filesystem::path anchorOrSelf(const std::filesystem::path& path)
{
    return anchorFor(path).value_or(path);
}

void dropCompanions(Discovery& found)
{
    std::set<std::string> profiles;
    std::map<std::filesystem::path, std::filesystem::path> lastRuns;
    for (const InputFile& file : found.files) {
        if (!pathText(file.path).ends_with(".xplane.pb"))
            continue;
        profiles.insert(pathText(file.path));
        if (const std::filesystem::path run = file.path.parent_path();
            !file.wasNamed && run.parent_path().filename() == "profile")
            lastRuns[run.parent_path()] = run; // they are in order
    }
    std::set<std::filesystem::path> earlierRuns;
    const auto note = [&](const std::filesystem::path& path, const char* code, const std::string& message) {
        found.diagnostics.push_back({.code = code, .message = message, .file = pathText(path)});
    };
    std::erase_if(found.files, [&](const InputFile& file) {
        const std::filesystem::path run = file.path.parent_path();
        if (const auto last = lastRuns.find(run.parent_path());
            last != lastRuns.end() && last->second != run && !file.wasNamed) {
            if (earlierRuns.insert(run).second)
                note(run, "earlier-run",
                     "Left out: the last run, " + pathText(last->second.filename()) +
                         ", is shown. Open this folder to see it.");
            return true;
        }
        const std::string path = pathText(file.path);
        if (const std::size_t at = path.rfind(".trace.json");
            at != std::string::npos && profiles.contains(path.substr(0, at) + ".xplane.pb")) {
            note(file.path, "duplicate-capture", "Left out: it duplicates the XPlane profile next to it.");
            return true;
        }
        return anchorFor(file.path).has_value();
    });
}

} // namespace traceloom
