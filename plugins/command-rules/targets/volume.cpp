#include "targets/target.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::command_rules {
namespace {

struct VolumeMount {
    std::string_view source;
    std::string_view destination;
    bool is_read_only = false;
};

/// Parses the `SOURCE:DESTINATION[:OPTIONS]` of `--volume`.
VolumeMount parse_volume_option(std::string_view text) {
    return {.source = kit::take_field(text, ':'),
            .destination = kit::take_field(text, ':'),
            .is_read_only = std::ranges::contains(kit::split(text, ','), "ro")};
}

/// Parses the `key=value,…` of `--mount`.
VolumeMount parse_mount_option(std::string_view text) {
    VolumeMount mount;
    for (std::string_view value : kit::split(text, ',')) {
        const std::string_view key = kit::take_field(value, '=');
        if (kit::is_one_of(key, {"source", "src"})) {
            mount.source = value;
        } else if (kit::is_one_of(key, {"destination", "dst", "target"})) {
            mount.destination = value;
        } else if (kit::is_one_of(key, {"readonly", "ro"})) {
            mount.is_read_only = !kit::is_one_of(value, {"false", "0"});
        }
    }
    return mount;
}

/// Whether `mount` is a writable named volume, and an operand names all of its content.
bool is_whole_volume(const VolumeMount& mount, const Invocation& invocation, Operands operands) {
    if (mount.is_read_only || mount.source.empty() || mount.source.starts_with('.') ||
        mount.source.contains('/') || !mount.destination.starts_with('/')) {
        return false;
    }
    const std::string root = kit::make_absolute_path("/", mount.destination);
    return std::ranges::any_of(operands, [&](const sdk::Word& word) {
        const std::string path = invocation.resolve_path(word.text);
        return path == root || path == root + "/*";
    });
}

} // namespace

Target resolve_volume_target(const Invocation& invocation, Operands operands) {
    const auto& commands = invocation.get_call().script().commands;
    const sdk::Command* launcher = &invocation.get_command();
    while (launcher->parent && !launcher->launch.get_container().empty()) {
        launcher = &commands.at(*launcher->parent);
    }
    if (launcher == &invocation.get_command()) {
        return {.is_local = true};
    }
    const RuleFile file{.value_options = {"--volume", "-v", "--mount"}};
    const Invocation container(invocation.get_call(), *launcher, file, Rule{});
    for (const kit::ParsedOption& option : container.find_options(file.value_options)) {
        const std::string_view text = option.value.value_or(sdk::Word{}).text;
        const VolumeMount mount =
            option.name == "mount" ? parse_mount_option(text) : parse_volume_option(text);
        if (is_whole_volume(mount, invocation, operands)) {
            return {.details = {kit::concat("volume ", mount.source)}};
        }
    }
    return {.is_local = true};
}

} // namespace gatehouse::command_rules
