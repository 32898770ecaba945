#include "targets/target.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace gatehouse::command_rules {
namespace {

std::string_view parse_ini_value(std::string_view text) {
    text = kit::trim(text);
    if (text.starts_with('"') || text.starts_with('\'')) {
        return text.substr(1, text.find(text.front(), 1) - 1);
    }
    return kit::trim(text.substr(0, text.find(" #")));
}

Target resolve_tool_target(TargetKind kind, const Invocation& invocation, Operands operands) {
    switch (kind) {
    case TargetKind::none:
    case TargetKind::machine:
    case TargetKind::remote: return {};
    case TargetKind::kubernetes: return resolve_kubernetes_target(invocation);
    case TargetKind::terraform: return resolve_terraform_target(invocation);
    case TargetKind::aws: return resolve_aws_target(invocation);
    case TargetKind::gcloud: return resolve_gcloud_target(invocation);
    case TargetKind::azure: return resolve_azure_target(invocation);
    case TargetKind::compose: return resolve_compose_target(invocation);
    case TargetKind::volume: return resolve_volume_target(invocation, operands);
    case TargetKind::npm: return resolve_npm_target(invocation, operands);
    case TargetKind::cargo: return resolve_cargo_target(invocation);
    case TargetKind::python: return resolve_python_target(invocation);
    case TargetKind::repository: return resolve_repository_target(invocation, operands);
    }
    std::unreachable();
}

/// Whether a command that may change a tool's files, as `terraform workspace select` does, runs
/// before `command`. Its wrappers and the earlier stages of their pipes do not count.
bool has_earlier_work(const sdk::Script& script, const sdk::Command& command) {
    std::set<const sdk::Command*> enclosing_commands;
    for (const sdk::Command* current = &command; current != nullptr;) {
        enclosing_commands.insert(current);
        const sdk::Index next = current->piped_from ? current->piped_from : current->parent;
        current = next ? &script.commands.at(*next) : nullptr;
    }
    return std::ranges::any_of(std::span(script.commands.data(), &command), [&](const auto& other) {
        return !enclosing_commands.contains(&other) &&
               script.steps.at(other.step).role == sdk::Step::Role::works;
    });
}

} // namespace

void Target::add_identifier(std::string_view label, const std::optional<Setting>& setting) {
    add_detail(label, setting);
    identifiers.push_back(setting);
}

std::vector<std::string> Target::list_names(const Invocation& invocation) const {
    std::vector<std::string> names;
    for (const std::optional<Setting>& setting : identifiers) {
        if (!setting || !setting->known ||
            (!setting->is_from_command() &&
             has_earlier_work(invocation.get_call().script(), invocation.get_command()))) {
            return {};
        }
        names.push_back(setting->value);
    }
    return names;
}

void Target::add_detail(std::string_view label, const std::optional<Setting>& setting) {
    if (setting) {
        details.push_back(kit::concat(label, ' ', setting->value, " (from ", setting->source,
                                      setting->known ? ")" : ", unknown until run time)"));
    }
}

std::optional<Setting> make_setting(std::string_view value, std::string_view source) {
    if (value.empty()) {
        return std::nullopt;
    }
    return Setting{.value = std::string(value), .source = std::string(source)};
}

std::optional<Setting> select_first(std::initializer_list<std::optional<Setting>> candidates) {
    const auto* found =
        std::ranges::find_if(candidates, [](const auto& setting) { return setting.has_value(); });
    return found == candidates.end() ? std::nullopt : *found;
}

std::string get_value_or(const std::optional<Setting>& setting, std::string_view fallback) {
    return setting ? setting->value : std::string(fallback);
}

std::optional<Setting> read_ini_setting(const Invocation& invocation, std::string_view path,
                                        std::string_view section, std::string_view key) {
    const std::string text = invocation.read_file(path).value_or("");
    std::string_view current_section;
    std::string_view value;
    for (std::string_view line : kit::split_lines(text)) {
        line = kit::trim(line);
        if (line.starts_with('[')) {
            current_section = kit::trim(line.substr(1, line.find(']') - 1));
        } else if (current_section == section && kit::trim(kit::take_field(line, '=')) == key) {
            value = parse_ini_value(line);
        }
    }
    return make_setting(value, path);
}

bool is_loopback_url(const std::optional<Setting>& url) {
    if (!url || !url->known) {
        return false;
    }
    std::string_view authority = url->value;
    if (const std::size_t scheme_end = authority.find("://");
        scheme_end != std::string_view::npos) {
        authority.remove_prefix(scheme_end + 3);
    }
    authority = authority.substr(0, authority.find_first_of("/?#"));
    authority.remove_prefix(authority.rfind('@') + 1);
    const std::string host = kit::to_lowercase(authority.substr(0, authority.find(':')));
    return authority.starts_with("[::1]") || host.ends_with(".localhost") ||
           kit::is_one_of(host, {"localhost", "0.0.0.0", "localhost.localstack.cloud"}) ||
           (host.starts_with("127.") && std::ranges::all_of(kit::split(host, '.'), kit::is_number));
}

Target resolve_target(TargetKind kind, const Invocation& invocation, Operands operands) {
    Target target = resolve_tool_target(kind, invocation, operands);
    Target machine = resolve_machine_target(invocation);
    if (kind == TargetKind::remote) {
        target.is_local = machine.is_local;
    } else if (kind == TargetKind::machine) {
        target.is_local =
            machine.is_local && !invocation.get_command().launch.get_container().empty();
    } else if (kind != TargetKind::kubernetes && kind != TargetKind::volume) {
        // A loopback endpoint on a remote machine is that machine's.
        target.is_local = target.is_local && machine.is_local;
    }
    target.identifiers.append_range(machine.identifiers);
    machine.details.append_range(target.details);
    target.details = std::move(machine.details);
    return target;
}

} // namespace gatehouse::command_rules
