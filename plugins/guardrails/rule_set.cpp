#include "rule_set.hpp"

#include "file_globs.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <map>
#include <ranges>

namespace gatehouse::guardrails {
namespace {

using RuleState = sdk::RuleEntry::State;

constexpr std::string_view k_header_delimiter = "---";
constexpr std::string_view k_rule_file_extension = ".md";

/// A parsed rule file: the `key: value` lines of its header, and the body after them.
class RuleDocument {
public:
    static kit::Result<RuleDocument> parse(std::string_view text) {
        const bool has_nul_byte = text.contains('\0');
        text = kit::trim(kit::strip_bom(text));
        if (kit::trim(kit::take_line(text)) != k_header_delimiter) {
            return kit::make_error(std::errc::illegal_byte_sequence,
                                   has_nul_byte ? "not UTF-8 text; save it as UTF-8"
                                                : "the file does not start with a --- line");
        }
        RuleDocument document;
        while (!text.empty()) {
            const std::string_view line = kit::trim(kit::take_line(text));
            if (line == k_header_delimiter) {
                document.m_body = kit::trim(text);
                return document;
            }
            if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
                document.m_values[kit::trim(line.substr(0, colon))].push_back(
                    kit::trim(line.substr(colon + 1)));
            }
        }
        return kit::make_error(std::errc::invalid_argument, "the header has no closing --- line");
    }

    std::string_view get_body() const { return m_body; }

    /// Returns the last value of `key`, or an empty string if `key` is absent.
    std::string_view get_last_value(std::string_view key) const {
        const auto found = m_values.find(key);
        return found == m_values.end() ? "" : found->second.back();
    }

    std::vector<std::string> get_values(std::string_view key) const {
        std::vector<std::string> values;
        if (const auto found = m_values.find(key); found != m_values.end()) {
            values.assign(found->second.begin(), found->second.end());
        }
        std::erase(values, "");
        return values;
    }

    auto get_keys() const { return std::views::keys(m_values); }

private:
    std::map<std::string_view, std::vector<std::string_view>> m_values;
    std::string_view m_body;
};

/// Returns the valid key that the unknown `key` most likely misspells, if any. Other unknown keys,
/// such as `author` or `note`, are user metadata.
std::optional<std::string_view> find_intended_key(std::string_view key) {
    constexpr std::array<std::string_view, 7> k_keys{
        "pattern", "mode", "files", "cooldown", "should-match", "should-pass", "markdown-headings"};
    const std::string name = kit::to_lowercase(key);
    if (std::ranges::contains(k_keys, key) || key.starts_with('#') ||
        kit::is_one_of(name,
                       {"note", "code", "model", "module", "title", "fixes", "rules", "more"})) {
        return std::nullopt;
    }
    if (kit::is_one_of(name, {"glob", "globs", "path", "paths", "include"})) {
        return "files";
    }
    if (kit::is_one_of(name, {"regex", "regexp"})) {
        return "pattern";
    }
    // kit::find_closest_match allows an edit distance of half the word, which is too permissive for
    // short keys.
    const auto closest_key = kit::find_closest_match(key, k_keys);
    return closest_key && (name.starts_with(closest_key->front()) ||
                           name.ends_with(closest_key->substr(1)))
               ? closest_key
               : std::nullopt;
}

/// Returns a warning for each glob or key in `header` that parses but does not have the intended
/// effect.
std::vector<std::string> find_header_warnings(const RuleDocument& document) {
    std::vector<std::string> warnings = find_glob_warnings(document.get_last_value("files"));
    for (const std::string_view key : document.get_keys()) {
        if (const auto intended_key = find_intended_key(key)) {
            warnings.push_back(
                kit::concat("the key '", key, "' is ignored. Did you mean '", *intended_key, "'?"));
        }
    }
    return warnings;
}

/// Returns the value of `text`, or 0 unless it is a positive integer.
std::uint32_t parse_seconds(std::string_view text) {
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    std::uint32_t seconds = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), seconds);
    if (end != text.end()) {
        return 0;
    }
    return error == std::errc::result_out_of_range ? std::numeric_limits<std::uint32_t>::max()
                                                   : seconds;
}

kit::Result<sdk::SecretKind> parse_secret_kind(std::string_view text) {
    using enum sdk::SecretKind;
    for (const auto& [name, kind] : {std::pair{"token", token},
                                     {"private-key", private_key},
                                     {"url-password", url_password},
                                     {"assignment", assignment}}) {
        if (text == name) {
            return kind;
        }
    }
    return kit::make_error(std::errc::invalid_argument, "detects is '", text,
                           "', not token, private-key, url-password or assignment");
}

/// Builds a rule from `document`. The caller sets its `name`, `file` and `message`.
kit::Result<EditRule> make_rule(const RuleDocument& document) {
    const std::string_view mode = document.get_last_value("mode");
    const std::string_view cooldown = document.get_last_value("cooldown");
    EditRule rule{.is_reminder = mode == "remind",
                  .cooldown_seconds = parse_seconds(cooldown),
                  .skips_headings = document.get_last_value("markdown-headings") == "pass"};
    if (document.get_last_value("pattern").empty()) {
        if (document.get_last_value("detects").empty()) {
            return kit::make_error(std::errc::invalid_argument, "the header has no pattern");
        }
        const auto kind = parse_secret_kind(document.get_last_value("detects"));
        if (!kind) {
            return std::unexpected(kind.error());
        }
        rule.secret_kind = *kind;
        rule.skips_headings = false;
    }
    if (!kit::is_one_of(mode, {"", "deny", "remind"})) {
        return kit::make_error(std::errc::invalid_argument, "the mode is '", mode,
                               "', not deny or remind");
    }
    if (!cooldown.empty() && rule.cooldown_seconds == 0) {
        return kit::make_error(std::errc::invalid_argument, "the cooldown is '", cooldown,
                               "', not a whole number of seconds above zero");
    }
    if (document.get_body().empty()) {
        return kit::make_error(std::errc::invalid_argument, "no message follows the header");
    }
    for (const std::string_view glob : kit::split(document.get_last_value("files"), ',')) {
        rule.file_globs.push_back(kit::trim(glob));
    }
    std::erase(rule.file_globs, "");
    return rule;
}

std::string format_rule_summary(const EditRule& rule) {
    std::string text = rule.is_reminder ? "remind" : "deny";
    if (rule.is_reminder && rule.cooldown_seconds > 0) {
        text += kit::concat(" every ", rule.cooldown_seconds, " s");
    }
    return rule.file_globs.empty() ? text
                                   : kit::concat(text, " in ", kit::join(rule.file_globs, ", "));
}

/// The host tests the samples of a rule without a pattern as shell commands, before they run.
std::vector<std::string> list_samples(const EditRule& rule, const RuleDocument& document,
                                      std::string_view key) {
    if (!rule.secret_kind) {
        return document.get_values(key);
    }
    if (rule.is_reminder || !rule.file_globs.empty()) {
        return {};
    }
    return sdk::abi::each(document.get_values(key), [](const std::string& line) {
        return kit::concat("printf '%s\\n' ", kit::quote_shell_word(line), " >> sample");
    });
}

/// Returns the directories of the rule packs that any config layer lists.
std::vector<std::string> list_pack_directories(sdk::Declare& plan) {
    const std::string root = kit::concat(plan.places().rules, "/packs");
    std::vector<std::string> directories;
    for (const sdk::Layer& layer : plan.layers()) {
        for (const sdk::Value pack : layer.value["packs"].items()) {
            const std::vector<std::string_view> available_packs = plan.list_folder(root);
            std::string directory = kit::concat(root, '/', pack.text());
            if (!std::ranges::contains(available_packs, pack.text())) {
                plan.warn(layer.file, pack.line(),
                          kit::concat("there is no rule pack '", pack.text(), "'; the packs are ",
                                      kit::join(available_packs, ", ")));
            } else if (!std::ranges::contains(directories, directory)) {
                directories.push_back(std::move(directory));
            }
        }
    }
    return directories;
}

/// Loads rule files in precedence order. Denials and reminders are separate checks, so that the
/// plugin is loaded only when a rule for the current event matches.
class RuleLoader {
public:
    explicit RuleLoader(sdk::Declare& plan)
        : m_plan(&plan), m_disabled_names(plan.options()["disable"].strings()),
          m_denials(add_group(false, false)), m_reminders(add_group(true, false)) {}

    void load_directory(std::string_view directory) {
        for (const std::string_view entry : m_plan->list_folder(directory)) {
            if (entry.ends_with(k_rule_file_extension) && entry != k_rule_file_extension) {
                load_file(entry.substr(0, entry.size() - k_rule_file_extension.size()),
                          store_string(kit::concat(directory, '/', entry)));
            }
        }
    }

    void store_check_data(const std::vector<std::string_view>& directories) const {
        warn_about_misspelled_names();
        store_group_data(m_denials, directories);
        store_group_data(m_reminders, directories);
        for (const std::optional<RuleGroup>& group : m_secret_groups) {
            if (group) {
                store_group_data(*group, directories);
            }
        }
    }

private:
    struct RuleGroup {
        sdk::Check check;
        bool has_secret_rules = false;
        std::vector<EditRule> rules{};
    };

    RuleGroup add_group(bool is_reminder, bool has_secret_rules) {
        using enum sdk::Event;
        return {.check = m_plan->add_check({.on = {is_reminder ? after_edit : before_edit,
                                                   is_reminder ? after_shell : before_shell, scan},
                                            .secrets = has_secret_rules}),
                .has_secret_rules = has_secret_rules};
    }

    static void store_group_data(const RuleGroup& group,
                                 const std::vector<std::string_view>& directories) {
        const std::string rules = kit::PackedTable<EditRule>::pack_items(group.rules);
        group.check.keep(kit::pack(RuleSet{.directories = directories,
                                           .rules = rules,
                                           .has_secret_rules = group.has_secret_rules}));
    }

    std::string_view store_string(std::string text) {
        return m_string_storage.emplace_back(std::move(text));
    }

    std::string_view convert_cr_line_endings(std::string_view text) {
        return kit::has_cr_line_endings(text) ? store_string(kit::normalize_line_endings(text))
                                              : text;
    }

    /// Warns only if a disabled name is similar to a rule name. Any other may be for another
    /// project.
    void warn_about_misspelled_names() const {
        for (const sdk::Layer& layer : m_plan->layers() | std::views::take(1)) {
            for (const sdk::Value name : layer.value["disable"].items()) {
                if (std::ranges::contains(m_rule_names, name.text())) {
                    continue;
                }
                if (const auto suggestion = kit::find_closest_match(name.text(), m_rule_names)) {
                    m_plan->warn(layer.file, name.line(),
                                 kit::concat("there is no rule '", name.text(),
                                             "' to disable. Did you mean '", *suggestion, "'?"));
                }
            }
        }
    }

    void load_file(std::string_view name, std::string_view file) {
        const sdk::Outcome<std::string_view> text = m_plan->read_file(file);
        const kit::Result<RuleDocument> document =
            text.value ? RuleDocument::parse(convert_cr_line_endings(*text.value))
                       : kit::make_error(std::errc::invalid_argument, text.error);
        // A README, or a hidden file from an editor or archiver, is not an error.
        if (!document && (name.starts_with('.') || kit::to_lowercase(name) == "readme")) {
            return;
        }
        m_rule_names.push_back(name);
        sdk::RuleEntry entry{.name = std::string(name), .file = std::string(file)};
        const auto loaded = document.and_then([&](const RuleDocument& parsed_document) {
            return load_rule(name, file, parsed_document, entry);
        });
        if (!loaded) {
            entry.state = RuleState::skipped;
            entry.note = loaded.error().message;
            if (!std::ranges::contains(m_disabled_names, name)) {
                m_plan->warn(file, 0, "this rule is skipped: " + loaded.error().message);
            }
        }
        if (document && (entry.state == RuleState::active || entry.state == RuleState::skipped) &&
            !std::ranges::contains(m_disabled_names, name)) {
            for (const std::string& warning : find_header_warnings(*document)) {
                m_plan->warn(file, 0, warning);
            }
        }
        m_plan->list_rule(entry);
    }

    kit::Result<> load_rule(std::string_view name, std::string_view file,
                            const RuleDocument& document, sdk::RuleEntry& entry) {
        kit::Result<EditRule> rule = make_rule(document);
        if (!rule) {
            return std::unexpected(rule.error());
        }
        entry.pattern = document.get_last_value("pattern");
        entry.should_match = list_samples(*rule, document, "should-match");
        entry.should_pass = list_samples(*rule, document, "should-pass");
        if (std::ranges::contains(m_disabled_names, name)) {
            entry.state = RuleState::disabled;
            entry.note = "named in the disable list";
            return {};
        }
        if (const auto overriding_rule = m_active_rule_files.find(name);
            overriding_rule != m_active_rule_files.end()) {
            entry.state = RuleState::overridden;
            entry.note = kit::concat("replaced by ", overriding_rule->second);
            return {};
        }
        rule->name = name;
        rule->file = file;
        rule->message = store_string(kit::join(kit::split_lines(document.get_body()), "\n"));
        entry.note = format_rule_summary(*rule);
        if (rule->secret_kind) {
            register_secret_rule(*rule);
            return {};
        }
        return register_rule(*rule, document.get_last_value("pattern"));
    }

    void register_secret_rule(const EditRule& rule) {
        std::optional<RuleGroup>& group = m_secret_groups.at(rule.is_reminder ? 1 : 0);
        if (!group) {
            group = add_group(rule.is_reminder, true);
        }
        group->rules.push_back(rule);
        m_active_rule_files.emplace(rule.name, rule.file);
    }

    kit::Result<> register_rule(const EditRule& rule, std::string_view pattern) {
        RuleGroup& group = rule.is_reminder ? m_reminders : m_denials;
        if (const auto pattern_index = group.check.try_watch(sdk::Stream::added, pattern);
            !pattern_index.value) {
            return kit::make_error(std::errc::invalid_argument,
                                   "invalid pattern: ", pattern_index.error);
        }
        group.rules.push_back(rule);
        if (rule.skips_headings) {
            group.check.watch(sdk::Stream::own, pattern);
            group.rules.emplace_back();
        }
        m_active_rule_files.emplace(rule.name, rule.file);
        return {};
    }

    sdk::Declare* m_plan;
    std::vector<std::string_view> m_disabled_names;
    /// The names of all rules, including inactive ones.
    std::vector<std::string_view> m_rule_names;
    RuleGroup m_denials;
    RuleGroup m_reminders;
    /// Denials and reminders. Each is added with its first rule, since it makes the host run the
    /// detector on every added line.
    std::array<std::optional<RuleGroup>, 2> m_secret_groups;
    /// The file of each active rule, by rule name.
    std::map<std::string_view, std::string_view> m_active_rule_files;
    /// Owns the strings that rules reference and the host does not own.
    std::deque<std::string> m_string_storage;
};

} // namespace

void declare_rules(sdk::Declare& plan) {
    std::vector<std::string_view> directories = plan.rule_folders();
    const std::vector<std::string> pack_directories = list_pack_directories(plan);
    const std::string builtin_directory = kit::concat(plan.places().rules, "/edit");
    directories.append_range(pack_directories);
    // The built-in rules are style, which the managed layer locks only with `true`.
    if (!plan.is_managed_only() || plan.options().boolean() == true) {
        directories.push_back(builtin_directory);
    }

    RuleLoader loader(plan);
    for (const std::string_view directory : directories) {
        loader.load_directory(directory);
    }
    loader.store_check_data(directories);
}

} // namespace gatehouse::guardrails
