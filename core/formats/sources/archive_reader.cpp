#include "core/formats/sources/archive_reader.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <archive.h>
#include <archive_entry.h>

#include <utility>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace traceloom {
namespace {

[[noreturn]] void failWith(archive* reader)
{
    const char* cause = archive_error_string(reader);
    throw ReadError("the archive is damaged, cut short or encrypted" +
                    (cause != nullptr ? " (" + std::string(cause) + ")" : ""));
}

class MemberSource final : public ByteSource {
public:
    MemberSource(archive* reader, const std::function<void()>& reportProgress)
        : m_reader(reader), m_reportProgress(reportProgress)
    {
    }

    std::size_t read(std::span<char> into) override
    {
        // Little at a time, since a fault loses what the same call has unpacked.
        const la_ssize_t count =
            archive_read_data(m_reader, into.data(), std::min<std::size_t>(into.size(), 16 * 1024));
        if (count < 0)
            failWith(m_reader);
        m_reportProgress();
        return std::size_t(count);
    }

private:
    archive* m_reader;
    const std::function<void()>& m_reportProgress;
};

} // namespace

bool isArchive(std::string_view firstBytes)
{
    constexpr std::size_t checksumAt = 148;
    constexpr std::size_t magicAt = 257;
    const bool isTar =
        firstBytes.size() > magicAt && firstBytes.substr(magicAt).starts_with("ustar") &&
        firstBytes.substr(checksumAt, 8).find_first_not_of({"01234567 \0", 10}) == std::string_view::npos;
    return isTar || firstBytes.starts_with("PK\3\4");
}

void forEachArchiveMember(const std::filesystem::path& path, const std::function<void(std::size_t)>& onRead,
                          const std::function<void(const std::string&, ByteSourcePtr)>& visit)
{
    // libarchive gives names in the locale's encoding, and none at all if they do not fit it.
    const std::shared_ptr<void> locale = useUtf8Locale();
    const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
    archive* const reader = owner.get();
    if (reader == nullptr)
        throw std::bad_alloc();
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_tar(reader);
    archive_read_support_format_zip(reader);
    constexpr std::size_t blockBytes = 128 * 1024;
    const int opened = archive_read_open_filename(reader, pathText(path).c_str(), blockBytes);
    if (opened != ARCHIVE_OK)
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

} // namespace traceloom
