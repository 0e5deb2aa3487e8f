#include "core/storage/files/whole_file.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#include <array>
#include <fstream>
#include <random>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

using Maker = std::function<void(const fs::path&)>;

// A link stays a link, also if it leads to no file yet.
fs::path linkTarget(fs::path path)
{
    for (int linksLeft = 40; linksLeft > 0 && fs::is_symlink(path); --linksLeft)
        path = path.parent_path() / fs::read_symlink(path);
    return path;
}

fs::path unfinishedBeside(const fs::path& path)
{
    std::random_device random;
    return path.parent_path() / std::to_string(std::uint64_t(random()) << 32 | random()).append(unfinishedEnding);
}

void namingFailures(const fs::path& path, const std::function<void()>& write)
{
    try {
        write();
    } catch (const std::system_error& error) {
        throw std::runtime_error(pathText(path) + ": Could not be written: " + error.code().message() + ".");
    }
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

void replaceFile(const fs::path& path, const Maker& make)
{
    const fs::path unfinished = unfinishedBeside(path);
    try {
        make(unfinished);
        fs::rename(unfinished, path);
    } catch (...) {
        std::error_code ignored;
        fs::remove_all(unfinished, ignored);
        throw;
    }
}

void writeWholeFile(const fs::path& path, std::string_view content)
{
    writeWholeFile(path, [&](const ByteSink& sink) { sink(content); });
}

void writeWholeFile(const fs::path& path, const std::function<void(const ByteSink&)>& write)
{
    if (std::error_code error; fs::is_other(path, error))
        namingFailures(path, [&] { writeDurably(path, write); }); // a device or a pipe must not be replaced
    else
        makeWholeFile(path, [&](const fs::path& unfinished) { writeDurably(unfinished, write); });
}

void makeWholeFile(const fs::path& path, const Maker& make)
{
    namingFailures(path, [&] {
        const fs::file_status old = fs::status(path);
        if (fs::is_other(old))
            throw std::system_error(std::make_error_code(std::errc::invalid_seek));
        // A rename would not mind that it is read-only.
        if (fs::exists(old) && !std::ofstream(path, std::ios::app).is_open())
            throw std::system_error(errno, std::generic_category());
        replaceFile(linkTarget(path), [&](const fs::path& unfinished) {
            make(unfinished);
            if (std::error_code ignored; fs::exists(old))
                fs::permissions(unfinished, old.permissions(), ignored);
        });
    });
}

void makeWholeFolder(const fs::path& path, const Maker& fill)
{
    namingFailures(path, [&] {
        const fs::path target = linkTarget(absolutePath(path));
        const fs::path former = unfinishedBeside(target);
        replaceFile(target, [&](const fs::path& unfinished) {
            fs::create_directory(unfinished);
            fill(unfinished);
            if (std::error_code ignored; fs::exists(target)) {
                fs::permissions(unfinished, fs::status(target).permissions(), ignored);
                fs::rename(target, former);
            }
        });
        fs::remove_all(former);
    });
}

} // namespace traceloom
