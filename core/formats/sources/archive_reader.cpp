#include "core/formats/sources/archive_reader.h"

#include "core/base/columns.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace traceloom {
namespace {

using Reader = std::unique_ptr<archive, decltype(&archive_read_free)>;
using Support = int (*)(archive*);

// For a compression that it was built without, libarchive warns and would run another program.
std::vector<Support> builtInFilters()
{
    std::vector<Support> filters{archive_read_support_filter_gzip, archive_read_support_filter_zstd,
                                 archive_read_support_filter_xz,   archive_read_support_filter_lzma,
                                 archive_read_support_filter_lzip, archive_read_support_filter_bzip2,
                                 archive_read_support_filter_lz4,  archive_read_support_filter_compress};
    std::erase_if(filters, [](Support support) {
        const Reader trial(archive_read_new(), archive_read_free);
        return !trial || support(trial.get()) != ARCHIVE_OK;
    });
    return filters;
}

Reader readerOf(std::initializer_list<Support> formats, bool decompresses = true)
{
    static const std::vector<Support> filters = builtInFilters();
    Reader reader(archive_read_new(), archive_read_free);
    if (!reader)
        throw std::bad_alloc();
    for (const Support support : formats)
        support(reader.get());
    for (const Support support : std::span(filters).first(decompresses ? filters.size() : 0))
        support(reader.get());
    return reader;
}

Reader streamReader()
{
    return readerOf({archive_read_support_format_raw, archive_read_support_format_empty});
}

[[noreturn]] void failWith(archive* reader, const char* what = "the archive is damaged, cut short or encrypted")
{
    const char* cause = archive_error_string(reader);
    throw ReadError(what + (cause != nullptr ? " (" + std::string(cause) + ")" : ""));
}

// Little at a time, since a fault loses what the same call has unpacked.
la_ssize_t readSome(archive* reader, std::span<char> into)
{
    return archive_read_data(reader, into.data(), std::min<std::size_t>(into.size(), 16 * 1024));
}

// Hands a source's bytes to libarchive. No exception may pass through that, so one ends its input and is thrown once
// the input is used up.
class Feed {
public:
    explicit Feed(ByteSourcePtr source) : m_source(std::move(source)) {}

    int openIn(archive* reader) { return archive_read_open(reader, this, nullptr, next, nullptr); }
    void rethrow() const
    {
        if (m_failure)
            std::rethrow_exception(m_failure);
    }

private:
    static la_ssize_t next(archive*, void* feed, const void** bytes)
    {
        auto& self = *static_cast<Feed*>(feed);
        *bytes = self.m_input.data();
        try {
            return self.m_failure ? 0 : la_ssize_t(self.m_source->read(self.m_input));
        } catch (...) {
            self.m_failure = std::current_exception();
            return 0;
        }
    }

    ByteSourcePtr m_source;
    std::vector<char> m_input = std::vector<char>(64 * 1024);
    std::exception_ptr m_failure;
};

class FilteredSource final : public ByteSource {
public:
    explicit FilteredSource(ByteSourcePtr compressed) : m_feed(std::move(compressed))
    {
        archive_entry* entry = nullptr;
        if (m_feed.openIn(m_reader.get()) != ARCHIVE_OK)
            fail();
        const int result = archive_read_next_header(m_reader.get(), &entry);
        m_isEmpty = result == ARCHIVE_EOF;
        if (result != ARCHIVE_OK && !m_isEmpty)
            fail();
    }

    std::size_t read(std::span<char> into) override
    {
        const la_ssize_t count = m_isEmpty ? 0 : readSome(m_reader.get(), into);
        if (count < 0)
            fail();
        if (count == 0)
            m_feed.rethrow();
        return std::size_t(count);
    }

private:
    [[noreturn]] void fail() const
    {
        m_feed.rethrow();
        failWith(m_reader.get(), "the compressed stream is damaged or cut short");
    }

    Feed m_feed;
    Reader m_reader = streamReader();
    bool m_isEmpty = false;
};

// One pass through an archive's headers.
class HeaderWalk {
public:
    explicit HeaderWalk(const std::filesystem::path& path)
    {
        constexpr std::size_t blockBytes = 128 * 1024;
        const std::shared_ptr<void> locale = useUtf8Locale();
        if (archive_read_open_filename(reader(), pathText(path).c_str(), blockBytes) != ARCHIVE_OK)
            fail();
    }
    explicit HeaderWalk(ByteSourcePtr source) : m_feed(std::in_place, std::move(source))
    {
        if (m_feed->openIn(reader()) != ARCHIVE_OK)
            fail();
    }

    archive* reader() const { return m_reader.get(); }
    // Of the present header, from 1.
    int number() const { return m_number; }

    // Null at the end.
    archive_entry* next()
    {
        archive_entry* entry = nullptr;
        const int result = archive_read_next_header(reader(), &entry);
        if (result == ARCHIVE_EOF && m_feed)
            m_feed->rethrow();
        else if (result != ARCHIVE_EOF && result != ARCHIVE_OK && result != ARCHIVE_WARN)
            fail();
        ++m_number;
        return result != ARCHIVE_EOF ? entry : nullptr;
    }

    std::size_t read(std::span<char> into) const
    {
        const la_ssize_t count = readSome(reader(), into);
        if (count < 0)
            fail();
        return std::size_t(count);
    }

private:
    [[noreturn]] void fail() const { failWith(reader()); }

    std::optional<Feed> m_feed;
    Reader m_reader = readerOf({archive_read_support_format_tar, archive_read_support_format_zip});
    int m_number = 0;
};

class CallbackSource final : public ByteSource {
public:
    explicit CallbackSource(std::function<std::size_t(std::span<char>)> read) : m_read(std::move(read)) {}

    std::size_t read(std::span<char> into) override { return m_read(into); }

private:
    std::function<std::size_t(std::span<char>)> m_read;
};

// Gives the same bytes, and then the same error if there was one.
ByteSourcePtr readAhead(ByteSource& source, std::size_t size)
{
    auto bytes = std::make_shared<PlainColumn<char>>(size);
    std::size_t held = 0;
    std::exception_ptr failure;
    try {
        while (const std::size_t count = held < size ? source.read(std::span(*bytes).subspan(held)) : 0)
            held += count;
    } catch (const ReadError&) {
        failure = std::current_exception();
    }
    return std::make_unique<CallbackSource>(
        [bytes, failure, rest = std::string_view(bytes->data(), held)](std::span<char> into) mutable {
            if (rest.empty() && failure)
                std::rethrow_exception(failure);
            const std::size_t count = rest.copy(into.data(), into.size());
            rest.remove_prefix(count);
            return count;
        });
}

// A zip file's members are packed one by one, so each thread can unpack its own. Walks only go forward, and are used
// again, since a new one has to pass all headers before its member.
class ZipWalks {
public:
    explicit ZipWalks(std::filesystem::path path) : m_path(std::move(path)) {}

    ByteSourcePtr member(int number)
    {
        return std::make_unique<CallbackSource>(
            [this, number, walk = std::shared_ptr<HeaderWalk>()](std::span<char> into) mutable {
                walk = walk ? walk : walkTo(number);
                return walk->read(into);
            });
    }

private:
    std::shared_ptr<HeaderWalk> walkTo(int number)
    {
        std::unique_lock lock(m_mutex);
        const auto idle = std::ranges::find_if(m_idle, [&](const auto& own) { return own->number() < number; });
        std::unique_ptr<HeaderWalk> walk = idle != m_idle.end() ? std::move(*idle) : nullptr;
        std::erase(m_idle, nullptr);
        lock.unlock();
        walk = walk ? std::move(walk) : std::make_unique<HeaderWalk>(m_path);
        const std::shared_ptr<void> locale = useUtf8Locale();
        while (walk->number() < number) {
            if (walk->next() == nullptr)
                throw ReadError("the archive has changed while it was read");
        }
        return {walk.release(), [this](HeaderWalk* used) {
                    const std::lock_guard again(m_mutex);
                    m_idle.emplace_back(used);
                }};
    }

    const std::filesystem::path m_path;
    std::mutex m_mutex;
    std::vector<std::unique_ptr<HeaderWalk>> m_idle;
};

class MemberReader final : public ArchiveReader {
public:
    MemberReader(const std::filesystem::path& path, std::function<void(std::size_t)> onRead, bool isZip)
        : m_walk(path), m_onRead(std::move(onRead))
    {
        if (isZip)
            m_zip.emplace(path);
    }
    explicit MemberReader(ByteSourcePtr source) : m_walk(std::move(source)) {}

    std::optional<ArchiveMember> next(const std::function<bool(const std::string&)>& isWanted) override
    {
        // libarchive gives names in the locale's encoding, and none at all if they do not fit it.
        const std::shared_ptr<void> locale = useUtf8Locale();
        while (archive_entry* const entry = m_walk.next()) {
            reportProgress();
            const char* const given = archive_entry_pathname(entry);
            std::string name = given != nullptr ? given : "member " + std::to_string(m_walk.number());
            if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr && isWanted(name))
                return presentMember(std::move(name), archive_entry_size(entry));
        }
        return std::nullopt;
    }

private:
    ArchiveMember presentMember(std::string name, la_int64_t size)
    {
        // A larger member is not held in memory. Other threads then help with its chunks.
        constexpr la_int64_t mostBytesReadAhead = 64 << 20;
        if (m_zip)
            return {std::move(name), m_zip->member(m_walk.number()), true};
        auto content = std::make_unique<CallbackSource>([this](std::span<char> into) {
            const std::size_t count = m_walk.read(into);
            reportProgress();
            return count;
        });
        if (size > 0 && size <= mostBytesReadAhead)
            return {std::move(name), readAhead(*content, std::size_t(size)), true};
        return {std::move(name), std::move(content)};
    }

    void reportProgress()
    {
        const la_int64_t position = std::max(archive_filter_bytes(m_walk.reader(), -1), m_reported);
        m_onRead(std::size_t(position - std::exchange(m_reported, position)));
    }

    HeaderWalk m_walk;
    std::optional<ZipWalks> m_zip;
    std::function<void(std::size_t)> m_onRead = [](std::size_t) {};
    la_int64_t m_reported = 0;
};

} // namespace

bool isOtherCompression(std::string_view firstBytes)
{
    // Opening fails where libarchive knows the compression, and wants more than these bytes.
    const Reader reader = streamReader();
    return !firstBytes.empty() &&
           (archive_read_open_memory(reader.get(), firstBytes.data(), firstBytes.size()) != ARCHIVE_OK ||
            archive_filter_code(reader.get(), 0) != ARCHIVE_FILTER_NONE);
}

ByteSourcePtr inflateOther(ByteSourcePtr compressed)
{
    return std::make_unique<FilteredSource>(std::move(compressed));
}

bool isArchive(std::string_view firstBytes)
{
    // A block of zeros would pass for an empty tar file.
    if (firstBytes.empty() || firstBytes.front() == '\0')
        return false;
    const Reader reader = readerOf({archive_read_support_format_tar}, false);
    return firstBytes.starts_with("PK\3\4") ||
           archive_read_open_memory(reader.get(), firstBytes.data(), firstBytes.size()) == ARCHIVE_OK;
}

std::unique_ptr<ArchiveReader> openArchive(const std::filesystem::path& path, std::function<void(std::size_t)> onRead)
{
    ByteSourcePtr source = openFile(path);
    const std::string_view first = peek(source, 2);
    // ISA-L inflates several times as fast as the zlib in libarchive.
    if (first == "\x1F\x8B")
        return openArchive(decoded(openFile(path, std::move(onRead))));
    return std::make_unique<MemberReader>(path, std::move(onRead), first == "PK");
}

std::unique_ptr<ArchiveReader> openArchive(ByteSourcePtr source)
{
    return std::make_unique<MemberReader>(std::move(source));
}

} // namespace traceloom
