#include "core/explorer/loading/load_plan.h"

#include "core/base/text.h"
#include "core/explorer/loading/discovery.h"
#include "core/storage/index/cache.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

std::string titleOfPaths(const std::vector<fs::path>& paths)
{
    if (paths.empty())
        return {};
    const fs::path path = absolutePath(paths.front());
    return pathText(paths.size() == 1 ? path.filename() : path.parent_path().filename());
}

std::ptrdiff_t sharedEnding(const fs::path& a, const fs::path& b)
{
    const std::vector<fs::path> x(a.begin(), a.end());
    const std::vector<fs::path> y(b.begin(), b.end());
    return std::mismatch(x.rbegin(), x.rend(), y.rbegin(), y.rend()).first - x.rbegin();
}

// Tells which files are the traces of an index.
class TraceFinder {
public:
    explicit TraceFinder(const std::vector<InputFile>& found)
    {
        for (const InputFile& file : found)
            m_foundByName.emplace(file.path.filename(), &file);
    }

    bool isClaimed(const InputFile& file) const { return m_claimed.contains(&file); }

    std::vector<PlannedInput> inputsOf(const std::shared_ptr<const IndexFolder>& index, const Execution& execution)
    {
        const Manifest& manifest = index->manifest();
        const fs::path recordedRoot = pathFromText(manifest.root);
        const fs::path nearRoot = (index->path() / pathFromText(manifest.rootFromIndex)).lexically_normal();
        const bool isNear = std::ranges::any_of(manifest.inputs, [&](const ListedInput& listed) {
            const std::optional<InputFile> near = regularFileAt(nearRoot / pathFromText(listed.name));
            return near && (near->bytes == listed.bytes || absolutePath(nearRoot) == recordedRoot);
        });
        std::vector<PlannedInput> inputs(manifest.inputs.size());
        parallelFor(inputs.size(), execution, [&](std::size_t i) {
            const ListedInput& listed = manifest.inputs[i];
            const fs::path place = ((isNear ? nearRoot : recordedRoot) / pathFromText(listed.name)).lexically_normal();
            std::optional<InputFile> file = regularFileAt(place);
            for (const fs::path& folder : {index->path(), absolutePath(index->path()).parent_path()}) {
                for (const fs::path& below : {pathFromText(listed.name), place.filename()}) {
                    if (const auto fetched = file ? std::nullopt : regularFileAt(folder / below);
                        fetched && fetched->bytes == listed.bytes)
                        file = fetched;
                }
            }
            if (const auto copy = file ? std::nullopt : regularFileAt(index->copyPath(listed));
                copy && copy->bytes == listed.bytes)
                file = copy;
            inputs[i] = {file.value_or(InputFile()), pathText(place), file.has_value(), index, &listed};
        });
        for (PlannedInput& input : inputs) {
            claimFor(input);
            input.file.wasNamed = input.listed->wasNamed;
            input.file.inside = pathFromText(input.listed->inside);
            input.wasMoved =
                input.isPresent && absolutePath(input.file.path) != recordedRoot / pathFromText(input.listed->name);
        }
        std::erase_if(inputs, [&](const PlannedInput& input) {
            return !m_planned.emplace(absolutePath(pathFromText(input.name)), input.file.inside).second;
        });
        return inputs;
    }

private:
    // The file itself or, for one that is absent, a file of its name and size.
    void claimFor(PlannedInput& input)
    {
        const fs::path name = pathFromText(input.name);
        const InputFile* best = nullptr;
        for (auto [entry, end] = m_foundByName.equal_range(name.filename()); entry != end; ++entry) {
            const InputFile& file = *entry->second;
            if (std::error_code error;
                input.isPresent && file.bytes == input.file.bytes && fs::equivalent(file.path, input.file.path, error))
                m_claimed.insert(&file);
            else if (!input.isPresent && file.bytes == input.listed->bytes && !isClaimed(file) &&
                     (best == nullptr || sharedEnding(file.path, name) > sharedEnding(best->path, name)))
                best = &file;
        }
        if (best == nullptr)
            return;
        m_claimed.insert(best);
        input.file = *best;
        input.isPresent = true;
    }

    std::multimap<fs::path, const InputFile*> m_foundByName;
    std::set<const InputFile*> m_claimed;
    std::set<std::pair<fs::path, fs::path>> m_planned; // two indexes may list the same trace
};

// Returns the files that are in none of the indexes.
std::vector<InputFile> planIndexes(const Discovery& found, bool takesTitle, const Execution& execution, LoadPlan& plan)
{
    TraceFinder finder(found.files);
    for (const fs::path& folder : found.indexes) {
        try {
            const auto index = std::make_shared<const IndexFolder>(IndexFolder::open(folder));
            std::ranges::move(finder.inputsOf(index, execution), std::back_inserter(plan.inputs));
            plan.title = takesTitle ? index->manifest().title : plan.title;
        } catch (const DamagedIndex& damage) {
            plan.diagnostics.push_back({.severity = found.files.empty() ? Severity::Error : Severity::Warning,
                                        .code = "index-damaged",
                                        .message = "This index cannot be used: " + std::string(damage.what()) +
                                                   ". “traceloom index” rebuilds it from the traces.",
                                        .file = pathText(folder / manifestName)});
        }
    }
    std::vector<InputFile> rest;
    std::ranges::copy_if(found.files, std::back_inserter(rest),
                         [&](const InputFile& file) { return !finder.isClaimed(file); });
    return rest;
}

std::shared_ptr<const IndexFolder> indexToWrite(const std::vector<fs::path>& paths, std::span<const InputFile> files,
                                                const LoadOptions& options, LoadPlan& plan)
{
    if (files.empty() || (options.indexFolder.empty() && options.cache.empty()))
        return nullptr;
    const fs::path folder = !options.indexFolder.empty() ? options.indexFolder : cacheFolderFor(options.cache, paths);
    try {
        const auto owner = options.indexFolder.empty() || options.isIndexInCache ? IndexFolder::Owner::Cache
                                                                                 : IndexFolder::Owner::User;
        auto index = std::make_shared<const IndexFolder>(
            IndexFolder::create(folder, plan.title, files, owner, options.storesSlices));
        if (!index->formerDamage().empty())
            plan.diagnostics.push_back(
                {.code = "index-damaged",
                 .message = "This index was damaged (" + index->formerDamage() + "), and is being rebuilt.",
                 .file = pathText(folder / manifestName)});
        return index;
    } catch (const IndexNotWritten& failure) {
        if (!options.indexFolder.empty())
            throw;
        plan.diagnostics.push_back(cacheNotWritten(failure));
        plan.diagnostics.back().file = pathText(options.cache);
        return nullptr;
    }
}

} // namespace

LoadPlan planLoad(const std::vector<fs::path>& paths, const LoadOptions& options, const std::stop_token& stop)
{
    Discovery found = discoverFiles(paths, stop);
    LoadPlan plan{.title = titleOfPaths(paths), .diagnostics = std::move(found.diagnostics)};
    if (!options.indexFolder.empty())
        found.indexes.clear();
    const bool isOneIndex = found.indexes.size() == 1 &&
                            (found.files.empty() || absolutePath(found.indexes.front()) == absolutePath(paths.front()));
    std::vector<InputFile> files = planIndexes(found, isOneIndex, {stop}, plan);

    // What comes through a pipe can be read only once.
    const auto streams =
        std::stable_partition(files.begin(), files.end(), [](const InputFile& file) { return !file.isStream; });
    if (streams != files.end() && !options.indexFolder.empty())
        throw IndexNotWritten(pathText(streams->path) + ": Only files can be indexed, and this is a pipe or a device.");
    const auto listedCount = std::size_t(streams - files.begin());
    const std::shared_ptr<const IndexFolder> index =
        indexToWrite(paths, std::span(files).first(listedCount), options, plan);
    for (std::size_t i = 0; i < files.size(); ++i) {
        const bool isListed = index && i < listedCount;
        plan.inputs.push_back({files[i], pathText(files[i].path), true, isListed ? index : nullptr,
                               isListed ? &index->manifest().inputs[i] : nullptr, isListed});
    }
    return plan;
}

Diagnostic cacheNotWritten(const IndexNotWritten& failure)
{
    return {Severity::Info, "cache-not-written",
            "This job was not cached, so it will not open faster next time. " + std::string(failure.what())};
}

} // namespace traceloom
