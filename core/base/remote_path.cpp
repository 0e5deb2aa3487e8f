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
    const auto isWord = [](std::string_view text, std::string_view signs) {
        return !text.empty() && !text.starts_with('-') && std::ranges::all_of(text, [&](char c) {
            return isDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || mentions(signs, {&c, 1});
        });
    };
    const std::size_t at = host.rfind('@');
    const std::string_view machine = host.substr(at + 1);
    const bool isAddress = machine.starts_with('[') && machine.ends_with(']');
    return (at == std::string_view::npos || isWord(host.substr(0, at), "._-+@")) &&
           (isAddress ? isWord(machine.substr(1, machine.size() - 2), ".-:%") : isWord(machine, "._-+"));
}

} // namespace traceloom
