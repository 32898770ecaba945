#include "output_check.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::secrets {
namespace {

/// After it, the secrets count as uncommitted and are redacted.
constexpr std::chrono::seconds k_head_search_timeout{3};

/// Secrets are compared line by line, since a call may print only a part of a private key.
using SecretLines = std::set<std::string, std::less<>>;

std::vector<std::string_view> list_secret_lines(std::string_view text, const sdk::Secret& secret) {
    auto lines = sdk::abi::each(
        kit::split_lines(text.substr(secret.begin, secret.end - secret.begin)), kit::trim);
    std::erase(lines, "");
    return lines;
}

void add_secret_lines(SecretLines& lines, std::string_view text,
                      std::span<const sdk::Secret> secrets) {
    for (const sdk::Secret& secret : secrets) {
        for (const std::string_view line : list_secret_lines(text, secret)) {
            lines.emplace(line);
        }
    }
}

/// Returns the file names in a search's output, which has `NAME:...` lines or `File: NAME` headers.
std::set<std::string_view> list_search_result_names(std::string_view output) {
    constexpr std::string_view k_header = "File: ";
    std::set<std::string_view> names;
    while (!output.empty()) {
        const std::string_view line = kit::take_line(output);
        names.insert(line.starts_with(k_header) ? line.substr(k_header.size())
                                                : line.substr(0, line.find(':')));
    }
    return names;
}

/// Returns the files that `reads` printed, and some paths that do not exist.
std::set<std::string> list_printed_files(const sdk::Call& call,
                                         std::span<const sdk::FileRead> reads) {
    std::set<std::string> paths;
    std::set<std::string_view> base_directories;
    for (const sdk::FileRead& read : reads) {
        paths.emplace(read.path);
        if (read.is_recursive) {
            base_directories.insert(read.command_index
                                        ? call.script().commands[*read.command_index].directory
                                        : read.path);
            base_directories.insert(call.directory());
        }
    }
    if (!base_directories.empty()) {
        for (const std::string_view name : list_search_result_names(call.get_output())) {
            for (const std::string_view directory : base_directories) {
                paths.insert(kit::make_absolute_path(directory, name));
            }
        }
    }
    return paths;
}

/// Adds the secrets of the printed files that `allowPaths` matches to `lines`.
void add_allowed_lines(SecretLines& lines, const sdk::Call& call, const Settings& settings,
                       std::span<const sdk::FileRead> reads) {
    if (settings.allowed_path_globs.empty()) {
        return;
    }
    for (const std::string& path : list_printed_files(call, reads)) {
        // A link in an allowed directory does not exempt its target.
        if (!settings.is_allowed_path(call, path) ||
            (kit::read_link_target(path) &&
             !settings.is_allowed_path(call, kit::resolve_path(path)))) {
            continue;
        }
        if (const auto text = kit::read_file(path, 64 * kit::k_mebibyte)) {
            add_secret_lines(lines, *text, sdk::find_secrets(call, *text));
        }
    }
}

/// Adds those of `candidates` that HEAD has in the files of `reads` to `lines`.
void add_committed_lines(SecretLines& lines, const SecretLines& candidates,
                         std::span<const sdk::FileRead> reads) {
    std::map<std::string, std::vector<std::string>> pathspecs_by_work_tree;
    for (const sdk::FileRead& read : reads) {
        const std::string path = kit::resolve_path(read.path);
        if (const auto work_tree = kit::find_ancestor_containing(path, ".git")) {
            pathspecs_by_work_tree[*work_tree].push_back(kit::make_literal_pathspec(path));
        }
    }
    const kit::Deadline deadline = std::chrono::steady_clock::now() + k_head_search_timeout;
    for (const auto& [work_tree, pathspecs] : pathspecs_by_work_tree) {
        // The values go on standard input, since other users can read a command line.
        std::vector<std::string> arguments{"grep",
                                           "--fixed-strings",
                                           "--only-matching",
                                           "--text",
                                           "-h",
                                           "--no-line-number",
                                           "--no-column",
                                           "--no-color",
                                           "--no-recurse-submodules",
                                           "-f",
                                           "-",
                                           "HEAD",
                                           "--"};
        arguments.append_range(pathspecs);
        // Git also fails if nothing matches.
        const auto matches = kit::Git::open_without_discovery(work_tree, deadline)
                                 .run_command(arguments, kit::join(candidates, "\n"));
        for (std::string_view remaining = matches ? std::string_view(*matches) : "";
             !remaining.empty();) {
            lines.emplace(kit::take_line(remaining));
        }
    }
}

/// Returns the lines of `secrets` that come from a committed or allowed file.
SecretLines find_exempt_lines(const sdk::Call& call, const Settings& settings,
                              std::span<const sdk::Secret> secrets) {
    std::vector<sdk::FileRead> reads = sdk::predict_reads(call).items;
    std::erase_if(reads, [](const sdk::FileRead& read) {
        return !read.has_destination(GH_DESTINATION_OUTPUT);
    });
    SecretLines exempt_lines;
    if (!reads.empty()) {
        SecretLines candidates;
        add_secret_lines(candidates, call.get_output(), secrets);
        add_allowed_lines(exempt_lines, call, settings, reads);
        add_committed_lines(exempt_lines, candidates, reads);
    }
    return exempt_lines;
}

} // namespace

sdk::Check declare_output_check(sdk::Declare& plan, const Settings& /*settings*/) {
    using enum sdk::Event;
    return plan.add_check(
        {.on = {after_shell, after_edit, after_other_tool, after_failure, attachment},
         .secrets = true});
}

void run_output_check(sdk::Call& call, const Settings& settings) {
    const std::vector<sdk::Secret> secrets = sdk::get_output_secrets(call);
    if (secrets.empty()) {
        return;
    }
    const SecretLines exempt_lines = find_exempt_lines(call, settings, secrets);
    const auto is_exempt = [&](std::string_view line) { return exempt_lines.contains(line); };
    for (const sdk::Secret& secret : secrets) {
        if (!std::ranges::all_of(list_secret_lines(call.get_output(), secret), is_exempt)) {
            call.redact_output(secret.begin, secret.end, secret.name);
        }
    }
}

} // namespace gatehouse::secrets
