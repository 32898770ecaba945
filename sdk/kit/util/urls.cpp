#include <gatehouse/kit/slices.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/urls.hpp>

#include <algorithm>

namespace gatehouse::kit {
namespace {

/// Paths under these schemes often contain `@`: `/@scope/name`, `/project.git@v1`.
bool is_web_scheme(std::string_view scheme) {
    return scheme.contains("http") || scheme.contains("ssh") ||
           is_one_of(scheme, {"git", "ws", "wss"});
}

/// Whether the `@` at `offset` is in the value of a parameter that follows the host at
/// `host_start`.
bool is_in_parameter(std::string_view rest, std::size_t host_start, std::size_t offset) {
    const std::string_view query = slice_after(rest.substr(host_start, offset - host_start), "?;");
    const std::string_view value_end = slice_before(rest.substr(offset + 1), "&;");
    return query.contains('=') && value_end.find_first_of("/:") == std::string_view::npos;
}

/// Whether the first `@`, at `offset`, follows `host:port/` and not `user:digits/`.
bool is_after_port(std::string_view scheme, std::string_view rest, std::size_t colon,
                   std::size_t offset) {
    const std::string_view port = slice_before(rest.substr(colon + 1), "/?#;,");
    return is_number(port) && (has_leading_host(rest) || is_in_parameter(rest, colon, offset) ||
                               (is_web_scheme(scheme) && rest[offset - 1] == '/'));
}

} // namespace

bool has_leading_host(std::string_view text) {
    const std::string_view host = slice_before(text, ":/?#;,");
    const std::string_view last_label = host.substr(host.rfind('.') + 1);
    return host == "localhost" || std::ranges::count(host, '.') == 3 ||
           (host.contains('.') && last_label.size() > 1 &&
            std::ranges::all_of(last_label, is_letter));
}

std::optional<std::size_t> find_password_end(std::string_view scheme, std::string_view rest) {
    rest = rest.substr(0, k_max_url_length);
    const std::size_t colon = rest.find_first_of(":/[?;");
    if (colon == std::string_view::npos || rest[colon] != ':') {
        return std::nullopt;
    }
    std::size_t end = rest.find('@', colon);
    // In `git@host:22/a@b` the colon follows a host, and in `me@corp:secret@host` a user.
    const bool has_user_and_port = rest.substr(0, colon).contains('@') &&
                                   is_number(slice_before(rest.substr(colon + 1), "/?;,"));
    if (end == std::string_view::npos || has_user_and_port ||
        is_after_port(scheme, rest, colon, end)) {
        return std::nullopt;
    }
    for (std::size_t next = end; (next = rest.find('@', next + 1)) != std::string_view::npos;) {
        const bool is_in_path = is_web_scheme(scheme) && has_leading_host(rest.substr(end + 1)) &&
                                rest.find('/', end) < next &&
                                !has_leading_host(rest.substr(next + 1));
        if (!is_in_path && !is_in_parameter(rest, end, next)) {
            end = next;
        }
    }
    return end;
}

} // namespace gatehouse::kit
