#include "core/storage/files/whole_file.h"

#include "core/base/system.h"
#include "core/base/text.h"

#include <array>
#include <fstream>
#include <random>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

// A link stays a link, also if it leads to no file yet.
fs::path linkTarget(fs::path path)
{
    for (int linksLeft = 40; linksLeft > 0 && fs::is_symlink(path); --linksLeft)
        path = path.parent_path() / fs::read_symlink(path);
    return path;
}

} // namespace

std::string readWholeFile(const fs::path& path)
{
    constexpr std::size_t mostBytes = 16 << 20;
    errno = 0;
    std::ifstream file(path, std::ios::binary);
    std::string text;
    for (std::array<char, 4096> block{}; file && text.size() <= mostBytes;)
        text.append(block.data(), std::size_t(file.read(block.data(), block.size()).gcount()));
    if (text.size() > mostBytes)
        throw BadFile("it is over the limit of 16 MB");
    if (!file.eof())
        throw BadFile(std::generic_category().message(errno));
    return text;
}

void replaceFile(const fs::path& path, std::string_view content, std::optional<fs::perms> permissions)
{
    std::random_device random;
    const fs::path unfinished =
        path.parent_path() / std::to_string(std::uint64_t(random()) << 32 | random()).append(unfinishedEnding);
    std::error_code ignored;
    try {
        writeDurably(unfinished, content);
        if (permissions)
            fs::permissions(unfinished, *permissions, ignored);
        fs::rename(unfinished, path);
    } catch (const std::system_error&) {
        fs::remove(unfinished, ignored);
        throw;
    }
}

void writeWholeFile(const fs::path& path, std::string_view content)
{
    try {
        if (const fs::file_status old = fs::status(path); fs::is_other(old) || fs::is_directory(old))
            writeDurably(path, content); // a device or a pipe must not be replaced
        else if (!fs::exists(old))
            replaceFile(linkTarget(path), content);
        else if (std::ofstream(path, std::ios::app).is_open()) // a rename would not mind that it is read-only
            replaceFile(linkTarget(path), content, old.permissions());
        else
            throw std::system_error(errno, std::generic_category());
    } catch (const std::system_error& error) {
        throw std::runtime_error(pathText(path) + ": Could not be written: " + error.code().message() + ".");
    }
}

} // namespace traceloom
