#include "core/storage/index/rank_guard.h"

#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/base/paths.h"
#include "core/base/text.h"

#include <set>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

using NamedEntries = std::vector<std::pair<std::string, fs::path>>;

// Empty if it is missing or damaged, and so has nothing to lose.
IndexEntry soundEntryAt(const fs::path& path)
{
    try {
        return readEntry(path, {}).value_or(IndexEntry());
    } catch (const NewerIndex& newer) {
        throw IndexNotWritten(pathText(path) + ": This is left as it is: " + newer.what() + ".");
    } catch (const DamagedIndex&) {
        return {};
    }
}

NamedEntries entriesOfOtherPlaces(const IndexFolder& index, std::span<const InputFile> inputs)
{
    std::set<std::pair<fs::path, fs::path>> places;
    for (const InputFile& input : inputs)
        places.emplace(absolutePath(input.path), input.inside);
    NamedEntries entries;
    for (const ListedInput& listed : index.manifest().inputs) {
        if (!places.contains(
                {pathFromText(index.manifest().root) / pathFromText(listed.name), pathFromText(listed.inside)}))
            entries.emplace_back(listed.name, index.entryPath(listed));
    }
    return entries;
}

NamedEntries entriesIn(const fs::path& folder)
{
    NamedEntries entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        if (const std::string name = pathText(entry->path().filename()); name.ends_with(summaryEnding))
            entries.emplace_back(name.substr(0, name.rfind('-', name.size() - summaryEnding.size())), entry->path());
    }
    std::ranges::sort(entries);
    return entries;
}

bool isCutShort(const IndexEntry& entry)
{
    constexpr std::array<std::string_view, 4> earlyEnds{"truncated-file", "second-trace", "trailing-bytes",
                                                        "value-too-large"};
    return std::ranges::any_of(entry.files, [&](const LoadedFile& file) {
        return std::ranges::find_first_of(file.diagnostics, earlyEnds, {}, &Diagnostic::code) != file.diagnostics.end();
    });
}

} // namespace

void requireTracesOfRanks(const fs::path& folder, const std::optional<IndexFolder>& former,
                          std::span<const InputFile> inputs, std::span<const FileStamp> knownStamps,
                          const std::string& root)
{
    // Under another root every input gets another entry, so that none is checked against its old one later.
    const bool keepsNames = former && former->manifest().root == root;
    const NamedEntries entries =
        former ? entriesOfOtherPlaces(*former, inputs.first(keepsNames ? inputs.size() : 0)) : entriesIn(folder);
    std::vector<FileStamp> stamps(entries.empty() ? 0 : inputs.size());
    parallelFor(stamps.size(), {},
                [&](std::size_t i) { stamps[i] = knownStamps.empty() ? stampOf(inputs[i]) : knownStamps[i]; });
    std::vector<std::string> lacking;
    std::int64_t rankCount = 0;
    for (const auto& [name, path] : entries) {
        const IndexEntry entry = soundEntryAt(path);
        const bool isJoined = entry.stamp == FileStamp();
        const auto isItsTrace = [&](const FileStamp& stamp) { return stamp.seemsACopyOf(entry.stamp); };
        if (entry.rankCount() > 0 && !isJoined && std::ranges::none_of(stamps, isItsTrace)) {
            lacking.push_back(name);
            rankCount += entry.rankCount();
        }
    }
    if (!lacking.empty())
        throw IndexNotWritten(pathText(folder) + ": This index is left as it is, since it would lose " +
                              counted(rankCount, "rank") + ". The given paths do not include its " +
                              (lacking.size() > 1 ? "traces " : "trace ") + shortList(lacking) +
                              ". Give all its traces unchanged, write to another folder, or delete the index first.");
}

void requireSameRanks(const fs::path& path, const IndexEntry& entry, const std::string& inputPath)
{
    const IndexEntry former = soundEntryAt(path);
    if (former.rankCount() == 0)
        return;
    const auto refuse = [&](const std::string& held, const std::string& change) {
        throw IndexNotWritten(inputPath + ": The index holds " + held + " of this file, which " + change +
                              ", so its summary is left as it is. Restore the file, or delete " + pathText(path) + ".");
    };
    if (isCutShort(entry) && !isCutShort(former))
        refuse("all", "is now truncated");
    // The same bytes may be split or numbered otherwise by other settings or other code.
    if (entry.rankCount() > 0 && entry.stamp.seemsACopyOf(former.stamp))
        return;
    if (entry.rankCount() < former.rankCount())
        refuse(counted(former.rankCount(), "rank"), "now gives " + formatCount(entry.rankCount()));
    for (const LoadedFile& file : former.files) {
        if (file.claimedRank && std::ranges::count(entry.files, file.claimedRank, &LoadedFile::claimedRank) == 0)
            refuse("rank " + std::to_string(*file.claimedRank), "no longer has it");
    }
}

} // namespace traceloom
