#include "core/base/remote_path.h"

#include "core/base/text.h"

#include <algorithm>

namespace traceloom {

std::optional<RemotePath> RemotePath::parse(const std::filesystem::path& text)
{
    if (text.has_root_path()) // such as a drive on Windows
        return std::nullopt;
    const std::string whole = pathText(text);
    const std::size_t bracket = whole.find_first_of("[:/");
    const bool hasAddress =
        bracket != std::string::npos && whole[bracket] == '[' && (bracket == 0 || whole[bracket - 1] == '@');
    const std::size_t colon = whole.find(':', hasAddress ? whole.find(']') : 0);
    if (colon == 0 || colon >= whole.find('/'))
        return std::nullopt;
    return RemotePath{whole.substr(0, colon), whole.substr(colon + 1)};
}

bool isPlainHostName(std::string_view host)
{
    const auto isPlain = [](char c) {
        return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || mentions("._-+@%:[]", {&c, 1});
    };
    const std::string_view machine = host.substr(host.rfind('@') + 1);
    const auto looksLikeOption = [](std::string_view word) { return word.starts_with('-') || word.starts_with("[-"); };
    return !machine.empty() && !looksLikeOption(host) && !looksLikeOption(machine) &&
           std::ranges::all_of(host, isPlain);
}

} // namespace traceloom
