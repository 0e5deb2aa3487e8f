#include "core/import/discovery.h"

#include "core/import/companion_files.h"
#include "core/import/importer.h"
#include "core/support/parallel.h"
#include "core/support/text.h"

#include <algorithm>
#include <set>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> fileAround(const fs::path& path)
{
    std::error_code error;
    for (fs::path outer = path.parent_path(); outer.has_relative_path(); outer = outer.parent_path()) {
        if (fs::is_regular_file(outer, error))
            return outer;
    }
    return std::nullopt;
}

class FolderWalker {
public:
    explicit FolderWalker(std::stop_token stop) : m_stop(std::move(stop)) {}

    void visit(const fs::path& path, bool wasNamed)
    {
        throwIfStopped(m_stop);
        std::error_code error;
        std::error_code linkError;
        const fs::file_status status = fs::status(path, error);
        if (error) {
            // A link that leads nowhere, or in a circle, hides no trace.
            if (!wasNamed || !visitInsideFile(path))
                report(path, error, wasNamed || !fs::is_symlink(path, linkError) ? Severity::Error : Severity::Info);
            return;
        }
        const fs::path identity = fs::canonical(path, error);
        if (!m_seen.insert(error ? path : identity).second)
            return;
        if (fs::is_directory(status)) {
            visitFolder(path);
        } else if (fs::is_regular_file(status) || wasNamed) {
            // A pipe is read only if the user names it: one lying in a folder would block for ever.
            const std::uintmax_t bytes = fs::file_size(path, error);
            m_found.files.push_back({path, error ? 0 : bytes, wasNamed});
        }
    }

    Discovery take() { return std::move(m_found); }

private:
    void visitFolder(const fs::path& folder)
    {
        std::error_code error;
        std::vector<fs::path> entries;
        for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
            entries.push_back(entry->path());
        if (error)
            report(folder, error, Severity::Error);
        std::sort(entries.begin(), entries.end());
        for (const fs::path& entry : entries)
            visit(entry, false);
    }

    bool visitInsideFile(const fs::path& path)
    {
        std::error_code error;
        const std::optional<fs::path> outer = fileAround(path);
        if (outer)
            m_found.files.push_back({*outer, fs::file_size(*outer, error), true, path.lexically_relative(*outer)});
        return outer.has_value();
    }

    void report(const fs::path& path, const std::error_code& error, Severity severity)
    {
        m_found.diagnostics.push_back(unreadableFile(error.message()));
        m_found.diagnostics.back().severity = severity;
        m_found.diagnostics.back().file = pathText(path);
    }

    std::stop_token m_stop;
    std::set<fs::path> m_seen;
    Discovery m_found;
};

} // namespace

bool isPresent(const fs::path& path)
{
    std::error_code error;
    return fs::exists(path, error) || fileAround(path);
}

Discovery discoverFiles(const std::vector<fs::path>& paths, const std::stop_token& stop)
{
    FolderWalker walker(stop);
    for (const fs::path& path : paths)
        walker.visit(anchorOrSelf(path), true);
    Discovery found = walker.take();
    std::stable_sort(found.files.begin(), found.files.end(), [](const InputFile& a, const InputFile& b) {
        return naturalLess(pathText(a.path), pathText(b.path));
    });
    dropCompanions(found);
    return found;
}

} // namespace traceloom
