#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace gatehouse::kit {
namespace {

constexpr std::array k_safe_settings{
    "core.fsmonitor=", "core.hooksPath=/dev/null", "log.showSignature=false",
    "gc.auto=0",       "maintenance.auto=false",   "diff.autoRefreshIndex=false",
    "color.ui=false",  "submodule.recurse=false",  "i18n.logOutputEncoding=UTF-8"};

// Allowing no protocol also blocks lazy fetches in git versions that lack GIT_NO_LAZY_FETCH.
constexpr std::array k_safe_environment{"GIT_NO_LAZY_FETCH=1",
                                        "GIT_ALLOW_PROTOCOL=",
                                        "GIT_OPTIONAL_LOCKS=0",
                                        "GIT_TERMINAL_PROMPT=0",
                                        "GIT_EXTERNAL_DIFF",
                                        "GIT_CONFIG",
                                        "LC_ALL=C",
                                        "GATEHOUSE_EMPTY="};

constexpr std::array k_repository_variables{"GIT_DIR",        "GIT_WORK_TREE",
                                            "GIT_COMMON_DIR", "GIT_INDEX_FILE",
                                            "GIT_NAMESPACE",  "GIT_OBJECT_DIRECTORY"};

/// A group of config keys that specify a program, and the key that is cleared to disable it.
struct ConfigOverride {
    std::string_view section, key_suffix, cleared_suffix;
};

constexpr std::array<ConfigOverride, 5> k_config_overrides{{{"filter.", ".clean", ".clean"},
                                                            {"filter.", ".smudge", ".smudge"},
                                                            {"filter.", ".process", ".process"},
                                                            {"filter.", ".required", ".required"},
                                                            {"hook.", ".command", ".enabled"}}};

std::string format_git_error(const ProcessResult& result) {
    const auto error_lines = split_lines(result.error_output);
    for (const std::string_view prefix : {"fatal: ", "error: "}) {
        const auto line = std::ranges::find_if(
            error_lines, [&](std::string_view text) { return text.starts_with(prefix); });
        if (line != error_lines.end()) {
            return concat("git failed: ", line->substr(prefix.size()));
        }
    }
    return concat("git exited with status ", result.status);
}

/// Parses `line`, the text after "1 " or "u " in porcelain v2 output.
GitStatusEntry parse_tracked_entry(GitStatusEntry::Kind kind, std::string_view line) {
    const bool unmerged = kind == GitStatusEntry::Kind::unmerged;
    std::array<std::string_view, 9> fields{};
    for (std::string_view& field : std::span(fields).first(unmerged ? 9 : 7)) {
        field = take_field(line, ' ');
    }
    return {.kind = kind,
            .path = std::string(line),
            .staged = fields[0].at(0),
            .unstaged = fields[0].at(1),
            .head = unmerged ? GitBlob{} : make_git_blob(fields[2], fields[5]),
            .index = unmerged ? GitBlob{} : make_git_blob(fields[3], fields[6]),
            .submodule = fields[1].starts_with('S')};
}

void parse_status_header(GitStatus& status, std::string_view line) {
    const std::string_view name = take_field(line, ' ');
    if (name == "branch.head" && line != "(detached)") {
        status.branch = line;
    }
}

} // namespace

Result<ProcessResult> GitJob::wait_for_result() {
    if (!m_process) {
        return std::unexpected(m_process.error());
    }
    return m_process->wait_for_exit(m_deadline).transform_error(make_error_wrapper("git failed"));
}

Result<std::string> GitJob::wait_for_output() {
    return wait_for_result().and_then([](ProcessResult&& result) -> Result<std::string> {
        if (result.status != 0) {
            return make_error(std::errc::io_error, format_git_error(result));
        }
        return std::move(result.output);
    });
}

Git::Git(GitLocation location, Deadline deadline)
    : m_location(std::move(location)), m_deadline(deadline) {}

Result<Git> Git::open(GitLocation location, Deadline deadline) {
    Git git(std::move(location), deadline);
    GitJob discovery_job = git.start_command({"rev-parse", "--path-format=absolute", "--git-dir",
                                              "--git-common-dir", "--show-toplevel"});
    GitJob config_job = git.start_command({"config", "--list", "-z"});
    const auto settings = config_job.wait_for_output();
    const auto discovery = discovery_job.wait_for_result();
    if (!settings || !discovery) {
        return std::unexpected(settings ? discovery.error() : settings.error());
    }
    git.record_settings(*settings);
    // Without a work tree git fails, but only after printing the git and common directories.
    git.record_directories(discovery->output);
    if (!git.is_in_repository() && !discovery->error_output.contains("not a git repository")) {
        return make_error(std::errc::io_error, format_git_error(*discovery));
    }
    return git;
}

Result<Git> Git::open_other_repository(std::string_view directory, Deadline deadline) {
    return open(open_without_discovery(directory, deadline).m_location, deadline);
}

Git Git::open_without_discovery(std::string_view directory, Deadline deadline) {
    return {{.directory = std::string(directory),
             .environment = {std::from_range, k_repository_variables}},
            deadline};
}

Git Git::with_directory(std::string directory) const {
    Git copy = *this;
    copy.m_location.directory = std::move(directory);
    return copy;
}

void Git::record_directories(std::string_view listing) {
    for (std::string* directory : {&m_git_dir, &m_common_dir, &m_work_tree}) {
        if (listing.starts_with('/')) {
            // A directory name may contain a newline, but is assumed not to end in one.
            const std::size_t end = std::min(listing.find("\n/"), listing.size() - 1);
            *directory = listing.substr(0, end);
            listing.remove_prefix(end + 1);
        }
    }
}

void Git::record_settings(std::string_view listing) {
    for (std::string_view entry : split(listing, '\0')) {
        const bool has_value = entry.contains('\n');
        const std::string_view key = take_field(entry, '\n');
        m_settings.push_back(
            {.key = std::string(key), .value = std::string(has_value ? entry : "true")});
        for (const ConfigOverride& config_override : k_config_overrides) {
            // Unlike -c, --config-env accepts a key that contains an equals sign.
            if (key.starts_with(config_override.section) &&
                key.ends_with(config_override.key_suffix)) {
                m_config_overrides.push_back(concat("--config-env=", key.substr(0, key.rfind('.')),
                                                    config_override.cleared_suffix,
                                                    "=GATEHOUSE_EMPTY"));
            }
        }
    }
}

std::optional<std::string_view> Git::find_setting(std::string_view key) const {
    const auto found = std::ranges::find_last(m_settings, key, &GitSetting::key);
    return found.empty() ? std::nullopt : std::optional<std::string_view>(found.front().value);
}

std::optional<bool> Git::find_bool_setting(std::string_view key) const {
    return find_setting(key).transform([](std::string_view value) {
        return !is_one_of(to_lowercase(value), {"false", "no", "off", "0", ""});
    });
}

GitJob Git::start_command(const std::vector<std::string>& arguments, std::string_view input,
                          const std::vector<std::string>& environment) const {
    ProcessOptions options{.arguments = {"git", "--no-pager"},
                           .directory = m_location.directory,
                           .environment = m_location.environment,
                           .input = input};
    options.arguments.append_range(m_location.options);
    // `git config` must list the user's values without overrides, and it starts no other program.
    if (arguments.front() != "config") {
        for (const char* setting : k_safe_settings) {
            options.arguments.insert(options.arguments.end(), {"-c", setting});
        }
    }
    options.arguments.append_range(m_config_overrides);
    options.arguments.append_range(arguments);
    options.environment.append_range(environment);
    options.environment.append_range(k_safe_environment);
    return {Process::start(options), m_deadline};
}

Result<std::size_t> Git::count_stashes() const {
    return run_command({"rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"})
        .transform([](const std::string& listing) { return split_lines(listing).size(); });
}

GitJob Git::start_status_query(const GitStatusQuery& query) const {
    constexpr std::array k_untracked{"-uno", "-unormal", "-uall"};
    std::vector<std::string> arguments{"status",
                                       "--porcelain=v2",
                                       "-z",
                                       "--branch",
                                       "--no-ahead-behind",
                                       "--no-renames",
                                       "--ignore-submodules=dirty",
                                       k_untracked.at(std::to_underlying(query.untracked)),
                                       query.ignored ? "--ignored=matching" : "--ignored=no",
                                       "--"};
    arguments.append_range(query.pathspecs);
    return start_command(arguments);
}

Result<GitStatus> Git::read_status(const GitStatusQuery& query) const {
    return start_status_query(query).wait_for_output().transform(parse_git_status);
}

GitStatus parse_git_status(std::string_view output) {
    using enum GitStatusEntry::Kind;
    GitStatus status;
    for (std::string_view line : split(output, '\0')) {
        const std::string_view entry_type = take_field(line, ' ');
        if (entry_type == "#") {
            parse_status_header(status, line);
        } else if (entry_type == "1" || entry_type == "u") {
            status.entries.push_back(
                parse_tracked_entry(entry_type == "1" ? changed : unmerged, line));
        } else if (entry_type == "?" || entry_type == "!") {
            status.entries.push_back(
                {.kind = entry_type == "?" ? untracked : ignored, .path = std::string(line)});
        }
    }
    return status;
}

GitBlob make_git_blob(std::string_view mode, std::string_view object) {
    if (mode == "000000") {
        return {};
    }
    return {.mode = std::string(mode), .object = std::string(object)};
}

std::string make_literal_pathspec(std::string_view path) {
    return concat(":(literal)", path);
}

std::string unquote_git_path(std::string_view path) {
    constexpr std::string_view k_escape_letters = "abtnvfr";
    if (!path.starts_with('"')) {
        return std::string(path);
    }
    std::string unquoted;
    for (std::size_t i = 1; i < path.size() && path[i] != '"'; ++i) {
        if (path[i] != '\\' || i + 1 == path.size()) {
            unquoted += path[i];
            continue;
        }
        ++i;
        const std::string_view digits = path.substr(i, 3);
        unsigned char byte = 0;
        if (std::from_chars(digits.begin(), digits.end(), byte, 8).ec == std::errc{}) {
            unquoted += static_cast<char>(byte);
            i += 2;
        } else {
            const std::size_t letter = k_escape_letters.find(path[i]);
            unquoted +=
                letter == std::string_view::npos ? path[i] : static_cast<char>('\a' + letter);
        }
    }
    return unquoted;
}

} // namespace gatehouse::kit
