#include "core/explorer/loading/input_reader.h"

#include "core/base/text.h"
#include "core/formats/sources/archive_reader.h"
#include "core/layout/rank_layout.h"
#include "core/structure/ranks/capture_merge.h"
#include "core/structure/ranks/rank_numbering.h"
#include "core/structure/steps/step_finding.h"

#include <utility>

namespace traceloom {
namespace {

void handOver(const std::filesystem::path& path, ImportedFile trace, const ImportOptions& options,
              const std::function<void(LoadedFile)>& take)
{
    trace.ranks.resize(std::max<std::size_t>(trace.ranks.size(), 1));
    for (std::shared_ptr<Rank>& rank : trace.ranks) {
        if (rank)
            findSteps(*rank, {options.stepMarker});
        LoadedFile file{.path = pathText(path),
                        .rank = std::move(rank),
                        .diagnostics = std::exchange(trace.diagnostics, {}),
                        .side = std::exchange(trace.side, {})};
        if (file.rank && file.rank->info.declaredRank)
            file.claimedRank = file.rank->info.declaredRank;
        else if (file.rank && trace.ranks.size() == 1 && !file.rank->info.isNumberedByOrder)
            file.claimedRank = rankFromPath(path);
        take(std::move(file));
    }
}

} // namespace

void readInput(const InputFile& input, const std::string& name, const ImportOptions& options,
               const std::stop_token& stop, const ByteCounter& onRead, const std::function<void(LoadedFile)>& take)
{
    const std::filesystem::path shown = pathFromText(name);
    const auto fail = [&](std::string_view cause) {
        handOver(shown, {.diagnostics = {unreadableFile(cause)}}, options, take);
    };
    const auto readMember = [&](const std::string& memberName, ByteSourcePtr content) {
        throwIfStopped(stop);
        const std::filesystem::path wanted = input.inside.has_filename() ? input.inside : input.inside.parent_path();
        const std::filesystem::path member = pathFromText(memberName).lexically_normal().relative_path();
        if (std::mismatch(wanted.begin(), wanted.end(), member.begin(), member.end()).first == wanted.end())
            handOver(shown / member, importFile(std::move(content), pathText(input.path / member), options, stop),
                     options, take);
    };
    try {
        ByteSourcePtr source = openFile(input.path, onRead);
        // A pipe cannot be opened again, so an archive in it is told by looking ahead.
        if (constexpr std::size_t tarBlock = 512; input.isStream) {
            source = decoded(std::move(source));
            if (isArchive(peek(source, tarBlock))) {
                forEachArchiveMember(std::move(source), readMember);
                return;
            }
        }
        ImportedFile trace = importFile(std::move(source), pathText(input.path), options, stop);
        // Checkpoints are zip files too, and an archive in a folder is often a copy of that folder.
        if (trace.isArchive && input.wasNamed)
            forEachArchiveMember(input.path, onRead, readMember);
        else if (!input.inside.empty())
            fail("it is no archive, so there is no “" + pathText(input.inside) + "” in it");
        else
            handOver(shown, std::move(trace), options, take);
    } catch (const ReadError& error) {
        fail(error.what());
    } catch (const std::bad_alloc&) {
        fail("it is over the limit of the memory that is available");
    }
}

std::uint64_t bytesToRead(const InputFile& input)
{
    if (input.path.extension() == ".pickle")
        return input.bytes;
    return input.path.extension() == ".json" ? input.bytes / 2 : input.bytes * 8;
}

class Rereading::FileSource final : public RankSource {
public:
    FileSource(std::shared_ptr<Rereading> owner, std::optional<InputFile> input, std::string name, std::string path,
               std::size_t nth)
        : m_owner(std::move(owner)), m_input(std::move(input)), m_name(std::move(name)), m_path(std::move(path)),
          m_nth(nth)
    {
        if (m_input && m_path.size() > m_name.size())
            m_input->inside = pathFromText(m_path.substr(m_name.size() + 1));
    }

    std::shared_ptr<const Rank> read(const std::stop_token& stop) const override
    {
        if (!m_input)
            throw DetailMissing(m_name + " is not on this machine.");
        if (const std::lock_guard lock(m_owner->m_mutex);
            m_owner->m_siblingsPath == m_path && m_nth < m_owner->m_siblings.size() && m_owner->m_siblings[m_nth])
            return std::move(m_owner->m_siblings[m_nth]);

        std::vector<std::shared_ptr<const Rank>> ranks;
        std::string cause = "It has changed since it was first read.";
        readInput(
            *m_input, m_name, m_owner->m_options, stop, [](std::size_t) {},
            [&](LoadedFile file) {
                if (file.rank && file.path == m_path)
                    ranks.push_back(std::move(file.rank));
                else if (!file.diagnostics.empty())
                    cause = file.diagnostics.back().message;
            });
        if (m_nth >= ranks.size())
            throw DetailMissing(m_path + ": " + cause);
        std::shared_ptr<const Rank> wanted = std::move(ranks[m_nth]);
        if (const std::lock_guard lock(m_owner->m_mutex); ranks.size() > 1) {
            m_owner->m_siblingsPath = m_path;
            m_owner->m_siblings.swap(ranks);
        }
        return wanted;
    }

    std::shared_ptr<const RankLayout> layOut(const Rank& rank, const std::stop_token& stop) const override
    {
        return layOutRank(rank, stop);
    }
    MemoryBudget& budget() const override { return *m_owner->m_budget; }
    std::vector<std::string> absentFiles() const override
    {
        return m_input ? std::vector<std::string>() : std::vector{m_name};
    }

private:
    std::shared_ptr<Rereading> m_owner;
    std::optional<InputFile> m_input;
    std::string m_name;
    std::string m_path;
    std::size_t m_nth;
};

class Rereading::JoinedSource final : public RankSource {
public:
    explicit JoinedSource(std::vector<std::shared_ptr<const RankSource>> captures) : m_captures(std::move(captures)) {}

    std::shared_ptr<const Rank> read(const std::stop_token& stop) const override
    {
        std::vector<std::shared_ptr<const Rank>> ranks(m_captures.size());
        std::ranges::transform(m_captures, ranks.begin(), [&](const auto& capture) { return capture->read(stop); });
        return mergeCaptures(std::move(ranks));
    }

    std::shared_ptr<const RankLayout> layOut(const Rank& rank, const std::stop_token& stop) const override
    {
        return layOutRank(rank, stop);
    }
    MemoryBudget& budget() const override { return m_captures.front()->budget(); }

    std::vector<std::string> absentFiles() const override
    {
        std::vector<std::string> files;
        for (const auto& capture : m_captures)
            std::ranges::move(capture->absentFiles(), std::back_inserter(files));
        return files;
    }

private:
    std::vector<std::shared_ptr<const RankSource>> m_captures;
};

std::shared_ptr<const RankSource> Rereading::sourceOf(std::optional<InputFile> input, std::string name,
                                                      std::string path, std::size_t nth)
{
    return std::make_shared<const FileSource>(shared_from_this(), std::move(input), std::move(name), std::move(path),
                                              nth);
}

std::shared_ptr<const RankSource> Rereading::joined(std::vector<std::shared_ptr<const RankSource>> captures)
{
    return std::ranges::count(captures, nullptr) == 0 ? std::make_shared<const JoinedSource>(std::move(captures))
                                                      : nullptr;
}

} // namespace traceloom
