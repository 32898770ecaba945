// The targets of package managers and of repository hosts' tools.
#include "targets/target.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::command_rules {
namespace {

Target make_package_target(const std::optional<Setting>& name,
                           const std::optional<Setting>& version,
                           const std::optional<Setting>& registry) {
    Target target{.is_local = is_loopback_url(registry)};
    target.add_identifier("package", name);
    target.add_detail("version", version);
    target.add_detail("registry", registry);
    return target;
}

/// Returns the path of the config file of the repository that contains the command's directory.
std::string find_git_config(const Invocation& invocation) {
    std::string directory = invocation.find_in_ancestors(".git").value_or("");
    constexpr std::string_view k_link_prefix = "gitdir:";
    if (const auto link = invocation.read_file(directory);
        link && link->starts_with(k_link_prefix)) {
        directory = kit::make_absolute_path(
            kit::get_parent_path(directory),
            kit::trim(std::string_view(*link).substr(k_link_prefix.size())));
        const std::string common = invocation.read_file(directory + "/commondir").value_or(".");
        directory = kit::make_absolute_path(directory, kit::trim(common));
    }
    return directory.empty() ? "" : directory + "/config";
}

} // namespace

Target resolve_npm_target(const Invocation& invocation, Operands operands) {
    const std::string operand(operands.empty() ? "" : operands.front().text);
    std::string path = operand + "/package.json";
    if (operand.empty()) {
        const auto prefix = invocation.find_setting({"--prefix", "--dir", "--cwd", "-C"});
        path = prefix ? prefix->value + path
                      : invocation.find_in_ancestors("package.json").value_or("package.json");
    }
    const sdk::Value manifest = invocation.read_json(path);
    const auto name = select_first({make_setting(manifest["name"].text(), "package.json"),
                                    make_setting(operand, k_command_line_source)});
    const auto read_npmrc_key = [&](std::string_view key) {
        const std::string project = invocation.find_in_ancestors("package.json").value_or("./");
        return select_first(
            {read_ini_setting(invocation, project.substr(0, project.rfind('/')) + "/.npmrc", "",
                              key),
             read_ini_setting(invocation, "~/.npmrc", "", key)});
    };
    // The registry of a scope takes precedence over --registry.
    const std::string package = get_value_or(name, "");
    const std::string scope_key = package.substr(0, package.find('/')) + ":registry";
    const sdk::Value publish_config = manifest["publishConfig"];
    return make_package_target(
        name, make_setting(manifest["version"].text(), "package.json"),
        select_first({make_setting(publish_config[scope_key].text(), "package.json"),
                      package.starts_with('@') ? read_npmrc_key(scope_key) : std::nullopt,
                      invocation.find_setting({"--registry"}),
                      make_setting(publish_config["registry"].text(), "package.json"),
                      invocation.find_setting({}, {"npm_config_registry", "NPM_CONFIG_REGISTRY"}),
                      read_npmrc_key("registry"),
                      make_setting("https://registry.npmjs.org", "npm's defaults")}));
}

Target resolve_cargo_target(const Invocation& invocation) {
    const std::string path =
        get_value_or(invocation.find_setting({"--manifest-path"}),
                     invocation.find_in_ancestors("Cargo.toml").value_or("Cargo.toml"));
    const auto registry = invocation.find_setting({"--registry"}, {"CARGO_REGISTRY_DEFAULT"});
    const std::string table = "registries." + get_value_or(registry, "");
    const auto selected = invocation.find_setting({"--package", "-p"});
    return make_package_target(
        select_first({selected, read_ini_setting(invocation, path, "package", "name")}),
        selected ? std::nullopt : read_ini_setting(invocation, path, "package", "version"),
        select_first(
            {invocation.find_setting({"--index"}),
             read_ini_setting(invocation,
                              invocation.find_in_ancestors(".cargo/config.toml").value_or(""),
                              table, "index"),
             read_ini_setting(invocation, "~/.cargo/config.toml", table, "index"), registry,
             make_setting("crates.io", "cargo's defaults")}));
}

Target resolve_python_target(const Invocation& invocation) {
    const std::string path = invocation.find_in_ancestors("pyproject.toml").value_or("");
    const auto read_project_key = [&](std::string_view key) {
        return select_first({read_ini_setting(invocation, path, "project", key),
                             read_ini_setting(invocation, path, "tool.poetry", key)});
    };
    const std::string_view program = invocation.get_command().program();
    const auto select_variable = [&](std::string_view owner, std::string_view variable) {
        return program == owner ? Strings{variable} : Strings{};
    };
    const auto repository = invocation.find_setting({"--repository", "-r", "--repo", "--index"},
                                                    select_variable("twine", "TWINE_REPOSITORY"));
    return make_package_target(
        read_project_key("name"), read_project_key("version"),
        select_first(
            {invocation.find_setting({"--repository-url"},
                                     select_variable("twine", "TWINE_REPOSITORY_URL")),
             invocation.find_setting({"--publish-url"}, select_variable("uv", "UV_PUBLISH_URL")),
             program == "twine" ? read_ini_setting(invocation, "~/.pypirc",
                                                   get_value_or(repository, "pypi"), "repository")
                                : std::nullopt,
             repository, make_setting("PyPI", "the tool's defaults")}));
}

Target resolve_repository_target(const Invocation& invocation, Operands operands) {
    const auto& words = invocation.get_arguments().operands;
    std::optional<Setting> named;
    if (!operands.empty() && kit::is_one_of(words.front().text, {"repo", "project"})) {
        named = make_setting(operands.front().text, k_command_line_source);
    }
    Target target;
    target.add_identifier(
        "repository", select_first({named, invocation.find_setting({"--repo", "-R"}, {"GH_REPO"}),
                                    read_ini_setting(invocation, find_git_config(invocation),
                                                     R"(remote "origin")", "url")}));
    return target;
}

} // namespace gatehouse::command_rules
