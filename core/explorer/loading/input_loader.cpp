#include "core/explorer/loading/input_loader.h"

#include "core/layout/rank_layout.h"
#include "core/storage/summarise.h"
#include "core/structure/ranks/capture_merge.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {
namespace {

bool isBystander(const IndexEntry& entry)
{
    return !entry.hasSideFiles && std::ranges::all_of(entry.files, [](const LoadedFile& file) {
        return !file.rank && std::ranges::all_of(file.diagnostics, [](const Diagnostic& note) {
            return note.severity == Severity::Info;
        });
    });
}

// The cause, such as a permission or a lack of memory, may be gone.
bool tellsOfFailure(const IndexEntry& entry)
{
    return std::ranges::any_of(entry.files, [](const LoadedFile& file) {
        return std::ranges::count(file.diagnostics, "unreadable-file", &Diagnostic::code) > 0;
    });
}

} // namespace

InputLoader::InputLoader(const LoadPlan& plan, LoadOptions options, std::stop_token stop)
    : m_plan(plan), m_stop(std::move(stop)), m_budget(std::make_shared<MemoryBudget>(options.memory)),
      m_options(std::move(options)), m_rereading(std::make_shared<Rereading>(m_options.import, m_budget)),
      m_key(summaryKeyFor(m_options.import)), m_keptBytes(m_options.memoryHeld)
{
    // A view may want other ranks than those that were read first, and only a rank with a summary can make room.
    std::uint64_t bytes = m_keptBytes;
    for (const PlannedInput& input : plan.inputs) {
        bytes += bytesToRead(input.file);
        m_summarisesAll |= input.index != nullptr;
    }
    m_summarisesAll |= m_options.withLayouts && bytes > m_budget->roomToKeep();
}

void InputLoader::report(IndexFindings::Kind kind, const PlannedInput& input, const std::string& cause)
{
    using enum IndexFindings::Remedy;
    m_findings.add(kind,
                   !input.isPresent    ? None
                   : input.writesEntry ? Rewritten
                                       : ReadTrace,
                   input.listed->name, cause);
}

std::optional<IndexEntry> InputLoader::usableEntry(const PlannedInput& input, bool isOfOtherShard)
{
    using enum IndexFindings::Kind;
    std::optional<IndexEntry> entry;
    try {
        entry = readEntry(input.index->entryPath(*input.listed), input.name);
        if (!entry && !input.writesEntry)
            report(Missing, input);
    } catch (const DamagedIndex& damage) {
        report(Damaged, input, damage.what());
    }
    if (!entry)
        return std::nullopt;

    const FileStamp stamp = input.isPresent
                                ? stampOf(input.file)
                                : FileStamp{input.listed->bytes, input.listed->modified, entry->stamp.edges};
    const bool isCurrent = stamp == entry->stamp && entry->key == m_key;
    // A log beside the traces may grow, and is not worth a word.
    if (isBystander(*entry))
        return isCurrent || !input.isPresent || isOfOtherShard ? std::move(entry) : std::nullopt;
    if (stamp != entry->stamp && !(input.wasMoved && stamp.seemsACopyOf(entry->stamp)))
        report(Changed, input);
    if (entry->key.settings != m_key.settings)
        report(OtherSettings, input);
    if (entry->key.code != m_key.code)
        report(OtherCode, input);
    if (!input.isPresent) {
        if (entry->hasSideFiles)
            report(SideFileAbsent, input);
        return entry;
    }
    // Only ranks are brought into memory later, and a snapshot beside traces is none.
    const auto isSnapshot = [](const LoadedFile& file) { return file.rank && file.rank->info.isSnapshot(); };
    const bool wantsSideFiles =
        m_options.indexFolder.empty() &&
        (entry->hasSideFiles || (m_options.withLayouts && std::ranges::any_of(entry->files, isSnapshot)));
    return !isCurrent || wantsSideFiles || (tellsOfFailure(*entry) && !isOfOtherShard) ? std::nullopt
                                                                                       : std::move(entry);
}

bool InputLoader::loadFromIndex(const PlannedInput& input, const Take& take, bool isOfOtherShard)
{
    std::optional<IndexEntry> entry = input.index ? usableEntry(input, isOfOtherShard) : std::nullopt;
    std::map<std::string, std::size_t> rankCounts;
    Origin origin{&input, 0, entry ? entry->stamp : FileStamp()};
    for (LoadedFile& file : entry ? std::span(entry->files) : std::span<LoadedFile>()) {
        attachSource(file, origin, rankCounts);
        take(std::move(file));
    }
    return entry || !input.isPresent;
}

void InputLoader::loadFromTrace(const PlannedInput& input, const ByteCounter& onRead, const Take& take)
{
    const MemoryBudget::Reservation reservation = m_budget->reserve(bytesToRead(input.file), m_stop);
    IndexEntry entry{input.index ? stampOf(input.file) : FileStamp(), m_key};
    Origin origin{&input, 0, entry.stamp};
    std::map<std::string, std::size_t> rankCounts;
    readInput(input.file, input.name, m_options.import, m_stop, onRead, [&](LoadedFile file) {
        if (file.rank) {
            attachSource(file, origin, rankCounts);
            file.digest = digestOf(*file.rank, {m_stop});
            summariseIfAsked(file);
            prepare(file, !file.source || takeRoomFor(file));
        }
        entry.hasSideFiles |= file.side.index() != 0;
        entry.files.push_back({.path = file.path,
                               .claimedRank = file.claimedRank,
                               .rank = file.summary ? file.summary->outline : nullptr,
                               .diagnostics = file.diagnostics,
                               .summary = file.summary});
        take(std::move(file));
    });
    if (input.writesEntry && (!m_options.indexFolder.empty() || !isBystander(entry)))
        tryWriting([&] { input.index->write(*input.listed, entry, input.name); });
}

LoadedFile InputLoader::join(std::span<const LoadedFile* const> captures)
{
    std::vector<std::shared_ptr<const RankSource>> sources;
    std::vector<std::shared_ptr<const Rank>> ranks;
    std::vector<std::string> paths;
    for (const LoadedFile* capture : captures) {
        sources.push_back(capture->source);
        ranks.push_back(capture->rank);
        paths.push_back(capture->path);
    }
    LoadedFile joined{.path = paths.front(), .source = m_rereading->joined(std::move(sources))};
    const bool isInMemory = std::ranges::all_of(ranks, [](const auto& rank) { return !rank->absentRows; });
    const std::vector<Origin> origins = originsOf(captures);
    const PlannedInput* first = origins.empty() ? nullptr : origins.front().input;
    std::vector<ListedCapture> listed;
    std::vector<FileStamp> stamps;
    bool canBeRead = true;
    for (const Origin& origin : origins) {
        listed.push_back({origin.input->listed, origin.nth});
        stamps.push_back(origin.stamp);
        canBeRead &= origin.input->isPresent;
    }
    try {
        if (const auto entry =
                first != nullptr && !isInMemory ? first->index->readJoined(listed, joined.path) : std::nullopt;
            entry && entry->files.size() == 1 && entry->files.front().summary &&
            (!canBeRead || (entry->key == m_key && entry->captureStamps == stamps))) {
            joined.summary = withFiles(*entry->files.front().summary, std::move(paths));
            joined.dropDetail();
            return joined;
        }
    } catch (const DamagedIndex& damage) {
        if (canBeRead)
            report(IndexFindings::Kind::Damaged, *first, damage.what());
    }

    std::uint64_t bytes = 0;
    for (const LoadedFile* capture : captures)
        bytes += capture->summary ? capture->summary->detailBytes : 0;
    const MemoryBudget::Reservation reservation = m_budget->reserve(2 * bytes, m_stop);
    try {
        for (std::size_t i = 0; i < ranks.size(); ++i)
            ranks[i] = ranks[i]->absentRows ? captures[i]->source->read(m_stop) : ranks[i];
    } catch (const DetailMissing&) {
        m_findings.add(IndexFindings::Kind::NotJoined, IndexFindings::Remedy::None, joined.path);
        return *captures.front();
    }
    joined.rank = mergeCaptures(std::move(ranks));
    joined.digest = digestOf(*joined.rank);
    summariseIfAsked(joined);
    prepare(joined, isInMemory || !joined.source);
    if (first != nullptr && first->writesEntry)
        tryWriting([&] {
            first->index->writeJoined(listed, {.key = m_key, .files = {joined}, .captureStamps = stamps}, joined.path);
        });
    return joined;
}

void InputLoader::attachSource(LoadedFile& file, Origin& origin, std::map<std::string, std::size_t>& rankCounts)
{
    const PlannedInput& input = *origin.input;
    if (!file.rank || input.file.isStream)
        return;
    file.source = m_rereading->sourceOf(input.isPresent ? std::optional(input.file) : std::nullopt, input.name,
                                        file.path, rankCounts[file.path]++);
    const std::lock_guard lock(m_mutex);
    m_origins[file.source.get()] = origin;
    ++origin.nth;
}

std::vector<InputLoader::Origin> InputLoader::originsOf(std::span<const LoadedFile* const> captures) const
{
    const std::lock_guard lock(m_mutex);
    std::vector<Origin> origins;
    for (const LoadedFile* capture : captures) {
        if (!capture->source)
            return {};
        origins.push_back(m_origins.at(capture->source.get()));
        if (!origins.back().input->index || origins.back().input->index != origins.front().input->index)
            return {};
    }
    return origins;
}

void InputLoader::summariseIfAsked(LoadedFile& file) const
{
    if (m_summarisesAll)
        file.summary = summaryOfRank(file.rank, file.digest, m_stop);
}

void InputLoader::prepare(LoadedFile& file, bool keepsDetail) const
{
    if (!file.summary && !keepsDetail)
        file.summary = summaryOfRank(file.rank, file.digest, m_stop);
    if (!keepsDetail)
        file.dropDetail();
    else if (m_options.withLayouts)
        file.layout = layOutRank(*file.rank, m_stop);
}

bool InputLoader::takeRoomFor(const LoadedFile& file)
{
    if (!m_options.indexFolder.empty())
        return false;
    const std::uint64_t detail = detailBytesOf(*file.rank, m_options.withLayouts);
    // Ranks are much alike, so this one tells what the summaries of all will take.
    const std::uint64_t summaries =
        (file.summary ? file.summary->bytes : 2 * digestBytesOf(*file.digest)) * m_plan.inputs.size();
    const std::lock_guard lock(m_mutex);
    const bool isAlone =
        m_plan.inputs.size() == 1 && m_keptBytes == 0 && !m_summarisesAll && detail <= m_budget->total();
    if (m_keptBytes + detail + summaries > m_budget->roomToKeep() && !isAlone)
        return false;
    m_keptBytes += detail;
    return true;
}

void InputLoader::tryWriting(const std::function<void()>& write)
{
    try {
        write();
    } catch (const IndexNotWritten& failure) {
        if (!m_options.indexFolder.empty())
            throw;
        const std::lock_guard lock(m_mutex);
        m_cacheFailure = cacheNotWritten(failure);
    }
}

std::vector<Diagnostic> InputLoader::diagnostics() const
{
    std::vector<Diagnostic> all = m_findings.diagnostics();
    if (const std::lock_guard lock(m_mutex); m_cacheFailure)
        all.push_back(*m_cacheFailure);
    return all;
}

} // namespace traceloom
