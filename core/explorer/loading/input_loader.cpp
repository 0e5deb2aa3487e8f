#include "core/explorer/loading/input_loader.h"

#include "core/base/column_memory.h"
#include "core/explorer/loading/load_observer.h"
#include "core/formats/json/event_parser.h"
#include "core/layout/rank_layout.h"
#include "core/storage/summarise.h"
#include "core/structure/ranks/capture_merge.h"
#include "core/structure/steps/rank_digest.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include <set>

namespace traceloom {

namespace fs = std::filesystem;

namespace {

bool isBystander(const IndexEntry& entry)
{
    return !entry.hasSideFiles && std::ranges::all_of(entry.files, [](const LoadedFile& file) {
        return !file.rank && std::ranges::all_of(file.diagnostics, [](const Diagnostic& note) {
            return note.severity == Severity::Info;
        });
    });
}

bool isOnlySideFile(const IndexEntry& entry)
{
    return entry.hasSideFiles && entry.rankCount() == 0;
}

bool hasSoundCopy(const PlannedInput& input, const IndexEntry& entry)
{
    return entry.copyChecksum != 0 && checksumOfFile(input.index->copyPath(*input.listed)) == entry.copyChecksum;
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
      m_key(summaryKeyFor(m_options.import)),
      m_cache(m_options.cache.empty() ? nullptr : std::make_shared<SliceCache>(m_options.cache, m_options.cacheBytes)),
      m_parsers(std::make_shared<json::ParserPool>()), m_keptBytes(m_options.memoryHeld)
{
    limitResidentMemory(m_budget->total());
    // A view may want other ranks than those that were read first, and only a rank with a summary can make room.
    std::uint64_t bytes = m_keptBytes;
    for (const PlannedInput& input : plan.inputs) {
        bytes += bytesToRead(input.file);
        m_summarisesAll |= input.index != nullptr;
    }
    m_summarisesAll |= m_options.observer != nullptr;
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

    if (input.file.path == input.index->copyPath(*input.listed) && !hasSoundCopy(input, *entry)) {
        m_findings.add(Damaged, IndexFindings::Remedy::None, pathText(input.file.path), "its checksum is wrong");
        return entry;
    }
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
    if (!isCurrent || wantsSideFiles || (!isOfOtherShard && (tellsOfFailure(*entry) || lacksSlices(input, *entry))))
        return std::nullopt;
    return entry;
}

bool InputLoader::lacksSlices(const PlannedInput& input, const IndexEntry& entry)
{
    if (!m_options.storesSlices && !input.index->takesSlices())
        return false;
    if (isOnlySideFile(entry) && !m_options.isIndexInCache)
        return !hasSoundCopy(input, entry);
    return std::ranges::any_of(slicesKeysOf(entry, input.name), [&](const SlicesKey& key) {
        if (m_options.isIndexInCache && !m_cache)
            return false;
        const fs::path path = m_options.isIndexInCache ? m_cache->pathOf(key) : input.index->path() / key.fileName;
        if (std::error_code error; !fs::exists(path, error))
            return true;
        try {
            const SliceFile file(path, key.identity);
            file.layout(file.rank());
            return false;
        } catch (const DamagedIndex& damage) {
            report(IndexFindings::Kind::Damaged, input, damage.what());
            return true;
        }
    });
}

bool InputLoader::loadFromIndex(const PlannedInput& input, const Take& take, bool isOfOtherShard)
{
    std::optional<IndexEntry> entry = input.index ? usableEntry(input, isOfOtherShard) : std::nullopt;
    std::map<std::string, std::size_t> rankCounts;
    Origin origin{&input, 0, entry ? entry->stamp : FileStamp()};
    for (LoadedFile& file : entry ? std::span(entry->files) : std::span<LoadedFile>()) {
        if (file.rank)
            attachSource(file, *entry, origin, rankCounts[file.path]++);
        take(file);
    }
    const bool isLoaded = entry || !input.isPresent;
    if (isLoaded && m_options.observer != nullptr)
        m_options.observer->loaded(input, entry.value_or(IndexEntry()));
    return isLoaded;
}

void InputLoader::loadFromTrace(const PlannedInput& input, const ByteCounter& onRead, const Take& take)
{
    const MemoryBudget::Reservation reservation = m_budget->reserve(bytesToRead(input.file), m_stop);
    IndexEntry entry{input.index || m_options.observer != nullptr ? stampOf(input.file) : FileStamp(), m_key};
    Origin origin{&input, 0, entry.stamp};
    std::map<std::string, std::size_t> rankCounts;
    const bool fillsIndex = input.index && input.index->takesSlices();
    const bool fillsCache = m_cache && input.index;
    std::vector<fs::path> newSlices;

    std::set<const Rank*> kept;
    const auto prepareRank = [&](LoadedFile& file, std::size_t ranksOfFile) {
        file.digest = digestOf(*file.rank, {m_stop});
        summariseIfAsked(file);
        const bool keepsDetail = input.file.isStream || takeRoomFor(file, ranksOfFile);
        prepare(file, keepsDetail, fillsIndex || (fillsCache && !m_cache->isFull()));
        if (const std::lock_guard lock(m_mutex); keepsDetail)
            kept.insert(file.rank.get());
    };
    const auto storeSlices = [&](const LoadedFile& file, const SlicesKey& key) {
        const SliceFileContent content(key.identity, *file.rank, *file.layout);
        if (!fillsIndex) {
            m_cache->add(key, content);
            return;
        }
        const fs::path path = input.index->path() / key.fileName;
        if (std::error_code error; !fs::exists(path, error))
            newSlices.push_back(path);
        writeIndexFile(path, [&](const ByteSink& sink) { content.writeTo(sink); });
    };
    const auto takeFile = [&](LoadedFile file) {
        if (file.rank && !input.file.isStream) {
            const std::size_t nth = rankCounts[file.path]++;
            if (!file.rank->absentRows && file.layout && (fillsIndex || fillsCache))
                tryWriting([&] { storeSlices(file, slicesKeyOf(entry, file, nth, input.name)); });
            attachSource(file, entry, origin, nth);
            if (const std::lock_guard lock(m_mutex); kept.erase(file.rank.get()) == 0)
                file.dropDetail();
        }
        entry.hasSideFiles |= file.side.index() != 0;
        entry.files.push_back({.path = file.path,
                               .claimedRank = file.claimedRank,
                               .rank = file.summary ? file.summary->outline : nullptr,
                               .diagnostics = file.diagnostics,
                               .side = m_options.observer != nullptr ? file.side : SideFile(),
                               .summary = file.summary,
                               .source = file.source});
        take(std::move(file));
    };
    ImportOptions import = m_options.import;
    import.limits.parsers = m_parsers;
    readInput(input.file, input.name, import, m_stop, onRead, {prepareRank, takeFile});
    if (fillsIndex && isOnlySideFile(entry)) {
        input.index->writeCopy(*input.listed, input.file.path);
        entry.copyChecksum = checksumOfFile(input.index->copyPath(*input.listed));
    }
    try {
        if (input.writesEntry && (!m_options.indexFolder.empty() || !isBystander(entry)))
            tryWriting([&] { input.index->write(*input.listed, entry, input.name); });
    } catch (const IndexNotWritten&) {
        std::error_code ignored;
        for (const fs::path& path : newSlices)
            fs::remove(path, ignored);
        throw;
    }
    if (m_options.observer != nullptr)
        m_options.observer->loaded(input, entry);
}

std::shared_ptr<const RankSource> InputLoader::sourceOfJoined(std::span<const LoadedFile* const> captures) const
{
    std::vector<std::shared_ptr<const RankSource>> sources(captures.size());
    std::ranges::transform(captures, sources.begin(), &LoadedFile::source);
    return m_rereading->joined(std::move(sources));
}

LoadedFile InputLoader::join(std::span<const LoadedFile* const> captures)
{
    std::vector<std::shared_ptr<const Rank>> ranks;
    std::vector<std::string> paths;
    for (const LoadedFile* capture : captures) {
        ranks.push_back(capture->rank);
        paths.push_back(capture->path);
    }
    LoadedFile joined{.path = paths.front(), .source = sourceOfJoined(captures)};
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

void InputLoader::attachSource(LoadedFile& file, const IndexEntry& entry, Origin& origin, std::size_t nth)
{
    const PlannedInput& input = *origin.input;
    file.source =
        m_rereading->sourceOf(input.isPresent ? std::optional(input.file) : std::nullopt, input.name, file, nth);
    const SlicesKey key = input.index ? slicesKeyOf(entry, file, nth, input.name) : SlicesKey();
    if (input.index)
        file.source = storedSource({key, input.index->path(), m_cache}, file.summary->outline, std::move(file.source));
    const std::lock_guard lock(m_mutex);
    m_slicesNames.insert(key.fileName);
    m_origins[file.source.get()] = origin;
    ++origin.nth;
}

std::vector<InputLoader::Origin> InputLoader::originsOf(std::span<const LoadedFile* const> captures) const
{
    const std::lock_guard lock(m_mutex);
    std::vector<Origin> origins;
    for (const LoadedFile* capture : captures) {
        if (!m_origins.contains(capture->source.get()))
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

void InputLoader::prepare(LoadedFile& file, bool keepsDetail, bool storesSlices) const
{
    if (!file.summary && !keepsDetail)
        file.summary = summaryOfRank(file.rank, file.digest, m_stop);
    if (storesSlices || (keepsDetail && m_options.withLayouts))
        file.layout = layOutRank(*file.rank, m_stop);
    else if (!keepsDetail)
        file.dropDetail();
}

bool InputLoader::takeRoomFor(const LoadedFile& file, std::size_t ranksOfFile)
{
    if (!m_options.indexFolder.empty() || m_options.observer != nullptr)
        return false;
    const std::uint64_t detail = detailBytesOf(*file.rank, m_options.withLayouts);
    // Ranks are much alike, so this one tells what the summaries of all will take.
    const std::uint64_t summaries =
        (file.summary ? file.summary->bytes : 2 * digestBytesOf(*file.digest)) * m_plan.inputs.size() * ranksOfFile;
    const std::lock_guard lock(m_mutex);
    const bool isAlone =
        m_plan.inputs.size() * ranksOfFile == 1 && m_keptBytes == 0 && !m_summarisesAll && detail <= m_budget->total();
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
    if (m_options.storesSlices && m_cache && m_cache->isFull())
        all.push_back({Severity::Warning, "cache-full",
                       "Not all slices were stored: the cache has reached its size limit of " +
                           formatBytes(double(m_options.cacheBytes)) +
                           ", or its disk has less than 1 GB free. Use -o to write them to another folder."});
    return all;
}

} // namespace traceloom
