// The targets of Terraform, Compose and the cloud providers' tools.
#include "targets/target.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::command_rules {
namespace {

void add_state_resources(const Invocation& invocation, const std::string& path, Target& target) {
    std::vector<std::string> addresses;
    for (const sdk::Value resource : invocation.read_json(path)["resources"].items()) {
        if (resource["mode"].text() == "managed") {
            const std::string_view module_name = resource["module"].text();
            addresses.push_back(kit::concat(module_name, module_name.empty() ? "" : ".",
                                            resource["type"].text(), '.', resource["name"].text()));
        }
    }
    if (!addresses.empty()) {
        target.details.push_back(
            kit::concat(kit::format_count(addresses.size(), "resource"), " in ", path));
        target.details.append_range(addresses);
    }
}

std::vector<std::string> find_compose_files(const Invocation& invocation) {
    std::vector<std::string> paths;
    for (const kit::ParsedOption& option : invocation.find_options({"--file", "-f"})) {
        paths.emplace_back(option.value.value_or(sdk::Word{}).text);
    }
    if (const auto list = invocation.find_setting({}, {"COMPOSE_FILE"}); list && paths.empty()) {
        for (const std::string_view path : kit::split(list->value, ':')) {
            paths.emplace_back(path);
        }
    }
    if (!paths.empty()) {
        return paths;
    }
    std::string nearest;
    for (const std::string_view name :
         {"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"}) {
        const std::string path = invocation.find_in_ancestors(name).value_or("");
        if (!path.empty() && (nearest.empty() || kit::get_parent_path(path).size() >
                                                     kit::get_parent_path(nearest).size())) {
            nearest = path;
        }
    }
    if (nearest.empty()) {
        return {};
    }
    const std::size_t extension = nearest.rfind('.');
    return {nearest, nearest.substr(0, extension) + ".override" + nearest.substr(extension)};
}

} // namespace

Target resolve_terraform_target(const Invocation& invocation) {
    const std::string directory = invocation.resolve_path(get_value_or(
        invocation.find_setting({"-chdir", "--working-dir", "--terragrunt-working-dir"}), "."));
    if (directory.empty()) {
        return {.details = {"directory unknown until run time"}, .identifiers = {std::nullopt}};
    }
    const std::string data_directory = kit::make_absolute_path(
        directory, get_value_or(invocation.find_setting({}, {"TF_DATA_DIR"}), ".terraform"));
    const std::string selected = invocation.read_file(data_directory + "/environment").value_or("");
    const auto workspace =
        select_first({invocation.find_setting({}, {"TF_WORKSPACE"}),
                      make_setting(kit::trim(selected), ".terraform/environment")});
    const sdk::Value backend =
        invocation.read_json(data_directory + "/terraform.tfstate")["backend"];

    Target target{.details = {"directory " + directory}};
    target.add_identifier("workspace", workspace);
    std::string description(backend["type"].text());
    for (const std::string_view key :
         {"organization", "bucket", "container_name", "key", "prefix"}) {
        if (const std::string_view value = backend["config"][key].text(); !value.empty()) {
            description += kit::concat(' ', value);
        }
    }
    target.add_detail("backend", make_setting(description, ".terraform/terraform.tfstate"));
    if (kit::is_one_of(backend["type"].text(), {"", "local"})) {
        const std::string name = get_value_or(workspace, "default");
        const auto configured = select_first({invocation.find_setting({"-state"}),
                                              make_setting(backend["config"]["path"].text(), "")});
        const std::string state =
            name == "default" ? get_value_or(configured, "terraform.tfstate")
                              : kit::concat("terraform.tfstate.d/", name, "/terraform.tfstate");
        add_state_resources(invocation, kit::make_absolute_path(directory, state), target);
    }
    return target;
}

Target resolve_aws_target(const Invocation& invocation) {
    const auto profile =
        invocation.find_setting({"--profile"}, {"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
    const std::string name = get_value_or(profile, "default");
    const std::string path =
        get_value_or(invocation.find_setting({}, {"AWS_CONFIG_FILE"}), "~/.aws/config");
    const auto read_profile_key = [&](std::string_view key) {
        return read_ini_setting(invocation, path, name == "default" ? name : "profile " + name,
                                key);
    };
    std::string service_variable = "AWS_ENDPOINT_URL_";
    if (const auto& operands = invocation.get_arguments().operands; !operands.empty()) {
        for (const char letter : operands.front().is("s3api") ? "s3" : operands.front().text) {
            service_variable +=
                letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
        }
    }
    const auto endpoint = select_first(
        {invocation.find_setting({"--endpoint-url"}, {service_variable, "AWS_ENDPOINT_URL"}),
         read_profile_key("endpoint_url")});

    Target target{.is_local = is_loopback_url(endpoint), .identifiers = {profile}};
    target.add_detail("profile", select_first({profile, make_setting(name, "aws's defaults")}));
    target.add_detail("account", read_profile_key("sso_account_id"));
    target.add_detail(
        "region",
        select_first({invocation.find_setting({"--region"}, {"AWS_REGION", "AWS_DEFAULT_REGION"}),
                      read_profile_key("region")}));
    target.add_detail("endpoint", endpoint);
    return target;
}

Target resolve_gcloud_target(const Invocation& invocation) {
    const std::string directory =
        get_value_or(invocation.find_setting({}, {"CLOUDSDK_CONFIG"}), "~/.config/gcloud");
    const std::string active =
        invocation.read_file(directory + "/active_config").value_or("default");
    const std::string path = kit::concat(
        directory, "/configurations/config_",
        get_value_or(invocation.find_setting({"--configuration"}, {"CLOUDSDK_ACTIVE_CONFIG_NAME"}),
                     kit::trim(active)));
    Target target;
    target.add_identifier("project",
                          select_first({invocation.find_setting({"--project", "--project_id"},
                                                                {"CLOUDSDK_CORE_PROJECT"}),
                                        read_ini_setting(invocation, path, "core", "project")}));
    target.add_detail(
        "region", select_first({invocation.find_setting({"--region"}, {"CLOUDSDK_COMPUTE_REGION"}),
                                read_ini_setting(invocation, path, "compute", "region")}));
    target.add_detail("zone", invocation.find_setting({"--zone"}, {"CLOUDSDK_COMPUTE_ZONE"}));
    // An override applies to one API, which is named after the command group.
    if (const auto& operands = invocation.get_arguments().operands; !operands.empty()) {
        const auto endpoint =
            read_ini_setting(invocation, path, "api_endpoint_overrides", operands.front().text);
        target.is_local = is_loopback_url(endpoint);
    }
    return target;
}

Target resolve_azure_target(const Invocation& invocation) {
    const std::string path =
        get_value_or(invocation.find_setting({}, {"AZURE_CONFIG_DIR"}), "~/.azure") +
        "/azureProfile.json";
    auto subscription = invocation.find_setting({"--subscription"});
    for (const sdk::Value entry : invocation.read_json(path)["subscriptions"].items()) {
        if (!subscription && entry["isDefault"].boolean() == true) {
            subscription = make_setting(entry["name"].text(), path);
        }
    }
    Target target;
    target.add_identifier("subscription", subscription);
    target.add_detail("resource group", invocation.find_setting({"--resource-group", "-g"}));
    target.add_detail("name", invocation.find_setting({"--name", "-n"}));

    const auto& operands = invocation.get_arguments().operands;
    if (operands.size() > 1 && operands[0].is("storage") && !operands[1].is("account")) {
        const std::string connection = kit::to_lowercase(get_value_or(
            invocation.find_setting({"--connection-string"}, {"AZURE_STORAGE_CONNECTION_STRING"}),
            ""));
        const std::size_t endpoint = std::min(connection.find("endpoint="), connection.size());
        target.is_local =
            connection.contains("usedevelopmentstorage=true") ||
            is_loopback_url(select_first({invocation.find_setting({"--blob-endpoint"}),
                                          make_setting(connection.substr(endpoint), "")}));
    }
    return target;
}

Target resolve_compose_target(const Invocation& invocation) {
    const std::vector<std::string> paths = find_compose_files(invocation);
    std::optional<Setting> project;
    std::vector<std::string> volumes;
    if (!paths.empty()) {
        const std::string path = invocation.resolve_path(paths.front());
        project = make_setting(kit::to_lowercase(kit::get_base_name(kit::get_parent_path(path))),
                               "the directory name");
    }
    for (const std::string& path : paths) {
        const sdk::Value document = invocation.read_yaml(path);
        project = select_first(
            {make_setting(document["name"].text(), kit::get_base_name(path)), project});
        for (const sdk::Value volume : document["volumes"].members()) {
            // Compose never removes an external volume.
            if (volume["external"].is_null() || volume["external"].is_false()) {
                volumes.push_back(kit::concat("volume ", volume.key()));
            }
        }
    }
    Target target;
    target.add_identifier(
        "project",
        select_first({invocation.find_setting({"--project-name", "-p"}, {"COMPOSE_PROJECT_NAME"}),
                      read_ini_setting(invocation, ".env", "", "COMPOSE_PROJECT_NAME"), project}));
    target.details.append_range(volumes);
    return target;
}

} // namespace gatehouse::command_rules
