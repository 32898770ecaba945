// Matches the lines that an agent adds against a set of regex rules.
#include "file_globs.hpp"
#include "rule_set.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>
#include <gatehouse/plugin.hpp>

#include <algorithm>
#include <set>
#include <utility>

namespace gatehouse::guardrails {
namespace {

constexpr std::size_t k_max_quote_length = 200;

bool is_markdown_path(std::string_view path) {
    const std::string extension = kit::to_lowercase(path.substr(path.rfind('.') + 1));
    return kit::is_one_of(extension,
                          {"md", "markdown", "mdx", "mdc", "mkd", "mdown", "rmd", "qmd"});
}

bool is_markdown_heading(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(" >"), line.size()));
    const std::size_t heading_level = std::min(line.find_first_not_of('#'), line.size());
    return heading_level >= 1 && heading_level <= 6 &&
           (heading_level == line.size() || line[heading_level] == ' ' ||
            line[heading_level] == '\t');
}

/// A rule directory under a hidden directory, such as .shipd/rules, matches at any location, not
/// only in an ancestor of the working directory.
bool is_in_rule_directory(const sdk::Write& write, std::string_view directory) {
    const std::string_view parent_name = kit::get_base_name(kit::get_parent_path(directory));
    if (parent_name.starts_with('.') &&
        write.path.contains(
            kit::concat('/', parent_name, '/', kit::get_base_name(directory), '/'))) {
        return true;
    }
    return kit::is_in_directory(write.path, directory) ||
           (write.real_path.ends_with(".md") &&
            kit::is_in_directory(write.real_path, kit::resolve_path(directory)));
}

class EditRuleEvaluator {
public:
    explicit EditRuleEvaluator(sdk::Call& call)
        : m_call(&call), m_rule_set(kit::unpack<RuleSet>(call.data())), m_rules(m_rule_set.rules),
          m_exemption_cache(call.writes().size()) {}

    void evaluate_rules() {
        for (const sdk::Match& match : m_call->matches()) {
            evaluate_match(match);
        }
        for (std::uint32_t index = 0;
             m_rule_set.has_secret_rules && index < m_call->writes().size(); ++index) {
            evaluate_secrets(index);
        }
    }

private:
    /// Gives each rule a match for each line that starts a secret of its kind.
    void evaluate_secrets(std::uint32_t write_index) {
        const std::string_view text = m_call->writes()[write_index].added;
        const auto secrets = sdk::find_secrets(*m_call, text, sdk::KnownValues::none);
        // Lines are quoted from this text, so that no reply repeats a secret.
        const std::string redacted_text = sdk::redact_secrets(text, secrets);
        std::string_view redacted_rest = redacted_text;
        sdk::Match match{.subject = write_index, .line = 1, .text = kit::take_line(redacted_rest)};
        std::vector<std::uint32_t> last_lines(m_rules.size());
        std::size_t offset = 0;
        for (const sdk::Secret& secret : secrets) {
            for (auto count = std::ranges::count(text.substr(offset, secret.begin - offset), '\n');
                 count > 0; --count, ++match.line) {
                match.text = kit::take_line(redacted_rest);
            }
            for (match.pattern = 0; match.pattern < m_rules.size(); ++match.pattern) {
                if (m_rules[match.pattern].secret_kind == secret.kind &&
                    std::exchange(last_lines[match.pattern], match.line) != match.line) {
                    evaluate_match(match);
                }
            }
            match.line += static_cast<std::uint32_t>(
                std::ranges::count(text.substr(secret.begin, secret.end - secret.begin), '\n'));
            offset = secret.end;
        }
    }

    void evaluate_match(sdk::Match match) {
        const EditRule rule = m_rules[match.pattern];
        const sdk::Write& write = m_call->writes()[match.subject];
        if (m_reported_patterns.contains(match.pattern) || !is_rule_applicable(rule, write) ||
            is_write_exempt(match.subject)) {
            return;
        }
        if (rule.skips_headings && is_markdown_path(write.path) &&
            is_markdown_heading(match.text) &&
            (is_scan_event() || !advance_to_non_heading_match(match, write))) {
            return;
        }
        m_call->report(make_finding(rule, match, write));
        if (!match.undecided && !is_scan_event()) {
            m_reported_patterns.insert(match.pattern);
        }
    }

    bool is_scan_event() const { return m_call->event() == sdk::Event::scan; }

    std::string_view get_resolved_project() {
        if (m_resolved_project.empty() && !m_call->project().empty()) {
            m_resolved_project = kit::resolve_path(m_call->project());
        }
        return m_resolved_project;
    }

    bool is_rule_applicable(const EditRule& rule, const sdk::Write& write) {
        const auto matches_any_glob = [&](std::string_view path, std::string_view project) {
            return std::ranges::any_of(rule.file_globs, [&](std::string_view glob) {
                return matches_file_glob(glob, path) ||
                       matches_file_glob(glob, kit::relative_to(path, project));
            });
        };
        return rule.file_globs.empty() || matches_any_glob(write.path, m_call->project()) ||
               matches_any_glob(write.real_path, get_resolved_project());
    }

    bool is_write_exempt(std::size_t write_index) {
        std::optional<bool>& exempt = m_exemption_cache[write_index];
        if (!exempt) {
            const sdk::Write& write = m_call->writes()[write_index];
            const bool is_temporary_file =
                write.command && kit::is_temporary_path(write.real_path) &&
                !kit::is_in_directory(write.real_path, get_resolved_project());
            exempt = is_temporary_file ||
                     std::ranges::any_of(m_rule_set.directories, [&](std::string_view directory) {
                         return is_in_rule_directory(write, directory);
                     });
        }
        return *exempt;
    }

    /// The host reports only the first matching line. Advances `match` to a later matching line
    /// that is not a heading, or returns false if there is none.
    bool advance_to_non_heading_match(sdk::Match& match, const sdk::Write& write) const {
        std::string_view remaining = write.added;
        for (std::uint32_t line_number = 1; !remaining.empty(); ++line_number) {
            const std::string_view line = kit::take_line(remaining);
            if (line_number > match.line && !is_markdown_heading(line) &&
                m_call->find(match.pattern + 1, line).found) {
                match = {.pattern = match.pattern, .line = line_number, .text = line};
                return true;
            }
        }
        return false;
    }

    sdk::Finding make_finding(const EditRule& rule, const sdk::Match& match,
                              const sdk::Write& write) const {
        sdk::Finding finding{.command = write.command,
                             .rule = std::string(rule.name),
                             .title = std::string(rule.name),
                             .rule_file = std::string(rule.file),
                             .path = std::string(write.path),
                             .line = match.line};
        if (match.undecided) {
            finding.reason = "Its pattern ran past the match limit, which counts as no match.";
            return finding;
        }
        finding.verdict = rule.is_reminder ? sdk::Verdict::remind : sdk::Verdict::refuse;
        finding.once = rule.is_reminder;
        finding.cooldown = rule.is_reminder ? rule.cooldown_seconds : 0;
        finding.reason = rule.message;
        if (!is_scan_event()) { // Scan output already includes the line.
            finding.reason +=
                kit::concat("\nIn ", kit::relative_to(write.path, m_call->project()), ": ",
                            kit::truncate_text(kit::trim(match.text), k_max_quote_length));
        }
        return finding;
    }

    sdk::Call* m_call;
    RuleSet m_rule_set;
    kit::PackedTable<EditRule> m_rules;
    /// The cached result of `is_write_exempt` for each write.
    std::vector<std::optional<bool>> m_exemption_cache;
    std::set<std::uint32_t> m_reported_patterns;
    std::string m_resolved_project;
};

struct GuardrailsPlugin {
    static constexpr const char* summary = "Stops or comments on lines that edit rules ban";
    static constexpr std::uint32_t flags = GH_PLUGIN_STYLE | GH_PLUGIN_READS_FOR_ADDED_LINES;

    static void declare(sdk::Declare& plan) { declare_rules(plan); }

    static void check(sdk::Call& call) { EditRuleEvaluator(call).evaluate_rules(); }
};

} // namespace
} // namespace gatehouse::guardrails

GATEHOUSE_PLUGIN(gatehouse::guardrails::GuardrailsPlugin);
