#include "core/formats/sources/archive_reader.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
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

class MemberSource final : public ByteSource {
public:
    MemberSource(archive* reader, const std::function<void()>& reportProgress)
        : m_reader(reader), m_reportProgress(reportProgress)
    {
    }

    std::size_t read(std::span<char> into) override
    {
        const la_ssize_t count = readSome(m_reader, into);
        if (count < 0)
            failWith(m_reader);
        m_reportProgress();
        return std::size_t(count);
    }

private:
    archive* m_reader;
    const std::function<void()>& m_reportProgress;
};

void readMembers(const std::function<int(archive*)>& open, const std::function<void(std::size_t)>& onRead,
                 const MemberVisitor& visit)
{
    // libarchive gives names in the locale's encoding, and none at all if they do not fit it.
    const std::shared_ptr<void> locale = useUtf8Locale();
    const Reader owner = readerOf({archive_read_support_format_tar, archive_read_support_format_zip});
    archive* const reader = owner.get();
    if (open(reader) != ARCHIVE_OK)
        failWith(reader);

    la_int64_t reported = 0;
    const std::function<void()> reportProgress = [&] {
        const la_int64_t position = std::max(archive_filter_bytes(reader, -1), reported);
        onRead(std::size_t(position - std::exchange(reported, position)));
    };
    for (int number = 1;; ++number) {
        archive_entry* entry = nullptr;
        const int result = archive_read_next_header(reader, &entry);
        if (result == ARCHIVE_EOF)
            return;
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
            failWith(reader);
        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr)
            continue;
        const char* name = archive_entry_pathname(entry);
        visit(name != nullptr ? name : "member " + std::to_string(number),
              std::make_unique<MemberSource>(reader, reportProgress));
    }
}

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

void forEachArchiveMember(const std::filesystem::path& path, const std::function<void(std::size_t)>& onRead,
                          const MemberVisitor& visit)
{
    constexpr std::size_t blockBytes = 128 * 1024;
    readMembers([&](archive* reader) { return archive_read_open_filename(reader, pathText(path).c_str(), blockBytes); },
                onRead, visit);
}

void forEachArchiveMember(ByteSourcePtr source, const MemberVisitor& visit)
{
    Feed feed(std::move(source));
    readMembers([&](archive* reader) { return feed.openIn(reader); }, [](std::size_t) {}, visit);
    feed.rethrow();
}

} // namespace traceloom
