#include "core/base/paths.h"

#include <algorithm>

namespace traceloom {

std::filesystem::path absolutePath(const std::filesystem::path& path)
{
    std::error_code error;
    const std::filesystem::path whole = std::filesystem::absolute(path, error).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

std::filesystem::path commonFolder(const std::vector<std::filesystem::path>& files)
{
    std::filesystem::path common = files.front().parent_path();
    for (const std::filesystem::path& file : files) {
        while (std::mismatch(common.begin(), common.end(), file.begin(), file.end()).first != common.end())
            common = common.has_relative_path() ? common.parent_path() : std::filesystem::path();
    }
    return common;
}

} // namespace traceloom
