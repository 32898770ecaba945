#include "analysis/effects/find_expression.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <ctime>

namespace gatehouse::analysis {
namespace {

constexpr std::size_t k_max_expression_depth = 200;

Tristate make_tristate(bool value) {
    return value ? Tristate::yes : Tristate::no;
}

/// Converts `pattern` from find's default dialect to POSIX basic syntax: `+` and `?` differ.
std::string convert_emacs_regex(std::string_view pattern) {
    std::string basic;
    bool in_brackets = false;
    for (std::size_t index = 0; index < pattern.size(); ++index) {
        const char c = pattern[index];
        if (c == '\\' && index + 1 < pattern.size() && !in_brackets) {
            const char escaped = pattern[++index];
            basic.append(escaped == '+' || escaped == '?' ? "" : "\\").push_back(escaped);
        } else {
            in_brackets = c == '[' || (in_brackets && c != ']');
            basic.append(!in_brackets && (c == '+' || c == '?') ? "\\" : "").push_back(c);
        }
    }
    return basic;
}

class FindParser {
public:
    explicit FindParser(std::span<const sdk::Word> words) : m_remaining_words(words) {}

    std::optional<FindCommand> parse_command() && {
        parse_leading_options();
        while (!m_remaining_words.empty() && !m_remaining_words.front().text.starts_with('-') &&
               !is_at_any_word({"(", "!"})) {
            m_command.start_paths.push_back(take_word());
        }
        if (m_command.start_paths.empty()) {
            m_command.start_paths.push_back({.text = "."});
        }
        m_command.expression = parse_expression_list(0);
        return m_remaining_words.empty() && m_is_valid ? std::optional(std::move(m_command))
                                                       : std::nullopt;
    }

private:
    /// BSD's find has more of them than GNU's, and lets them be joined: `find -dE .`
    void parse_leading_options() {
        while (!m_remaining_words.empty()) {
            const std::string_view word = m_remaining_words.front().text;
            if (accept_word({"-O1", "-O2", "-O3", "--"})) {
                continue;
            }
            if (word.size() < 2 || !word.starts_with('-') ||
                word.find_first_not_of("HLPEXdsxf", 1) != std::string_view::npos ||
                word.find('f') < word.size() - 1) {
                return;
            }
            std::ranges::for_each(take_word().text, [&](char letter) { apply_option(letter); });
        }
    }

    void apply_option(char letter) {
        if (letter == 'H' || letter == 'L' || letter == 'P') {
            m_command.follows_all_links = letter == 'L';
            m_command.follows_start_links = letter == 'H';
        } else if (letter == 'E') {
            m_dialect = "posix-extended";
        } else if (letter == 'd') {
            m_command.depth_first = true;
        } else if (letter == 'f') {
            m_command.start_paths.push_back(take_word());
        }
    }

    bool is_at_any_word(std::initializer_list<std::string_view> candidates) const {
        return !m_remaining_words.empty() && m_remaining_words.front().known &&
               kit::is_one_of(m_remaining_words.front().text, candidates);
    }

    sdk::Word take_word() {
        return m_remaining_words.empty()
                   ? sdk::Word{}
                   : std::exchange(m_remaining_words, m_remaining_words.subspan(1)).front();
    }

    bool accept_word(std::initializer_list<std::string_view> candidates) {
        return is_at_any_word(candidates) && take_word().known;
    }

    FindNode parse_expression_list(std::size_t depth) {
        FindNode node{.name = ","};
        do {
            node.children.push_back({.name = "-o"});
            do {
                node.children.back().children.push_back(parse_conjunction(depth));
            } while (accept_word({"-o", "-or"}));
        } while (accept_word({","}));
        return node;
    }

    FindNode parse_conjunction(std::size_t depth) {
        FindNode node{.name = "-a"};
        while (!m_remaining_words.empty() && !is_at_any_word({"-o", "-or", ",", ")"})) {
            if (!accept_word({"-a", "-and"})) {
                node.children.push_back(parse_term(depth + 1));
            }
        }
        return node;
    }

    FindNode parse_term(std::size_t depth) {
        if (depth > k_max_expression_depth) {
            m_is_valid = false;
            m_remaining_words = {};
        }
        if (accept_word({"!", "-not"})) {
            FindNode node{.name = "!"};
            node.children.push_back(parse_term(depth + 1));
            m_command.has_tests = true;
            return node;
        }
        if (accept_word({"("})) {
            FindNode node = parse_expression_list(depth);
            m_is_valid = accept_word({")"}) && m_is_valid;
            return node;
        }
        return parse_global_option() ? FindNode{.name = "-true"} : parse_primary();
    }

    /// With a number, BSD's `-depth` is a test.
    bool is_at_depth_test() const {
        return is_at_any_word({"-depth"}) && m_remaining_words.size() > 1 &&
               m_remaining_words[1].text.find_first_of("0123456789") < 2;
    }

    bool parse_global_option() {
        if (is_at_any_word({"-maxdepth", "-mindepth"})) {
            std::size_t& depth =
                take_word().is("-maxdepth") ? m_command.max_depth : m_command.min_depth;
            const std::string_view digits = take_word().text;
            std::from_chars(digits.begin(), digits.end(), depth);
        } else if (accept_word({"-regextype"})) {
            m_dialect = take_word().text;
        } else if (!is_at_depth_test() && accept_word({"-depth", "-d"})) {
            m_command.depth_first = true;
        } else if (accept_word({"-follow"})) {
            m_command.follows_all_links = true;
        } else if (accept_word({"-daystart"})) {
            m_from_day_start = true;
        } else {
            return accept_word(
                {"-xdev", "-mount", "-noleaf", "-ignore_readdir_race", "-nowarn", "-warn"});
        }
        return true;
    }

    FindNode parse_primary() {
        const bool takes_no_value = is_at_any_word(
            {"-empty", "-true", "-false", "-prune", "-quit", "-readable", "-writable",
             "-executable", "-nouser", "-nogroup", "-acl", "-sparse", "-xattr"});
        const bool is_action =
            is_at_any_word({"-delete", "-print", "-print0", "-ls", "-printf", "-fprint", "-fprint0",
                            "-fls", "-exec", "-execdir", "-ok", "-okdir"});
        const sdk::Word word = take_word();
        FindNode node{.name = word.text};
        m_is_valid = m_is_valid && word.known && word.text.starts_with('-');
        m_command.has_actions = m_command.has_actions || is_action;
        m_command.has_tests =
            m_command.has_tests || !kit::is_one_of(node.name, {"-delete", "-print", "-print0"});
        m_command.depth_first = m_command.depth_first || node.name == "-delete";
        m_command.prints_nul = m_command.prints_nul || node.name == "-print0";
        m_command.has_custom_output =
            m_command.has_custom_output || kit::is_one_of(node.name, {"-ls", "-printf"});
        if (kit::is_one_of(node.name, {"-exec", "-execdir", "-ok", "-okdir"})) {
            parse_exec_action(node);
        } else if (!takes_no_value &&
                   !kit::is_one_of(node.name, {"-delete", "-print", "-print0", "-ls"})) {
            node.value = take_word();
            node.value.known =
                node.value.known && !(m_from_day_start && node.name.ends_with("time"));
        }
        if (node.name.ends_with("regex")) {
            node.regex = compile_regex(node.value.text, node.name == "-iregex" ? REG_ICASE : 0);
        }
        return node;
    }

    void parse_exec_action(FindNode& node) {
        m_command.has_custom_output = true;
        node.value = take_word();
        bool after_placeholder = false;
        while (!m_remaining_words.empty() && !accept_word({";"})) {
            if (after_placeholder && accept_word({"+"})) {
                node.name = "-exec+";
                return;
            }
            after_placeholder = take_word().text == "{}";
        }
        node.name = "-exec";
    }

    PosixRegex compile_regex(std::string_view pattern, int flags) const {
        if (m_dialect.contains("extended") || m_dialect.contains("egrep")) {
            return {kit::concat("^(", pattern, ")$"), flags | REG_EXTENDED | REG_NOSUB};
        }
        const std::string basic =
            m_dialect == "emacs" ? convert_emacs_regex(pattern) : std::string(pattern);
        return {kit::concat(R"(^\()", basic, R"(\)$)"), flags | REG_NOSUB};
    }

    std::span<const sdk::Word> m_remaining_words;
    FindCommand m_command;
    std::string_view m_dialect = "emacs";
    bool m_from_day_start = false;
    bool m_is_valid = true;
};

/// A numeric argument of find (`+5`, `-5` or `5`) and its unit suffix.
struct NumericComparison {
    char sign = 0;
    std::int64_t number = 0;
    std::string_view unit{};

    explicit NumericComparison(std::string_view text) {
        if (text.starts_with('+') || text.starts_with('-')) {
            sign = text.front();
            text.remove_prefix(1);
        }
        unit = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
    }

    Tristate compare_value(std::int64_t value) const {
        return make_tristate(sign == 0 ? value == number
                                       : value != number && (value > number) == (sign == '+'));
    }
};

Tristate evaluate_size_test(const NumericComparison& comparison, std::int64_t size) {
    constexpr std::string_view k_units = "cwbkMG";
    constexpr std::array<std::int64_t, 6> k_bytes{1, 2, 512, 1 << 10, 1 << 20, 1 << 30};
    const std::size_t unit = k_units.find(comparison.unit.empty() ? "b" : comparison.unit);
    return unit == std::string_view::npos
               ? Tristate::maybe
               : comparison.compare_value((size + k_bytes.at(unit) - 1) / k_bytes.at(unit));
}

Tristate evaluate_age_test(std::string_view name, const NumericComparison& comparison,
                           const struct stat& info) {
    const std::array times{info.st_atime, info.st_ctime, info.st_mtime};
    const std::int64_t age = std::time(nullptr) - times.at(std::string_view("acm").find(name[1]));
    if (!comparison.unit.empty()) {
        return Tristate::maybe;
    }
    if (name.ends_with("time")) {
        return comparison.compare_value(age / (24L * 60 * 60));
    }
    return comparison.compare_value((age / 60) + (comparison.sign == '-' ? 0 : 1));
}

Tristate evaluate_stat_test(const FindNode& test, const VisitedFile& file) {
    const auto info =
        S_ISLNK(file.type) ? kit::get_link_status(file.path) : kit::get_file_status(file.path);
    if (!info) {
        return Tristate::maybe;
    }
    if (test.name == "-empty") {
        return make_tristate(S_ISDIR(file.type) ? kit::is_empty_directory(file.path).value_or(false)
                                                : S_ISREG(file.type) && info->st_size == 0);
    }
    if (test.name == "-size") {
        return evaluate_size_test(NumericComparison(test.value.text), info->st_size);
    }
    if (test.name == "-executable") {
        return make_tristate(access(file.path.c_str(), X_OK) == 0);
    }
    return evaluate_age_test(test.name, NumericComparison(test.value.text), *info);
}

Tristate evaluate_type_test(std::string_view letters, mode_t type) {
    constexpr std::string_view k_letters = "fdlpsbc";
    constexpr std::array<mode_t, 7> k_types{S_IFREG,  S_IFDIR, S_IFLNK, S_IFIFO,
                                            S_IFSOCK, S_IFBLK, S_IFCHR};
    const auto* const found = std::ranges::find(k_types, type);
    return make_tristate(
        found != k_types.end() &&
        letters.contains(k_letters[static_cast<std::size_t>(found - k_types.begin())]));
}

Tristate evaluate_glob_test(const FindNode& test, std::string_view text) {
    const int flags = test.name.starts_with("-i") ? FNM_CASEFOLD : 0;
    return make_tristate(
        fnmatch(std::string(test.value.text).c_str(), std::string(text).c_str(), flags) == 0);
}

} // namespace

std::optional<FindCommand> parse_find_command(std::span<const sdk::Word> words) {
    return FindParser(words).parse_command();
}

Tristate evaluate_find_test(const FindNode& test, const VisitedFile& file) {
    const std::string_view name = test.name;
    if (kit::is_one_of(name,
                       {"-true", "-delete", "-print", "-print0", "-printf", "-prune", "-exec+"})) {
        return Tristate::yes;
    }
    if (!test.value.known) {
        return Tristate::maybe;
    }
    if (kit::is_one_of(name, {"-name", "-iname"})) {
        const std::string_view display_path = file.display_path;
        return evaluate_glob_test(test, kit::get_base_name(display_path.substr(
                                            0, display_path.find_last_not_of('/') + 1)));
    }
    if (kit::is_one_of(name, {"-path", "-ipath", "-wholename", "-iwholename"})) {
        return evaluate_glob_test(test, file.display_path);
    }
    if (name == "-type") {
        return evaluate_type_test(test.value.text, file.type);
    }
    if (name == "-xtype") {
        const auto info = kit::get_file_status(file.path);
        return evaluate_type_test(test.value.text, info ? info->st_mode & S_IFMT : file.type);
    }
    if (test.regex) {
        return make_tristate(test.regex.matches_text(file.display_path));
    }
    if (kit::is_one_of(name, {"-empty", "-size", "-executable", "-atime", "-ctime", "-mtime",
                              "-amin", "-cmin", "-mmin"})) {
        return evaluate_stat_test(test, file);
    }
    return name == "-false" ? Tristate::no : Tristate::maybe;
}

} // namespace gatehouse::analysis
