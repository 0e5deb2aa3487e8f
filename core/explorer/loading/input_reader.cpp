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

class InputReading {
public:
    InputReading(const InputFile& input, const std::string& name, const ImportOptions& options,
                 const std::stop_token& stop, const FileHandlers& handlers)
        : m_input(input), m_shown(pathFromText(name)), m_options(options), m_stop(stop), m_handlers(handlers)
    {
    }

    void read(const ByteCounter& onRead)
    {
        ByteSourcePtr source = openFile(m_input.path, onRead);
        // A pipe cannot be opened again, so an archive in it is told by looking ahead.
        if (constexpr std::size_t tarBlock = 512; m_input.isStream) {
            source = decoded(std::move(source));
            if (isArchive(peek(source, tarBlock))) {
                readMembers(*openArchive(std::move(source)));
                return;
            }
        }
        ImportedFile trace = importFile(std::move(source), pathText(m_input.path), m_options, m_stop);
        // Checkpoints are zip files too, and an archive in a folder is often a copy of that folder.
        if (trace.isArchive && m_input.wasNamed)
            readMembers(*openArchive(m_input.path, onRead));
        else if (!m_input.inside.empty())
            fail("it is not an archive, so there is no “" + pathText(m_input.inside) + "” in it");
        else
            handOver(prepared(m_shown, std::move(trace)));
    }

    void fail(std::string_view cause) const { handOver(prepared(m_shown, {.diagnostics = {unreadableFile(cause)}})); }

private:
    static std::filesystem::path pathOfMember(const std::string& name)
    {
        return pathFromText(name).lexically_normal().relative_path();
    }

    void readMembers(ArchiveReader& archive) const
    {
        constexpr unsigned mostMembersAtOnce = 16;
        struct Slot {
            std::optional<ArchiveMember> member;
            std::vector<LoadedFile> files;
        };
        std::vector<Slot> slots(std::min(threadLimit() + 1, mostMembersAtOnce));
        const std::filesystem::path wanted =
            m_input.inside.has_filename() ? m_input.inside : m_input.inside.parent_path();
        const auto isWanted = [&](const std::string& name) {
            throwIfStopped(m_stop);
            const std::filesystem::path member = pathOfMember(name);
            return std::mismatch(wanted.begin(), wanted.end(), member.begin(), member.end()).first == wanted.end();
        };
        const auto importMember = [&](std::size_t slot) {
            if (std::optional<ArchiveMember> own = std::exchange(slots[slot].member, std::nullopt)) {
                const std::filesystem::path member = pathOfMember(own->name);
                slots[slot].files =
                    prepared(m_shown / member,
                             importFile(std::move(own->content), pathText(m_input.path / member), m_options, m_stop));
            }
        };
        std::exception_ptr damage; // waits for the members before it
        const auto advance = [&](std::size_t slot) {
            try {
                slots[slot].member = archive.next(isWanted);
            } catch (const ReadError&) {
                damage = std::current_exception();
            }
            const bool hasMember = slots[slot].member.has_value();
            if (hasMember && !slots[slot].member->isDetached)
                importMember(slot);
            return hasMember;
        };
        runInStages(
            {slots.size(), advance, importMember, [&](std::size_t slot) { handOver(std::move(slots[slot].files)); }});
        if (damage)
            std::rethrow_exception(damage);
    }

    std::vector<LoadedFile> prepared(const std::filesystem::path& path, ImportedFile trace) const
    {
        std::vector<LoadedFile> files(std::max<std::size_t>(trace.ranks.size(), 1), {.path = pathText(path)});
        files.front().diagnostics = std::move(trace.diagnostics);
        files.front().side = std::move(trace.side);
        parallelFor(trace.ranks.size(), {m_stop}, [&](std::size_t i) {
            findSteps(*trace.ranks[i], {m_options.stepMarker});
            LoadedFile& file = files[i];
            file.rank = std::move(trace.ranks[i]);
            file.claimedRank = file.rank->info.declaredRank;
            if (!file.claimedRank && files.size() == 1 && !file.rank->info.isNumberedByOrder)
                file.claimedRank = rankFromPath(path);
            if (m_handlers.prepare)
                m_handlers.prepare(file, files.size());
        });
        return files;
    }

    void handOver(std::vector<LoadedFile> files) const
    {
        for (LoadedFile& file : files)
            m_handlers.take(std::move(file));
    }

    const InputFile& m_input;
    const std::filesystem::path m_shown;
    const ImportOptions& m_options;
    const std::stop_token& m_stop;
    const FileHandlers& m_handlers;
};

} // namespace

void readInput(const InputFile& input, const std::string& name, const ImportOptions& options,
               const std::stop_token& stop, const ByteCounter& onRead, const FileHandlers& handlers)
{
    InputReading reading(input, name, options, stop, handlers);
    try {
        reading.read(onRead);
    } catch (const ReadError& error) {
        reading.fail(error.what());
    } catch (const std::bad_alloc&) {
        reading.fail("it is over the limit of available memory");
    }
}

std::uint64_t bytesToRead(const InputFile& input)
{
    if (input.path.extension() == ".pickle")
        return input.bytes;
    return input.path.extension() == ".json" ? input.bytes / 4 : input.bytes * 4;
}

class Rereading::FileSource final : public RankSource {
public:
    FileSource(std::shared_ptr<Rereading> owner, std::optional<InputFile> input, std::string name,
               const LoadedFile& file, std::size_t nth)
        : m_owner(std::move(owner)), m_input(std::move(input)), m_name(std::move(name)), m_path(file.path), m_nth(nth),
          m_hasSiblings(file.rank->info.sharesFile)
    {
        if (m_input && m_path.size() > m_name.size())
            m_input->inside = pathFromText(m_path.substr(m_name.size() + 1));
    }

    std::shared_ptr<const Rank> read(const std::stop_token& stop) const override
    {
        if (!m_input)
            throw DetailMissing(m_name + " is not on this machine.");
        std::unique_lock lock(m_owner->m_mutex, std::defer_lock);
        while (m_hasSiblings && !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
            throwIfStopped(stop);
        if (m_hasSiblings) {
            if (m_owner->m_siblingsPath == m_path && m_nth < m_owner->m_siblings.size() && m_owner->m_siblings[m_nth])
                return std::move(m_owner->m_siblings[m_nth]);
            m_owner->m_siblings.clear();
        }

        std::vector<std::shared_ptr<const Rank>> ranks;
        std::string cause = "It has changed since it was first read.";
        const auto take = [&](LoadedFile file) {
            if (file.rank && file.path == m_path)
                ranks.push_back(std::move(file.rank));
            else if (!file.diagnostics.empty())
                cause = file.diagnostics.back().message;
        };
        readInput(*m_input, m_name, m_owner->m_options, stop, [](std::size_t) {}, {.take = take});
        if (m_nth >= ranks.size())
            throw DetailMissing(m_path + ": " + cause);
        std::shared_ptr<const Rank> wanted = std::move(ranks[m_nth]);
        if (m_hasSiblings) {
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
    bool m_hasSiblings;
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

    std::string damage() const override { return firstOf(&RankSource::damage); }
    std::string obstacle() const override { return firstOf(&RankSource::obstacle); }

private:
    std::string firstOf(std::string (RankSource::*sentenceOf)() const) const
    {
        std::string sentence;
        for (auto capture = m_captures.begin(); sentence.empty() && capture != m_captures.end(); ++capture)
            sentence = std::invoke(sentenceOf, *capture);
        return sentence;
    }

    std::vector<std::shared_ptr<const RankSource>> m_captures;
};

std::shared_ptr<const RankSource> Rereading::sourceOf(std::optional<InputFile> input, std::string name,
                                                      const LoadedFile& file, std::size_t nth)
{
    return std::make_shared<const FileSource>(shared_from_this(), std::move(input), std::move(name), file, nth);
}

std::shared_ptr<const RankSource> Rereading::joined(std::vector<std::shared_ptr<const RankSource>> captures)
{
    return std::ranges::count(captures, nullptr) == 0 ? std::make_shared<const JoinedSource>(std::move(captures))
                                                      : nullptr;
}

} // namespace traceloom
