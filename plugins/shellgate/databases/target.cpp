#include "databases/target.hpp"

#include "databases/cluster.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::shellgate::team {
namespace {

/// Returns true if a launcher such as `railway run` may override `target` with its variables. It
/// cannot override an argument, or a variable that is assigned inside it.
bool is_supplied_by_launcher(const ToolInvocation& invocation, const DatabaseTarget& target) {
    if (invocation.environment_provider == nullptr || target.ignores_environment) {
        return false;
    }
    const std::string_view source = target.source;
    if (target.address.hosts.empty()) {
        return true;
    }
    if (source.starts_with('-') ||
        kit::is_one_of(source, {"the command line", "connect", "\\connect"})) {
        return false;
    }
    const std::string_view name = source.substr(0, source.find(' '));
    const auto inner_value = invocation.command->variable(name);
    const auto outer_value = invocation.environment_provider->variable(name);
    return !inner_value || (outer_value && outer_value->text == inner_value->text);
}

} // namespace

DatabaseTarget make_url_target(const SourcedValue& url) {
    DatabaseAddress address =
        is_url(url.text) ? parse_database_url(url.text) : parse_connection_string(url.text);
    if (address.hosts.empty() && !is_url(url.text) && is_unresolved(url.text)) {
        // Omit the rest of the string, which may contain a password that masking would not detect.
        const std::string_view unknown =
            std::string_view(url.text).substr(url.text.find_first_of("$`"));
        address.hosts.emplace_back(unknown.substr(0, unknown.find(';')));
    }
    return {.address = std::move(address), .source = url.source};
}

DatabaseTarget make_host_target(const SourcedValue& host, std::string_view database) {
    return {.address = {.hosts = parse_hosts(host.text), .database = std::string(database)},
            .source = host.source};
}

DatabaseTarget make_url_or_host_target(const std::optional<SourcedValue>& url,
                                       const std::optional<SourcedValue>& host,
                                       std::string_view database) {
    DatabaseTarget target = make_url_target(url.value_or(SourcedValue()));
    return target.address.hosts.empty() ? make_host_target(host.value_or(SourcedValue()), database)
                                        : target;
}

std::optional<std::string_view> find_remote_host(const ToolInvocation& invocation,
                                                 const DatabaseTarget& target) {
    if (is_supplied_by_launcher(invocation, target)) {
        return invocation.environment_provider->program();
    }
    const auto is_this_machine = [&](std::string_view host) {
        return is_local_host(host, invocation.settings->local_hosts);
    };
    const bool runs_locally = invocation.ssh_host.empty() || is_this_machine(invocation.ssh_host);
    for (const std::string& host : target.address.hosts) {
        const bool is_container_host =
            invocation.in_container &&
            (host.find_first_of(".:$`") == std::string::npos || host == "host.docker.internal");
        if (!is_container_host && !is_this_machine(host) &&
            (runs_locally || !is_unresolved(host))) {
            return host;
        }
    }
    if (runs_locally && runs_in_remote_cluster(invocation)) {
        return invocation.command->launch.get_container();
    }
    return runs_locally ? std::nullopt : std::optional<std::string_view>(invocation.ssh_host);
}

std::vector<std::string> list_affected_hosts(const ToolInvocation& invocation,
                                             const DatabaseTarget& target) {
    std::vector<std::string> hosts = target.address.hosts;
    if (!invocation.ssh_host.empty()) {
        hosts.emplace_back(invocation.ssh_host);
    }
    if (std::ranges::any_of(hosts, is_unresolved)) {
        return {};
    }
    std::erase_if(hosts, [&](const std::string& host) {
        return is_local_host(host, invocation.settings->local_hosts);
    });
    return hosts;
}

OptionalFinding merge_database_holds(OptionalFinding first, OptionalFinding second) {
    if (!first || !second) {
        return first ? std::move(first) : std::move(second);
    }
    std::vector<std::string>& hosts = first->affected_targets;
    if (second->affected_targets.empty()) {
        hosts.clear();
    }
    for (std::string& host : second->affected_targets) {
        if (!hosts.empty() && !std::ranges::contains(hosts, host)) {
            hosts.push_back(std::move(host));
        }
    }
    return first;
}

sdk::Finding make_database_hold(const DestructiveAction& action,
                                std::string_view database_description, std::string_view source) {
    sdk::Finding finding{
        .verdict = sdk::Verdict::hold,
        .rule = std::string(action.rule),
        .title = action.title,
        .reason = "The database is not known to be on this machine, so others may rely on it.",
        .impact = kit::concat(action.verb_phrase, ' ', database_description),
        .lesson = "A shared database holds data that no checkout can remake, and a change to it "
                  "reaches everyone who uses it at once.",
        .alternative = "Aim the command at a local database. Change a shared one through a "
                       "reviewed migration, or ask the user to run this.",
        .irreversible = true,
        .stakes = {
            {.kind = sdk::Stake::Kind::unsavable, .name = std::string(database_description)}}};
    if (!source.empty()) {
        finding.impact_items.push_back(kit::concat("Target from ", source));
    }
    finding.impact_items.append_range(action.details);
    return finding;
}

OptionalFinding make_hold_if_remote(const ToolInvocation& invocation,
                                    const DestructiveAction& action, const DatabaseTarget& target) {
    constexpr std::size_t k_max_name_length = 120;
    if (is_supplied_by_launcher(invocation, target)) {
        return make_database_hold(action,
                                  kit::concat("the database that ",
                                              invocation.environment_provider->program(),
                                              " supplies when it runs"),
                                  "");
    }
    return find_remote_host(invocation, target).transform([&](std::string_view host) {
        const std::string& name = target.address.database;
        const std::string database_description = kit::concat(
            name.empty() ? "the database"
                         : "the database " + kit::truncate_text(name, k_max_name_length),
            " on ", kit::truncate_text(host, k_max_name_length),
            is_unresolved(host) ? ", a host that is not known until it runs" : "");
        sdk::Finding finding = make_database_hold(action, database_description,
                                                  host == invocation.ssh_host ? "" : target.source);
        finding.affected_targets = list_affected_hosts(invocation, target);
        return finding;
    });
}

bool has_word_sequence(std::span<const sdk::Word> words,
                       std::initializer_list<std::string_view> sequence) {
    return std::ranges::contains_subrange(words, sequence, {}, &sdk::Word::text);
}

} // namespace gatehouse::shellgate::team
