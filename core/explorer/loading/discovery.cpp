#include "core/explorer/loading/discovery.h"

#include "core/base/parallel.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/explorer/loading/companion_files.h"
#include "core/producers/import.h"
#include "core/storage/index/sealed_file.h"

#include <algorithm>
#include <set>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

bool isPartOfIndex(const fs::path& path)
{
    const std::string name = pathText(path.filename());
    return name == manifestName || name.ends_with(summaryEnding) || name.ends_with(slicesEnding) ||
           name.ends_with(unfinishedEnding);
}

std::optional<InputFile> fileAround(const fs::path& path)
{
    for (fs::path outer = path.parent_path(); outer.has_relative_path(); outer = outer.parent_path()) {
        if (auto file = regularFileAt(outer))
            return file;
    }
    return std::nullopt;
}

// What the file system says of a path. On a network each answer takes a round trip.
struct Sighting {
    explicit Sighting(fs::path seen = {}) : path(std::move(seen)) {}

    void look()
    {
        status = fs::status(path, error);
        std::error_code unknown;
        identity = fs::canonical(path, unknown);
        identity = unknown ? path : identity;
        file = regularFileAt(path);
    }

    fs::path path;
    std::error_code error;
    fs::file_status status;
    fs::path identity;
    std::optional<InputFile> file;
};

class FolderWalker {
public:
    explicit FolderWalker(Execution execution) : m_execution(std::move(execution)) {}

    void visitAll(std::vector<Sighting> sightings, bool wereNamed)
    {
        parallelFor(sightings.size(), m_execution, [&](std::size_t i) { sightings[i].look(); });
        for (const Sighting& sighting : sightings)
            visit(sighting, wereNamed);
    }

    Discovery take() { return std::move(m_found); }

private:
    void visit(const Sighting& seen, bool wasNamed)
    {
        if (std::error_code linkError; seen.error) {
            // A link that leads nowhere, or in a circle, hides no trace.
            if (!wasNamed || !visitInsideFile(seen.path))
                report(seen.path, seen.error,
                       wasNamed || !fs::is_symlink(seen.path, linkError) ? Severity::Error : Severity::Info);
            return;
        }
        if (!m_seen.insert(seen.identity).second)
            return;
        if (fs::is_directory(seen.status)) {
            if (wasNamed || seen.path.extension() != copyEnding)
                visitFolder(seen.path);
        } else if (isPartOfIndex(seen.path)) {
            noteIndex(seen.path.parent_path());
        } else if (seen.file || wasNamed) {
            // A pipe is read only if the user names it: one lying in a folder would block for ever.
            m_found.files.push_back(seen.file.value_or(InputFile{.path = seen.path, .isStream = true}));
            m_found.files.back().wasNamed = wasNamed;
        }
    }

    void noteIndex(const fs::path& folder)
    {
        if (std::ranges::count(m_found.indexes, folder.empty() ? "." : folder) == 0)
            m_found.indexes.push_back(folder.empty() ? "." : folder);
    }

    void visitFolder(const fs::path& folder)
    {
        std::error_code error;
        std::vector<Sighting> entries;
        bool holdsIndex = false;
        for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
            // These come and go while the index is written.
            if (isPartOfIndex(entry->path()))
                holdsIndex = true;
            else
                entries.emplace_back(entry->path());
        }
        if (holdsIndex)
            noteIndex(folder);
        if (error)
            report(folder, error, Severity::Error);
        std::ranges::sort(entries, {}, &Sighting::path);
        visitAll(std::move(entries), false);
    }

    bool visitInsideFile(const fs::path& path)
    {
        const std::optional<InputFile> outer = fileAround(path);
        if (outer)
            m_found.files.push_back(
                {outer->path, outer->bytes, true, path.lexically_relative(outer->path), outer->modified});
        return outer.has_value();
    }

    void report(const fs::path& path, const std::error_code& error, Severity severity)
    {
        m_found.diagnostics.push_back(unreadableFile(error.message()));
        m_found.diagnostics.back().severity = severity;
        m_found.diagnostics.back().file = pathText(path);
    }

    Execution m_execution;
    std::set<fs::path> m_seen;
    Discovery m_found;
};

} // namespace

std::optional<InputFile> regularFileAt(const fs::path& path)
{
    std::error_code error;
    const std::uintmax_t bytes = fs::file_size(path, error);
    if (error)
        return std::nullopt;
    return InputFile{.path = path, .bytes = bytes, .modified = unixTimeOf(fs::last_write_time(path, error))};
}

bool isPresent(const fs::path& path)
{
    std::error_code error;
    return fs::exists(path, error) || fileAround(path);
}

Discovery discoverFiles(const std::vector<fs::path>& paths, const std::stop_token& stop)
{
    FolderWalker walker({stop});
    std::vector<Sighting> named(paths.size());
    std::ranges::transform(paths, named.begin(), [](const fs::path& path) { return Sighting(anchorOrSelf(path)); });
    walker.visitAll(std::move(named), true);
    Discovery found = walker.take();
    std::stable_sort(found.files.begin(), found.files.end(), [](const InputFile& a, const InputFile& b) {
        return naturalLess(pathText(a.path), pathText(b.path));
    });
    dropCompanions(found);
    return found;
}

} // namespace traceloom
