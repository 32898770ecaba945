#include "clients/guard_facts.hpp"

#include "clients/environment.hpp"
#include "clients/registry.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::clients {
namespace {

using kit::concat;

std::string_view get_variable_name(const char* variable) {
    return variable == nullptr ? "" : variable;
}

sdk::OffSwitch make_off_switch(std::string_view program, const LaunchSwitch& entry) {
    return {program, entry.name, entry.condition, entry.operand};
}

/// `file` has project or managed scope.
sdk::ClientFile make_shared_file(const SettingsFile& file) {
    // Moving or removing the top-level directory also moves or removes the file.
    const std::size_t slash = file.scope == SettingsScope::managed
                                  ? file.path.find('/', file.path.find('/', 1) + 1)
                                  : file.path.find('/');
    const bool has_directory = slash != std::string_view::npos;
    return {.format = file.format,
            .directory = has_directory ? file.path.substr(0, slash) : "",
            .name = has_directory ? file.path.substr(slash + 1) : file.path,
            .path_variable = get_variable_name(file.path_variable)};
}

void add_client_files(const Client& client, sdk::ClientFacts& facts) {
    for (const SettingsFile& file : client.files) {
        // A file directly in the home directory is protected by name, as in a project.
        if (file.role == SettingsFile::Role::switches_only || file.path.starts_with("../")) {
            continue;
        }
        if (file.scope != SettingsScope::user) {
            facts.files.push_back(make_shared_file(file));
            continue;
        }
        facts.files.push_back({.format = file.format,
                               .directory = client.directory,
                               .name = file.path,
                               .path_variable = get_variable_name(file.path_variable),
                               .directory_variable = get_variable_name(client.directory_variable),
                               .variable_subdirectory = client.variable_subdirectory,
                               .overrides_variables = client.dotenv_overrides});
    }
}

void add_client_variables(const Client& client, sdk::ClientFacts& facts) {
    std::vector<LaunchSwitch> variables(client.off_variables);
    if (client.directory_variable != nullptr) {
        variables.push_back(
            {.name = client.directory_variable,
             .operand = client.variable_subdirectory.empty() ? client.directory : ""});
    }
    for (const SettingsFile& file : client.files) {
        if (file.path_variable != nullptr) {
            variables.push_back({file.path_variable});
        }
    }
    const bool loads_project_dotenv = std::ranges::any_of(client.files, [](const auto& file) {
        return file.scope == SettingsScope::project && file.format == sdk::SettingsFormat::dotenv;
    });
    for (const LaunchSwitch& entry : variables) {
        facts.variables.push_back(make_off_switch(client.program, entry));
        if (loads_project_dotenv) {
            facts.dotenv_variables.push_back(facts.variables.back());
        }
    }
}

void add_client_switches(const Client& client, sdk::ClientFacts& facts) {
    for (const OffSwitch& entry : client.off_switches) {
        for (const std::string_view key : entry.keys) {
            facts.settings.push_back(make_off_switch(client.program, {key, entry.condition}));
        }
    }
    for (const LaunchSwitch& entry : client.off_options) {
        facts.options.push_back(make_off_switch(client.program, entry));
    }
    for (const std::string_view arguments : client.off_commands) {
        facts.commands.push_back(make_off_switch(client.program, {arguments}));
    }
}

} // namespace

sdk::ClientFacts make_client_facts() {
    sdk::ClientFacts facts;
    facts.variables.push_back(make_off_switch("", {"HOME"}));
    for (const LaunchSwitch& variable : k_control_variables) {
        facts.variables.push_back(make_off_switch("", variable));
        facts.dotenv_variables.push_back(facts.variables.back());
    }
    for (const Client* client : get_clients()) {
        facts.programs.push_back({client->program, client->management_commands, client->aliases});
        add_client_files(*client, facts);
        add_client_variables(*client, facts);
        add_client_switches(*client, facts);
    }
    return facts;
}

std::string format_settings_pattern() {
    std::vector<std::string> alternatives;
    for (const Client* client : get_clients()) {
        for (const SettingsFile& file : client->files) {
            if (file.format == sdk::SettingsFormat::dotenv) {
                continue;
            }
            std::string& pattern = alternatives.emplace_back();
            const std::string_view directory =
                file.scope == SettingsScope::user ? client->directory : "";
            for (const char character :
                 kit::make_absolute_path(concat('/', directory), file.path)) {
                pattern += character == '.' ? "\\" : "";
                pattern += character == '*' ? "[^/]*" : std::string(1, character);
            }
        }
    }
    return concat("(?:", kit::join(alternatives, "|"), ")$");
}

} // namespace gatehouse::clients
