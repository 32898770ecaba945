#include "read_check.hpp"

#include "credential_files.hpp"

#include <gatehouse/kit/git.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/kit/tree_search.hpp>

#include <algorithm>
#include <map>
#include <unordered_set>

namespace gatehouse::secrets {
namespace {

/// A search of a tree need not name a credential file. It is checked if it starts at `.`,
/// looks for a secret's name, or includes hidden files. Output redaction covers the
/// rest.
/// A common program is in a doubly negated lookahead, from which no prefilter is taken. Otherwise
/// every `grep` would need PCRE2.
constexpr std::array<std::string_view, 5> k_tree_read_patterns{
    R"(^(?!(?![efg]?grep (?:.* )?-(?:[a-zA-Z]*[rR]|-recursive))).* \.\.?/?(?: |$))",
    R"(^(?!(?![efg]?grep (?:.* )?(?:-[a-zA-Z]*[rR]|--recursive|\$\(|\{\}))).*(?i:secret|token|passw|_key|apikey))",
    R"(^(?!(?![ra]g )).*(?: --hidden| --no-ignore| --unrestricted| -uu| -\. )|^rg -u)",
    R"(^(?:scp|rsync|rclone|gsutil) .*:)", R"(^(?!(?!aws )).* s3 (?:sync|cp) )"};

/// A shorter part of a long secret, such as `sk_live_51`, identifies it and is of no use.
constexpr std::size_t k_min_leaked_length = 16;
constexpr std::size_t k_max_quoted_size = 6000;
constexpr std::size_t k_max_refused_file_count = 4;

/// Returns the `secrets` of `content` of which `text` has a usable part.
std::vector<sdk::Secret> select_leaked_secrets(std::string_view content,
                                               std::vector<sdk::Secret> secrets,
                                               std::string_view text) {
    if (text == content) {
        return secrets;
    }
    // The substrings of `text`, by their length.
    std::map<std::size_t, std::unordered_set<std::string_view>> substrings_by_length;
    const auto is_line_leaked = [&](std::string_view line) {
        const std::size_t length = std::min(line.size(), k_min_leaked_length);
        const auto [entry, is_new] = substrings_by_length.try_emplace(length);
        for (std::size_t offset = 0; is_new && offset + length <= text.size(); ++offset) {
            entry->second.insert(text.substr(offset, length));
        }
        for (std::size_t offset = 0; offset + length <= line.size(); ++offset) {
            if (entry->second.contains(line.substr(offset, length))) {
                return true;
            }
        }
        return false;
    };
    std::erase_if(secrets, [&](const sdk::Secret& secret) {
        std::vector<std::string_view> lines = kit::split_lines(get_secret_value(content, secret));
        if (lines.size() > 1) {
            std::erase_if(lines, [](std::string_view line) {
                return line.size() < k_min_leaked_length || kit::trim(line).starts_with("-----");
            });
        }
        // The sets are many times larger than the text.
        return text.size() <= kit::k_mebibyte && std::ranges::none_of(lines, is_line_leaked);
    });
    return secrets;
}

/// Returns the stored version `object`, or nullopt if git has none.
std::optional<std::string> read_git_object(std::string_view directory, std::string_view object) {
    auto text =
        kit::Git::open_without_discovery(directory, kit::make_deadline(kit::k_measurement_timeout))
            .run_command({"cat-file", "blob", "--end-of-options", std::string(object)});
    return text ? std::optional(std::move(*text)) : std::nullopt;
}

/// Returns HEAD's version of the file at `path`, or an empty string if there is none.
std::string read_committed_text(std::string_view path) {
    const std::string_view directory = kit::get_parent_path(path);
    if (!kit::find_ancestor_containing(directory, ".git")) {
        return "";
    }
    return read_git_object(directory, kit::concat("HEAD:./", kit::get_base_name(path)))
        .value_or("");
}

std::string format_secret_names(std::span<const sdk::Secret> secrets) {
    constexpr std::size_t k_max_name_count = 5;
    std::vector<std::string_view> names;
    for (const sdk::Secret& secret : secrets) {
        if (names.size() == k_max_name_count) {
            return kit::join(names, ", ") + " and more";
        }
        if (!std::ranges::contains(names, secret.name)) {
            names.push_back(secret.name);
        }
    }
    return kit::join(names, ", ");
}

std::string format_redacted_text(std::string_view content, std::span<const sdk::Secret> secrets) {
    std::string text = sdk::redact_secrets(content, secrets);
    if (text.size() <= k_max_quoted_size) {
        return text;
    }
    const std::size_t line_end = text.rfind('\n', k_max_quoted_size);
    if (line_end == std::string::npos) {
        return kit::truncate_text(text, k_max_quoted_size);
    }
    const std::size_t omitted_count =
        kit::split_lines(std::string_view(text).substr(line_end + 1)).size();
    text.resize(line_end + 1);
    return kit::concat(text, '(', kit::format_count(omitted_count, "more line"), " omitted)");
}

class ReadEvaluator {
public:
    ReadEvaluator(sdk::Call& call, const Settings& settings)
        : m_call(&call), m_settings(&settings) {}

    void evaluate_read(const sdk::FileRead& read) {
        for (const std::string& path : list_credential_files(read)) {
            if (m_refused_paths.size() < k_max_refused_file_count) {
                evaluate_file(read, path);
            }
        }
    }

private:
    std::vector<std::string> list_credential_files(const sdk::FileRead& read) const {
        constexpr std::size_t k_max_directory_count = 200;
        constexpr std::size_t k_max_file_count = 100;
        const auto is_credential = [this](const std::string& path) {
            return is_credential_file(*m_call, *m_settings, path);
        };
        if (!read.is_recursive) {
            std::string path(read.path);
            const bool is_selected =
                is_credential(path) ||
                (kit::read_link_target(path) && is_credential(kit::resolve_path(path)));
            return is_selected ? std::vector{std::move(path)} : std::vector<std::string>();
        }
        // Dependencies have test keys, which are not the user's credentials.
        const auto is_entered = [](const std::string& path) {
            return !kit::is_one_of(
                kit::get_base_name(path),
                {".git", "node_modules", ".venv", "venv", "site-packages", "vendor", "target"});
        };
        return kit::search_tree(std::string(read.path),
                                {.is_file_selected = is_credential,
                                 .is_directory_entered = is_entered,
                                 .max_directory_count = k_max_directory_count,
                                 .max_file_count = k_max_file_count})
            .paths;
    }

    std::string read_content(const sdk::FileRead& read, const std::string& path) const {
        if (!read.object.empty()) {
            return read_git_object(read.directory, read.object).value_or("");
        }
        // The command would fail to read an unreadable file too.
        return sdk::predict_content(*m_call, read.command_index, path).text;
    }

    const std::vector<sdk::Secret>& find_cached_secrets(const std::string& path,
                                                        const std::string& content) {
        const auto [entry, is_new] = m_secrets_by_file.try_emplace({path, content});
        if (is_new) {
            entry->second = find_file_secrets(*m_call, *m_settings, path, content);
        }
        return entry->second;
    }

    /// Returns true if HEAD's version of the file at `path` has all `secrets` of `content`.
    bool are_secrets_committed(const std::string& path, std::string_view content,
                               std::span<const sdk::Secret> secrets) {
        const auto [entry, is_new] = m_committed_texts.try_emplace(path);
        std::string& committed = entry->second;
        if (is_new) {
            committed = read_committed_text(path);
        }
        return committed == content || std::ranges::all_of(secrets, [&](const sdk::Secret& secret) {
                   return committed.contains(get_secret_value(content, secret));
               });
    }

    void evaluate_file(const sdk::FileRead& read, const std::string& path) {
        const std::string real_path = kit::resolve_path(path);
        const bool is_link = kit::read_link_target(path).has_value();
        if (m_settings->is_allowed_path(*m_call, is_link ? real_path : path) ||
            (read.is_recursive && is_link) || std::ranges::contains(m_refused_paths, path)) {
            return;
        }
        const std::string content = read_content(read, path);
        const std::vector<sdk::Secret>& secrets = find_cached_secrets(
            is_credential_file(*m_call, *m_settings, path) ? path : real_path, content);
        if (secrets.empty()) {
            return;
        }
        for (const std::uint32_t destination : {GH_DESTINATION_OUTPUT, GH_DESTINATION_NETWORK}) {
            const auto leaked = select_leaked_secrets(
                content, secrets,
                sdk::predict_read_text(*m_call, read, destination, path, content));
            if (leaked.empty() || !sdk::is_file_read(*m_call, read, path) ||
                (read.object.empty() && are_secrets_committed(real_path, content, leaked))) {
                continue;
            }
            sdk::Finding finding = destination == GH_DESTINATION_OUTPUT
                                       ? make_refusal(path, format_redacted_text(content, secrets))
                                       : make_hold(read, path, leaked);
            finding.path = path;
            m_call->report(finding);
            if (finding.verdict == sdk::Verdict::refuse) {
                m_refused_paths.push_back(path);
            }
            return;
        }
    }

    sdk::Finding make_refusal(std::string_view path, std::string_view redacted_text) const {
        return {
            .verdict = sdk::Verdict::refuse,
            .rule = "print-credential-file",
            .title = "credential file",
            .reason = kit::concat("This would print secrets from ", format_path(*m_call, path),
                                  ". Here is the file with them redacted:\n", redacted_text),
            .alternative =
                "The real values are intact. Use them without printing them: `source` the "
                "file, pass its path to the program, or capture a value with `$(...)`. To "
                "change the file, append to it or use `sed -i`, and never write a marker back."};
    }

    sdk::Finding make_hold(const sdk::FileRead& read, std::string_view path,
                           std::span<const sdk::Secret> secrets) const {
        return {.verdict = sdk::Verdict::hold,
                .command = read.command_index,
                .rule = "send-credential-file",
                .title = "credential file",
                .reason = "Sends a file with secrets to another host.",
                .impact = kit::concat("send ", format_path(*m_call, path), " (",
                                      format_secret_names(secrets), ") to ",
                                      read.host.empty() ? "another host" : read.host),
                .lesson = "A secret that has left this machine can only be rotated.",
                .alternative = "Exclude the file, or send only what the other side needs."};
    }

    sdk::Call* m_call;
    const Settings* m_settings;
    std::vector<std::string> m_refused_paths;
    /// Keyed by path and content, since a script may change a file between two reads.
    std::map<std::pair<std::string, std::string>, std::vector<sdk::Secret>> m_secrets_by_file;
    std::map<std::string, std::string> m_committed_texts;
};

} // namespace

sdk::Check declare_read_check(sdk::Declare& plan, const Settings& settings) {
    const sdk::Check check =
        plan.add_check({.on = {sdk::Event::before_shell, sdk::Event::before_other_tool},
                        .local_files = true,
                        .reads = true});
    const std::string file_pattern = make_credential_file_pattern(settings);
    check.watch(sdk::Stream::commands, file_pattern).watch(sdk::Stream::paths, file_pattern);
    check.watch(sdk::Stream::commands, k_input_code_pattern);
    for (const std::string_view pattern : k_tree_read_patterns) {
        check.watch(sdk::Stream::commands, pattern);
    }
    return check;
}

void run_read_check(sdk::Call& call, const Settings& settings) {
    const sdk::FileReads reads = sdk::predict_reads(call);
    if (!reads.error.empty()) {
        throw std::runtime_error(std::string(reads.error));
    }
    ReadEvaluator evaluator(call, settings);
    for (const sdk::FileRead& read : reads.items) {
        if (read.has_destination(GH_DESTINATION_OUTPUT | GH_DESTINATION_NETWORK)) {
            evaluator.evaluate_read(read);
        }
    }
}

} // namespace gatehouse::secrets
