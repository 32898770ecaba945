#include "commit_check.hpp"

#include "credential_files.hpp"
#include "pending_commit.hpp"
#include "write_check.hpp"

#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <unordered_set>

namespace gatehouse::secrets {
namespace {

constexpr std::size_t k_max_location_count = 10;
constexpr std::size_t k_max_commit_size = 512 * kit::k_mebibyte;

/// Git's own test.
bool is_binary_text(std::string_view text) {
    constexpr std::size_t k_tested_size = 8000;
    return text.substr(0, k_tested_size).contains('\0');
}

/// Finds the lines of offsets in one text, which must be given in ascending order.
class LineLocator {
public:
    explicit LineLocator(std::string_view text) : m_text(text), m_end(text.find('\n')) {}

    /// Returns the line that has `offset`. `get_line_number` then returns its number.
    std::string_view advance_to(std::size_t offset) {
        while (m_end < offset) {
            m_begin = m_end + 1;
            m_end = m_text.find('\n', m_begin);
            ++m_line_number;
        }
        return m_text.substr(m_begin, m_end - m_begin);
    }

    std::size_t get_line_number() const { return m_line_number; }

private:
    std::string_view m_text;
    std::size_t m_begin = 0;
    std::size_t m_end;
    std::size_t m_line_number = 1;
};

class CommitEvaluator {
public:
    CommitEvaluator(const sdk::Call& call, const Settings& settings, const PendingCommit& commit)
        : m_call(&call), m_settings(&settings), m_commit(&commit) {
        for (const auto& [path, file] : commit.get_files()) {
            if (m_locations.size() <= k_max_location_count &&
                !settings.is_allowed_path(call, path)) {
                evaluate_file(path);
            }
        }
    }

    std::optional<sdk::Finding> make_finding() const {
        if (!m_locations.empty()) {
            return make_refusal();
        }
        if (m_unchecked_files.empty()) {
            return std::nullopt;
        }
        return sdk::Finding{.verdict = sdk::Verdict::remind,
                            .rule = "commit-unchecked",
                            .title = "secrets",
                            .reason =
                                kit::concat("This commit has ",
                                            kit::format_count(m_unchecked_files.size(), "file"),
                                            " that could not be checked for secrets, such as ",
                                            m_unchecked_files.front(), '.')};
    }

private:
    void evaluate_file(const std::string& path) {
        const auto text = m_checked_size < k_max_commit_size
                              ? m_commit->read_text(path)
                              : kit::make_error(std::errc::file_too_large, "the commit is over ",
                                                k_max_commit_size / kit::k_mebibyte, " MiB");
        if (!text) {
            m_unchecked_files.push_back(
                kit::concat(format_path(*m_call, path), " (", text.error().message, ')'));
            return;
        }
        m_checked_size += text->size();
        const std::vector<sdk::Secret> secrets =
            is_binary_text(*text) ? std::vector<sdk::Secret>()
                                  : find_file_secrets(*m_call, *m_settings, path, *text);
        if (!secrets.empty() && m_commit->is_text_committed(path)) {
            record_added_secrets(path, *text, secrets);
        }
    }

    void record_added_secrets(const std::string& path, std::string_view text,
                              std::span<const sdk::Secret> secrets) {
        const std::string parent_text = m_commit->read_parent_texts(path);
        std::unordered_set<std::string_view> parent_lines;
        for (const std::string_view line : kit::split_lines(parent_text)) {
            parent_lines.insert(kit::trim(line));
        }
        LineLocator locator(text);
        std::size_t previous_number = 0;
        for (const sdk::Secret& secret : secrets) {
            const std::string_view first_line = locator.advance_to(secret.begin);
            const std::size_t number = locator.get_line_number();
            if (std::exchange(previous_number, number) == number) {
                continue;
            }
            const std::string_view last_line = locator.advance_to(secret.end - 1);
            const auto lines = kit::split_lines({first_line.begin(), last_line.end()});
            const auto is_old = [&](std::string_view line) {
                return parent_lines.contains(kit::trim(line));
            };
            if (!std::ranges::all_of(lines, is_old) &&
                std::ranges::none_of(lines, has_exemption_comment) &&
                m_locations.size() <= k_max_location_count) {
                m_first_path = m_locations.empty() ? path : m_first_path;
                m_locations.push_back(
                    kit::concat(format_path(*m_call, path), ':', number, ": ", secret.name));
            }
        }
    }

    sdk::Finding make_refusal() const {
        std::string reason = "This commit would add secrets:";
        for (const std::string& location : m_locations | std::views::take(k_max_location_count)) {
            reason += "\n  " + location;
        }
        return {
            .verdict = sdk::Verdict::refuse,
            .rule = "commit-secret",
            .title = "secret in a commit",
            .reason = reason + (m_locations.size() > k_max_location_count ? "\n  and more" : ""),
            .alternative =
                "Leave a credential file out: unstage it and add it to .gitignore. In other "
                "files, read the value from the environment, in a call before the commit. If it "
                "is not a secret, ask the user about a `gatehouse:allow-secret` comment on that "
                "line.",
            .path = m_first_path};
    }

    const sdk::Call* m_call;
    const Settings* m_settings;
    const PendingCommit* m_commit;
    std::size_t m_checked_size = 0;
    std::string m_first_path;
    std::vector<std::string> m_locations;
    std::vector<std::string> m_unchecked_files;
};

} // namespace

sdk::Check declare_commit_check(sdk::Declare& plan, const Settings& /*settings*/) {
    return plan.add_check({.on = {sdk::Event::before_shell}, .local_files = true})
        .watch(sdk::Stream::commands, "^git(?: -.*)?[ -]commit(?: |$)")
        .watch(sdk::Stream::commands, kit::make_git_alias_pattern());
}

void run_commit_check(sdk::Call& call, const Settings& settings) {
    constexpr std::size_t k_max_commit_count = 16;
    std::size_t commit_count = 0;
    for (std::uint32_t index = 0; index < call.script().commands.size(); ++index) {
        if (!sdk::predict_git_change(call, call.script(), index).has_flag(GH_GIT_CREATES_COMMIT)) {
            continue;
        }
        if (++commit_count > k_max_commit_count) {
            call.report({.verdict = sdk::Verdict::remind,
                         .rule = "commit-unchecked",
                         .title = "secrets",
                         .reason = kit::concat("Only the first ", k_max_commit_count,
                                               " commits of this call were checked for secrets.")});
            return;
        }
        const auto commit = PendingCommit::predict_commit(call, index);
        if (const auto finding =
                commit ? CommitEvaluator(call, settings, *commit).make_finding() : std::nullopt) {
            call.report(*finding);
            if (finding->verdict == sdk::Verdict::refuse) {
                return;
            }
        }
    }
}

} // namespace gatehouse::secrets
