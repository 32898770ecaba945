#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::kit {

std::string normalize_line_endings(std::string_view text) {
    std::string normalized;
    normalized.reserve(text.size());
    for (std::size_t end = text.find('\r'); end != std::string_view::npos; end = text.find('\r')) {
        normalized.append(text.substr(0, end)) += '\n';
        text.remove_prefix(end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    }
    normalized += text;
    return normalized;
}

bool has_cr_line_endings(std::string_view text) {
    return !trim(text).contains('\n') && text.contains('\r');
}

} // namespace gatehouse::kit
