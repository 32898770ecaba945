#include "analysis/programs/launch_context.hpp"

#include "shell/expand/mounts.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::analysis {
namespace {

using sdk::abi::str;

/// Returns the host of `destination`, which is `user@host` or `ssh://user@host:port`.
std::string_view parse_host(std::string_view destination) {
    if (const std::size_t scheme_end = destination.find("://");
        scheme_end != std::string_view::npos) {
        destination.remove_prefix(scheme_end + 3);
        destination = destination.substr(0, destination.find(':', destination.rfind('@') + 1));
    }
    return destination.substr(destination.rfind('@') + 1);
}

struct MountOption {
    /// Empty unless the mount is a writable path.
    std::string_view source{};
    std::string_view target{};
};

/// Parses `source:target:ro`. A source that is not a path names a volume.
MountOption parse_volume_option(std::string_view text) {
    const std::string_view source = kit::take_field(text, ':');
    const std::string_view target = kit::take_field(text, ':');
    if (target.empty()) {
        return {.target = source};
    }
    const bool is_path = source.starts_with('/') || source.starts_with('.');
    return {.source = is_path && !is_listed("ro", text, ',') ? source : "", .target = target};
}

/// Parses `type=bind,source=a,target=b,readonly`.
MountOption parse_mount_option(std::string_view text) {
    MountOption mount;
    bool is_writable = is_listed("type=bind", text, ',');
    for (std::string_view value : kit::split(text, ',')) {
        const std::string_view key = kit::take_field(value, '=');
        if (is_listed(key, "source|src")) {
            mount.source = value;
        } else if (is_listed(key, "target|destination|dst")) {
            mount.target = value;
        } else if (is_listed(key, "readonly|ro") && !is_listed(value, "false|0")) {
            is_writable = false;
        }
    }
    return is_writable ? mount : MountOption{.target = mount.target};
}

} // namespace

gh_launch LaunchContext::make_launch() {
    gh_launch launch = get_current_launch();
    if (m_parsed->leaves_machine()) {
        set_machine(launch);
    }
    if (m_parsed->has_trait(LauncherTrait::provides_environment)) {
        launch.environment_provider = str(m_parsed->call->program);
    }
    const auto files = m_arena->copy_range(list_env_files(launch.env_files));
    m_budget->consume(files.size_bytes());
    launch.env_files = {.items = files.data(), .count = files.size()};
    return launch;
}

void LaunchContext::set_machine(gh_launch& launch) {
    const Word program{.text = m_parsed->call->program};
    const Word target = m_placeholders->to_public_word(m_parsed->target.value_or(program));
    const bool is_remote = m_parsed->has_trait(LauncherTrait::remote);
    std::string_view name = is_remote ? parse_host(target.text) : target.text;
    name = name.empty() ? program.text : name;
    // A daemon on another host mounts that host's files.
    const Word daemon = m_parsed->arguments.find_value("daemon").value_or(Word{});
    const bool has_remote_daemon = daemon.text.starts_with("ssh://");
    const auto mounts =
        m_arena->copy_range(has_remote_daemon ? std::vector<gh_mount>() : parse_mounts());
    if (is_remote) {
        launch.host = str(name);
    } else if (has_remote_daemon) {
        launch.host = str(parse_host(m_placeholders->format_source_text(daemon.text)));
    }
    launch.container = is_remote ? gh_str{} : str(name);
    launch.target = target.raw();
    launch.environment_provider = {};
    launch.env_files = {};
    launch.mounts = mounts.data();
    launch.mount_count = mounts.size();
}

std::vector<gh_mount> LaunchContext::parse_mounts() {
    std::vector<gh_mount> mounts;
    for (const kit::ParsedOption& option : m_parsed->arguments.options) {
        if (!option.value || !is_listed(option.name, "volume|mount")) {
            continue;
        }
        const MountOption mount =
            (option.name == "volume" ? parse_volume_option
                                     : parse_mount_option)(option.value->text);
        if (!mount.target.starts_with('/')) {
            continue;
        }
        // A volume or a read-only mount still hides the files of an outer mount.
        const std::string_view source =
            m_shell->resolve_word_path(m_placeholders->make_word(mount.source));
        mounts.push_back(
            {.source = str(source.empty() ? shell::k_unmapped_root
                                          : m_arena->copy_string(shell::map_to_local_path(
                                                m_state->get_launch(), source))),
             .target = str(m_arena->copy_string(kit::make_absolute_path("/", mount.target)))});
    }
    return mounts;
}

std::vector<gh_str> LaunchContext::list_env_files(gh_strs inherited) {
    const kit::ParsedArguments& arguments = m_parsed->arguments;
    std::vector<std::string> names;
    for (const Word& file : arguments.get_values("env-file")) {
        names.emplace_back(file.text);
    }
    if (const auto name = arguments.find_value("cascade")) {
        names = {kit::concat(".env.", name->text, ".local"), ".env.local",
                 kit::concat(".env.", name->text), ".env"};
    } else if (names.empty() && m_parsed->has_trait(LauncherTrait::dotenv)) {
        names = {".env"};
    }
    const auto option_directory = arguments.find_value("chdir");
    const std::string_view directory =
        option_directory ? m_shell->resolve_word_path(*option_directory) : m_state->get_directory();
    std::vector<gh_str> files(inherited.items, inherited.items + inherited.count);
    for (const std::string& name : names) {
        const bool is_known = !directory.empty() || name.starts_with('/');
        const std::string path =
            is_known ? shell::map_to_local_path(m_state->get_launch(),
                                                kit::make_absolute_path(directory, name))
                     : name;
        files.push_back(str(m_placeholders->format_source_text(m_arena->copy_string(path))));
    }
    return files;
}

void LaunchContext::apply_directory() {
    const kit::ParsedArguments& arguments = m_parsed->arguments;
    const bool has_login_operand = m_parsed->has_trait(LauncherTrait::permutes_options) &&
                                   m_parsed->target && m_parsed->target->is("-");
    if (m_parsed->leaves_machine()) {
        m_state->set_directory("");
        m_state->set_directory(
            m_shell->resolve_word_path(arguments.find_value("workdir").value_or(Word{})));
    } else if (const auto directory = arguments.find_value("chdir")) {
        m_state->set_directory(m_shell->resolve_word_path(*directory));
    } else if (m_parsed->has_trait(LauncherTrait::unknown_directory) ||
               arguments.has_option("login") || has_login_operand) {
        m_state->set_directory("");
    }
}

void LaunchContext::apply_assignment(const Word& word) {
    const std::size_t name_size = word.text.find('=');
    export_variable(word.text.substr(0, name_size),
                    m_placeholders->make_word(word.text.substr(name_size + 1)));
}

Words LaunchContext::apply_to_process() {
    const kit::ParsedArguments& arguments = m_parsed->arguments;
    Words words = arguments.operands;
    std::vector<Word> assignments = arguments.get_values("env");
    // `-e NAME` passes on the launcher's own value.
    for (Word& assignment : assignments) {
        if (const auto value =
                assignment.text.contains('=') ? std::nullopt : m_state->get_text(assignment.text)) {
            assignment = make_word(kit::concat(assignment.text, '=', *value));
        }
    }
    apply_directory();
    const bool takes_assignments = m_parsed->has_trait(LauncherTrait::assignments);
    const bool has_dash_operand = takes_assignments && !words.empty() && words[0].is("-");
    words = words.subspan(has_dash_operand ? 1 : 0);
    if (m_parsed->leaves_machine() || has_dash_operand ||
        (takes_assignments && arguments.has_option("ignore-environment"))) {
        m_state->clear_environment();
    }
    for (const Word& name : arguments.get_values("unset")) {
        m_state->unset_variable(name.text);
    }
    while (takes_assignments && !words.empty() && words[0].text.contains('=')) {
        assignments.push_back(shell::take_word(words));
    }
    for (const Word& assignment : assignments) {
        if (assignment.text.contains('=')) {
            apply_assignment(assignment);
        }
    }
    return words;
}

bool LaunchContext::has_opaque_options() const {
    const auto overrides_target = [](const Word& setting) {
        const std::string name = kit::to_lowercase(kit::trim(setting.text));
        return !setting.known || name.starts_with("proxy") || name.starts_with("hostname") ||
               name.substr(0, name.find_first_of("= \t")).ends_with("command");
    };
    const kit::ParsedArguments& arguments = m_parsed->arguments;
    return arguments.has_option("opaque") ||
           std::ranges::any_of(arguments.get_values("ssh-option"), overrides_target) ||
           (!arguments.unrecognised.empty() &&
            (m_parsed->has_trait(LauncherTrait::wrapper) || m_parsed->call->program == "ssh"));
}

} // namespace gatehouse::analysis
