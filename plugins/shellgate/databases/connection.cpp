#include "databases/connection.hpp"

#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/urls.hpp>

#include <arpa/inet.h>

#include <algorithm>
#include <array>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;
constexpr std::size_t k_not_found = Text::npos;
constexpr Text k_unknown_host = "an unknown host: the address is ambiguous";

Text get_text_before(Text text, Text delimiters) {
    return text.substr(0, text.find_first_of(delimiters));
}

Text drop_prefix(Text text, std::size_t size) {
    return text.substr(std::min(size, text.size()));
}

/// The parameters of one connection. Keys are lowercased, with spaces removed.
class ConnectionParameters {
public:
    void add_parameter(Text key, Text value) {
        std::string name = kit::to_lowercase(kit::trim(key));
        std::erase(name, ' ');
        m_parameters.emplace_back(std::move(name), kit::trim(value));
    }

    /// Returns the last value of any of the synonymous `keys`, or an empty string.
    Text find_value(std::initializer_list<Text> keys) const {
        Text found;
        for (const auto& [key, value] : m_parameters) {
            found = kit::is_one_of(key, keys) ? value : found;
        }
        return found;
    }

private:
    std::vector<std::pair<std::string, Text>> m_parameters;
};

/// Removes a value from `text` and returns it. The value is quoted, or ends at one of
/// `delimiters`. Escape sequences are not decoded.
Text take_value(Text& text, Text delimiters, bool backslash_escapes) {
    text = drop_prefix(text, text.find_first_not_of(" \t"));
    if (!text.starts_with('"') && !text.starts_with('\'')) {
        const Text value = get_text_before(text, delimiters);
        text = drop_prefix(text, value.size() + 1);
        return value;
    }
    const char quote = text[0];
    std::size_t end = 1;
    for (; end < text.size(); ++end) {
        const bool doubled = text[end] == quote && drop_prefix(text, end + 1).starts_with(quote);
        if (doubled || (backslash_escapes && text[end] == '\\')) {
            ++end;
        } else if (text[end] == quote) {
            break;
        }
    }
    const Text value = text.substr(1, end - 1);
    text = drop_prefix(text, end + 1);
    return value;
}

ConnectionParameters parse_connection_parameters(Text text, Text separators,
                                                 bool backslash_escapes = false) {
    ConnectionParameters parameters;
    for (std::size_t equals = text.find('='); equals != k_not_found; equals = text.find('=')) {
        const Text key = kit::trim(text.substr(0, equals));
        text.remove_prefix(equals + 1);
        parameters.add_parameter(key.substr(key.find_last_of(separators) + 1),
                                 take_value(text, separators, backslash_escapes));
    }
    return parameters;
}

bool is_database_file(Text source) {
    const std::string name = kit::to_lowercase(source);
    const auto has_suffix = [&](Text suffix) { return name.ends_with(suffix); };
    // `db.example/orcl` is Oracle's host and service.
    const bool has_domain = get_text_before(name, "/").find_last_of('.') + 1 > 2;
    const bool is_path = name.contains('/') && !name.starts_with("//") && !has_domain &&
                         name.find_first_of(":(@") == k_not_found;
    return is_path || name.starts_with("file:") || name.starts_with("|datadirectory|") ||
           std::ranges::any_of(std::to_array<Text>({":memory:", ".db", ".sqlite", ".sqlite3"}),
                               has_suffix);
}

bool is_file_url(Text url) {
    return url.contains(':') &&
           kit::is_one_of(get_text_before(url, ":"), {"file", "sqlite", "sqlite3"});
}

/// Returns the hosts of a TNS descriptor: `(DESCRIPTION=(ADDRESS=(HOST=a)(PORT=1521)))`.
std::vector<std::string> parse_descriptor_hosts(Text descriptor) {
    std::vector<std::string> hosts;
    bool has_local_protocol = false;
    for (Text field : kit::split(descriptor, '(')) {
        const std::string key = kit::to_lowercase(kit::trim(kit::take_field(field, '=')));
        const Text value = kit::trim(get_text_before(field, ")"));
        if (key == "host" && !value.empty()) {
            hosts.emplace_back(value);
        }
        has_local_protocol =
            has_local_protocol ||
            (key == "protocol" && kit::is_one_of(kit::to_lowercase(value), {"ipc", "beq"}));
    }
    if (hosts.empty()) {
        hosts.emplace_back(has_local_protocol ? "localhost" : k_unknown_host);
    }
    return hosts;
}

bool is_descriptor(Text server) {
    const Text text = kit::trim(server);
    const std::string key =
        kit::to_lowercase(kit::trim(get_text_before(drop_prefix(text, 1), "=")));
    return text.starts_with('(') && text.contains('=') &&
           (key.starts_with("description") || key.starts_with("address"));
}

/// Removes what precedes the address in Oracle's `user/password@tcps://host:port/service`.
Text strip_connect_prefix(Text server) {
    if (!server.starts_with('/') || server.starts_with("/@")) {
        server = server.substr(server.rfind('@') + 1);
    }
    const std::size_t slashes = server.find("//");
    const bool has_prefix =
        slashes != k_not_found &&
        kit::is_one_of(kit::to_lowercase(server.substr(0, slashes)), {"", "tcp:", "tcps:"});
    return has_prefix ? server.substr(slashes + 2) : server;
}

Text parse_server_host(Text server) {
    const std::string protocol = kit::to_lowercase(server.substr(0, server.find(':') + 1));
    if (protocol == "lpc:") {
        return "localhost";
    }
    if (kit::is_one_of(protocol, {"tcp:", "np:", "admin:"})) {
        server = kit::trim(server.substr(protocol.size()));
    }
    if (server.starts_with("\\\\")) {
        return get_text_before(server.substr(2), "\\");
    }
    if (server.starts_with('[')) {
        return get_text_before(server.substr(1), "]");
    }
    // Two colons indicate an IPv6 address, except in `host:port:sid`.
    const Text address = get_text_before(server, "/");
    const bool is_ipv6 = address.contains("::") || std::ranges::count(address, ':') > 2;
    if (server.starts_with('/') || server.starts_with('$') || is_ipv6) {
        return server;
    }
    return kit::trim(get_text_before(address, "\\:"));
}

/// Returns what follows the last `@` of the authority, as a strict URL parser would.
Text skip_user_info(Text rest) {
    return rest.substr(get_text_before(rest, "/?;").rfind('@') + 1);
}

} // namespace

bool is_url(Text text) {
    return is_file_url(text) || text.starts_with("jdbc:oracle:") ||
           (text.contains("://") && text.find("://") < text.find('='));
}

DatabaseAddress parse_database_url(Text url) {
    if (url.starts_with("jdbc:oracle:")) {
        return {.hosts = parse_hosts(url.substr(url.rfind('@') + 1))};
    }
    if (is_file_url(url)) {
        return {.hosts = {"localhost"}};
    }
    const std::size_t scheme_end = url.find("://");
    if (scheme_end == k_not_found) {
        return {};
    }
    const Text login = url.substr(scheme_end + 3);
    const auto password_end = kit::find_password_end(url.substr(0, scheme_end), login);
    const Text strict_remainder = skip_user_info(login);
    const Text rest = password_end ? login.substr(*password_end + 1) : strict_remainder;
    const Text servers = get_text_before(rest, "/?;");
    const Text tail = rest.substr(servers.size());
    const ConnectionParameters query = parse_connection_parameters(tail, "?&;");
    const Text address = query.find_value({"hostaddr"});
    const Text other_servers = address.empty() ? query.find_value({"host", "socket"}) : address;
    const Text database = tail.starts_with('/') ? get_text_before(tail.substr(1), "?;")
                                                : query.find_value({"database", "dbname"});
    std::vector<std::string> hosts = parse_hosts(other_servers.empty() ? servers : other_servers);
    // A driver may parse part of such a password as the host, which must not be displayed.
    const auto is_local = [](Text host) { return is_local_host(host); };
    if (strict_remainder.size() != login.size() && strict_remainder.size() > rest.size() &&
        std::ranges::all_of(hosts, is_local) &&
        !std::ranges::all_of(parse_hosts(get_text_before(strict_remainder, "/?;")), is_local)) {
        hosts.emplace_back(k_unknown_host);
    }
    return {.hosts = std::move(hosts),
            .database = std::string(database),
            .service = std::string(query.find_value({"service"}))};
}

DatabaseAddress parse_connection_string(Text text) {
    const ConnectionParameters parameters = parse_connection_parameters(text, ";");
    const Text database = parameters.find_value({"database", "initialcatalog"});
    const Text source = parameters.find_value({"datasource"});
    const Text server = parameters.find_value(
        {"server", "host", "datasource", "address", "addr", "networkaddress"});
    const bool is_file = server == source && database.empty() && is_database_file(source) &&
                         parameters.find_value({"userid", "uid", "user", "username"}).empty();
    const bool uses_default_server =
        server.empty() && !is_unresolved(text) &&
        !parameters.find_value({"database", "initialcatalog", "filename"}).empty();
    if (is_file || uses_default_server ||
        kit::to_lowercase(parameters.find_value({"mode"})) == "memory") {
        return {.hosts = {"localhost"}};
    }
    return {.hosts = parse_hosts(server), .database = std::string(database)};
}

DatabaseAddress parse_conninfo(Text text) {
    const ConnectionParameters parameters = parse_connection_parameters(text, " \t\r\n", true);
    const Text address = parameters.find_value({"hostaddr"});
    return {.hosts = parse_hosts(address.empty() ? parameters.find_value({"host"}) : address),
            .database = std::string(parameters.find_value({"dbname"})),
            .service = std::string(parameters.find_value({"service"}))};
}

std::vector<std::string> parse_hosts(Text list) {
    if (const Text descriptor = list.substr(list.rfind('@') + 1); is_descriptor(descriptor)) {
        return parse_descriptor_hosts(descriptor);
    }
    list = strip_connect_prefix(kit::trim(list));
    std::vector<std::string> hosts;
    for (Text server : kit::split(list, ',')) {
        server = kit::trim(server);
        const bool is_port =
            kit::is_number(get_text_before(server, "\\")) ||
            (server.starts_with('$') && kit::to_lowercase(server).contains("port"));
        if (const Text host = parse_server_host(server);
            !host.empty() && (hosts.empty() || !is_port)) {
            hosts.emplace_back(host);
        }
    }
    return hosts;
}

bool is_unresolved(Text text) {
    return text.contains('$') || text.contains('`');
}

bool is_local_host(Text host, std::span<const Text> extra_local_hosts) {
    const std::string name = kit::to_lowercase(host);
    // The Cloud SQL proxy exposes a remote server as a socket in the cloudsql directory.
    const bool is_socket = (name.starts_with('/') || name.starts_with("%2f")) &&
                           !name.starts_with("//") && !name.contains("cloudsql");
    std::array<unsigned char, sizeof(in_addr)> address{};
    return is_socket ||
           kit::is_one_of(name, {"localhost", "::1", "0.0.0.0", ".", "(local)", "(localdb)"}) ||
           (inet_pton(AF_INET, name.c_str(), address.data()) == 1 && address[0] == 127) ||
           std::ranges::contains(extra_local_hosts, name, kit::to_lowercase);
}

} // namespace gatehouse::shellgate::team
