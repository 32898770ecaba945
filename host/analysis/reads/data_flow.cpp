#include "analysis/reads/data_flow.hpp"

#include "analysis/reads/text_filters.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

using ChannelKind = sdk::Channel::Kind;

constexpr std::size_t k_max_route_count = 32;
constexpr std::size_t k_max_filter_count = 32;
constexpr std::size_t k_max_word_use_count = 128;
constexpr std::size_t k_max_word_use_length = 4096;

/// Past the limit, a route loses its filters, so that it carries a superset of its text.
void merge_routes(TextRoutes& routes, const TextRoutes& added) {
    for (TextRoute route : added) {
        if (routes.size() >= k_max_route_count) {
            route = {.destination = route.destination};
        }
        if (!std::ranges::contains(routes, route)) {
            routes.push_back(std::move(route));
        }
    }
}

template <class Map, class Key> TextRoutes find_routes(const Map& routes_by_key, const Key& key) {
    const auto found = routes_by_key.find(key);
    return found == routes_by_key.end() ? TextRoutes() : found->second;
}

/// Returns the host of a URL, of `user@host` or of `host:path`.
std::string_view parse_host(std::string_view address) {
    if (const std::size_t scheme_end = address.find("://"); scheme_end != std::string_view::npos) {
        address.remove_prefix(scheme_end + 3);
    }
    address = address.substr(0, address.find_first_of("/?#"));
    address.remove_prefix(address.rfind('@') + 1);
    return address.substr(0, address.starts_with('[') ? address.find(']') + 1 : address.find(':'));
}

TextRoutes make_network_routes(std::string_view host) {
    const bool is_loopback = kit::is_one_of(host, {"localhost", "0.0.0.0", "[::1]", "::1"}) ||
                             host.ends_with(".localhost") ||
                             (host.starts_with("127.") && kit::is_digit(host.back()));
    TextRoutes routes;
    if (!is_loopback) {
        routes.push_back({.destination = GH_DESTINATION_NETWORK, .host = host});
    }
    return routes;
}

TextRoutes trace_request(const ReaderCall& call) {
    std::vector<sdk::Word> addresses = call.arguments.get_values("url");
    addresses.append_range(call.arguments.operands);
    std::erase_if(addresses, [](const sdk::Word& word) {
        return kit::is_one_of(word.text, {"GET", "POST", "PUT", "PATCH"});
    });
    if (!call.has_trait("hostOperand") || addresses.empty()) {
        return make_network_routes("");
    }
    const auto url = std::ranges::find_if(
        addresses, [](const sdk::Word& word) { return word.text.contains("://"); });
    const bool has_url = url != addresses.end() && !call.has_trait("standardInput");
    const std::string_view address = (has_url ? *url : addresses.front()).text;
    // HTTPie's `:8080/path` is on localhost.
    return make_network_routes(address.starts_with(':') ? "localhost" : parse_host(address));
}

/// Returns true if `text` expands the whole value of variable `name`, outside any substitution.
bool has_variable_reference(std::string_view text, std::string_view name) {
    std::size_t depth = 0;
    for (; !text.empty(); text.remove_prefix(1)) {
        if (text.starts_with("$(") || (depth > 0 && text.starts_with('('))) {
            text.remove_prefix(text.starts_with('$') ? 1 : 0);
            ++depth;
        } else if (depth > 0) {
            depth -= text.starts_with(')') ? 1UZ : 0UZ;
        } else if (text.starts_with('$')) {
            const bool has_brace = text.starts_with("${");
            const std::string_view rest = text.substr(has_brace ? 2 : 1);
            const std::string_view suffix = rest.substr(std::min(name.size(), rest.size()));
            const bool is_whole = has_brace ? suffix.starts_with('}') || suffix.starts_with(":-") ||
                                                  suffix.starts_with('[')
                                            : suffix.empty() || !kit::is_word_character(suffix[0]);
            if (rest.starts_with(name) && is_whole) {
                return true;
            }
        }
    }
    return false;
}

/// Returns the variable that `text` assigns, or an empty string.
std::string_view parse_assigned_name(std::string_view text) {
    const std::string_view name(text.begin(),
                                std::ranges::find_if_not(text, kit::is_word_character));
    return text.substr(name.size()).starts_with('=') ? name : "";
}

} // namespace

std::string resolve_reader_path(std::string_view directory, std::string_view text) {
    return text.empty() || (directory.empty() && !text.starts_with('/'))
               ? ""
               : kit::make_absolute_path(directory, text);
}

DataFlow::DataFlow(const sdk::Script& script, ReaderTable& table)
    : m_script(&script), m_commands(script.commands.size()) {
    for (auto index = static_cast<std::uint32_t>(m_commands.size()); index-- > 0;) {
        CommandFlow& flow = m_commands[index];
        flow.call = table.parse_command(script.commands[index]);
        flow.output_routes = trace_output(index);
        if (flow.call) {
            flow.input_routes = trace_input(index);
            record_inputs(index);
        }
        record_words(index);
    }
}

std::uint32_t DataFlow::predict_destinations(std::uint32_t command_index) const {
    std::uint32_t destinations = 0;
    for (const TextRoute& route : m_commands[command_index].output_routes) {
        if (!route.requires_whole_text &&
            std::ranges::none_of(route.filter_indices, [&](std::uint32_t index) {
                return prints_only_names(*find_reader_call(index));
            })) {
            destinations |= route.destination;
        }
    }
    return destinations;
}

TextRoutes DataFlow::find_file_routes(std::string_view path) const {
    if (kit::is_one_of(path, {"/dev/tty", "/dev/stdout", "/dev/stderr"})) {
        return {{.destination = GH_DESTINATION_OUTPUT}};
    }
    TextRoutes routes = find_routes(m_routes_by_path, path);
    if (path != "/dev/null" && !path.starts_with("/dev/fd/")) {
        merge_routes(routes, {{.destination = GH_DESTINATION_FILE}});
    }
    return routes;
}

TextRoutes DataFlow::find_variable_routes(std::string_view name) const {
    TextRoutes routes;
    for (const WordUse& use : m_word_uses) {
        if (!name.empty() && !use.routes.empty() && has_variable_reference(use.text, name)) {
            merge_routes(routes, use.routes);
        }
    }
    return routes;
}

TextRoutes DataFlow::trace_output(std::uint32_t command_index) const {
    const sdk::Command& command = m_script->commands[command_index];
    const sdk::Channel& channel = command.output_channel;
    TextRoutes routes = find_routes(m_routes_by_producer, command_index);
    switch (channel.kind) {
    case ChannelKind::call: merge_routes(routes, {{.destination = GH_DESTINATION_OUTPUT}}); break;
    case ChannelKind::pipe:
        merge_routes(routes, find_routes(m_routes_by_pipe, channel.number));
        break;
    case ChannelKind::file:
        merge_routes(
            routes,
            channel.path.starts_with("/dev/tcp/") || channel.path.starts_with("/dev/udp/")
                ? make_network_routes(kit::get_base_name(kit::get_parent_path(channel.path)))
                : find_file_routes(channel.path));
        break;
    case ChannelKind::capture:
        merge_routes(routes, {{.destination = GH_DESTINATION_CAPTURE}});
        // A substitution that is only part of a word has no producer. Its text is still as typed.
        if (const auto use = std::ranges::find_if(
                m_word_uses,
                [&](const WordUse& candidate) { return candidate.text.contains(command.source); });
            use != m_word_uses.end()) {
            merge_routes(routes, use->routes);
        }
        break;
    }
    return routes;
}

TextRoutes DataFlow::trace_transfer(const ReaderCall& call) const {
    const std::vector<sdk::Word>& operands = call.arguments.operands;
    if (operands.size() < 2) {
        return {};
    }
    const std::string_view target = operands.back().text;
    if (!call.has_trait("local") && target.find(':') < target.find('/')) {
        return make_network_routes(parse_host(target));
    }
    const std::string path = resolve_reader_path(call.directory, target);
    const bool is_directory = target.ends_with('/') || kit::is_directory(path);
    if (is_directory && operands.size() > 2) {
        return {{.destination = GH_DESTINATION_FILE}};
    }
    return find_file_routes(
        is_directory ? kit::join_path(path, kit::get_base_name(operands.front().text)) : path);
}

TextRoutes DataFlow::trace_input(std::uint32_t command_index) const {
    const ReaderCall& call = *find_reader_call(command_index);
    if (call.action == "send") {
        return trace_request(call);
    }
    if (call.action == "transfer") {
        return trace_transfer(call);
    }
    if (call.action == "assign") {
        // Of `read name value`, the last variable gets the value.
        const sdk::Word name =
            call.arguments.operands.empty()
                ? call.arguments.find_value("array").value_or(sdk::Word{.text = "REPLY"})
                : call.arguments.operands.back();
        TextRoutes routes = find_variable_routes(name.text);
        merge_routes(routes, {{.destination = GH_DESTINATION_CAPTURE}});
        return routes;
    }
    if (!call.is_filter() || call.hides_input()) {
        return {};
    }
    TextRoutes routes = m_commands[command_index].output_routes;
    if (call.has_trait("writesOperands")) {
        for (const sdk::Word& file : call.arguments.operands) {
            merge_routes(routes, find_file_routes(resolve_reader_path(call.directory, file.text)));
        }
    }
    for (TextRoute& route : routes) {
        route.filter_indices.insert(route.filter_indices.begin(), command_index);
        route.filter_indices.resize(std::min(route.filter_indices.size(), k_max_filter_count));
    }
    return routes;
}

void DataFlow::record_inputs(std::uint32_t command_index) {
    const sdk::Command& command = m_script->commands[command_index];
    const ReaderCall& call = *find_reader_call(command_index);
    const TextRoutes& routes = m_commands[command_index].input_routes;
    if (routes.empty()) {
        return;
    }
    for (const sdk::Word& input : call.list_inputs(command)) {
        const bool is_standard_input = input.is("-") || input.is("/dev/stdin");
        if (is_standard_input && command.input_channel.kind == ChannelKind::pipe) {
            merge_routes(m_routes_by_pipe[command.input_channel.number], routes);
        } else if (std::string path = is_standard_input
                                          ? std::string(command.input_channel.path)
                                          : resolve_reader_path(call.directory, input.text);
                   !path.empty()) {
            merge_routes(m_routes_by_path[std::move(path)], routes);
        }
    }
}

TextRoutes DataFlow::trace_word(std::uint32_t command_index, const sdk::Word& word) const {
    const CommandFlow& flow = m_commands[command_index];
    if (!flow.call) {
        const sdk::Command& command = m_script->commands[command_index];
        const bool assigns = command.words.empty() ||
                             kit::is_one_of(command.program(),
                                            {"export", "local", "declare", "readonly", "typeset"});
        return assigns ? find_variable_routes(parse_assigned_name(word.text)) : TextRoutes();
    }
    if (flow.call->action == "echo" && !flow.call->has_option("hides")) {
        return flow.output_routes;
    }
    TextRoutes routes;
    if (flow.call->action == "send" &&
        std::ranges::any_of(flow.call->arguments.get_values("data"), [&](const sdk::Word& data) {
            return word.text.ends_with(data.text) && !data.known;
        })) {
        routes = flow.input_routes;
        std::ranges::for_each(routes, [](TextRoute& route) { route.requires_whole_text = true; });
    }
    return routes;
}

void DataFlow::record_words(std::uint32_t command_index) {
    const sdk::Command& command = m_script->commands[command_index];
    const auto record_use = [&](const sdk::Word& word, TextRoutes routes) {
        if (word.producer) {
            merge_routes(m_routes_by_producer[*word.producer], routes);
        }
        m_word_uses.push_front({word.text.substr(0, k_max_word_use_length), std::move(routes)});
        if (m_word_uses.size() > k_max_word_use_count) {
            m_word_uses.pop_back();
        }
    };
    if (command.words.empty() && command.assigns) {
        const sdk::Word assignment{.text = command.source, .known = false};
        record_use(assignment, trace_word(command_index, assignment));
    }
    // `cat <<< "$x"`, or a heredoc that has a substitution.
    if (command.input && !command.input->known && !command.piped_from) {
        record_use(*command.input, find_routes(m_routes_by_pipe, command.input_channel.number));
    }
    for (const sdk::Word& word : command.arguments()) {
        if (!word.known) {
            record_use(word, trace_word(command_index, word));
        }
    }
}

} // namespace gatehouse::analysis
