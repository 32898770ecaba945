#include "shell/expand/patterns.hpp"

#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/system.hpp>
#include <gatehouse/kit/text.hpp>

#include <fnmatch.h>

namespace gatehouse::shell {
namespace {

using syntax::WordPart;

struct GlobLimitError {};

bool is_single_letter(std::string_view text) {
    return text.size() == 1 && kit::is_letter(text[0]);
}

bool is_zero_padded(std::string_view number) {
    return (number.starts_with('0') && number.size() > 1) || number.starts_with("-0");
}

/// Returns the items of `1..5`, `a..e` or `00..10..2`. Empty if `text` is not a sequence
/// expression.
std::vector<std::string> expand_sequence(std::string_view text, WorkBudget& budget,
                                         PlaceholderTable& placeholders) {
    constexpr std::size_t k_max_bound_length = 18;
    constexpr std::size_t k_number_cost = 512;
    if (text.size() > 4 * k_max_bound_length) {
        return {};
    }
    std::vector<std::string_view> bounds;
    for (const auto bound : std::views::split(text, std::string_view(".."))) {
        bounds.emplace_back(bound);
    }
    if (bounds.size() < 2 || bounds.size() > 3 ||
        std::ranges::any_of(bounds, [](auto bound) { return bound.size() > k_max_bound_length; })) {
        return {};
    }
    const bool letters = is_single_letter(bounds[0]) && is_single_letter(bounds[1]);
    const auto from = letters ? long{bounds[0][0]} : parse_integer(bounds[0]);
    const auto to = letters ? long{bounds[1][0]} : parse_integer(bounds[1]);
    const auto stride = bounds.size() == 3 ? parse_integer(bounds[2]) : 1;
    if (!from || !to || !stride) {
        return {};
    }
    const long step = std::max(std::abs(*stride), 1L) * (*from <= *to ? 1 : -1);
    const auto count = static_cast<std::uint32_t>(std::min(((*to - *from) / step) + 1, 1L << 30));
    const bool complete = letters || budget.try_consume((count - 1) * k_number_cost);
    const bool padded = is_zero_padded(bounds[0]) || is_zero_padded(bounds[1]);
    const std::size_t width = padded ? std::max(bounds[0].size(), bounds[1].size()) : 0;
    std::vector<std::string> items;
    for (long value = *from; items.size() < (complete ? count : 1); value += step) {
        std::string item = letters ? std::string{static_cast<char>(value)} : std::to_string(value);
        item.insert(value < 0 ? 1 : 0, width - std::min(width, item.size()), '0');
        items.push_back(std::move(item));
    }
    if (!complete) {
        items.emplace_back(placeholders.make_placeholder({.source_text = text}).text);
    }
    return items;
}

class BraceExpander {
public:
    BraceExpander(syntax::WordParts parts, kit::Arena& arena, WorkBudget& budget,
                  PlaceholderTable& placeholders)
        : m_arena(&arena), m_budget(&budget), m_placeholders(&placeholders) {
        for (const WordPart& part : parts) {
            add_tokens(part);
        }
    }

    BraceAlternatives expand_tokens() { return expand_tokens(0, m_tokens.size()); }

private:
    struct BraceToken {
        WordPart part;
        /// For `{` and `,`, the next `,` or `}` of the same braces.
        std::size_t next = 0;
        bool closed = false;
    };

    struct OpenBrace {
        std::size_t opener;
        std::size_t last;
    };

    void add_tokens(const WordPart& part) {
        if (!part.is_unquoted_text()) {
            m_tokens.push_back({.part = part});
            return;
        }
        for (std::string_view text = part.text; !text.empty();) {
            const std::string_view token = text.substr(0, std::max(text.find_first_of("{,}"), 1UZ));
            text.remove_prefix(token.size());
            const std::size_t index = m_tokens.size();
            m_budget->consume(sizeof(BraceToken));
            m_tokens.push_back({.part = {.text = token}});
            if (token == "{") {
                m_open_braces.push_back({.opener = index, .last = index});
            } else if (!m_open_braces.empty() && (token == "," || token == "}")) {
                m_tokens[std::exchange(m_open_braces.back().last, index)].next = index;
                if (token == "}") {
                    m_tokens[m_open_braces.back().opener].closed = true;
                    m_open_braces.pop_back();
                }
            }
        }
    }

    BraceAlternatives expand_tokens(std::size_t index, std::size_t end) {
        const auto depth_guard = m_budget->enter_nesting_level();
        BraceAlternatives words(1);
        for (; index < end; ++index) {
            const WordPart part = m_tokens[index].part;
            const BraceAlternatives alternatives =
                m_tokens[index].closed ? expand_brace_group(index) : BraceAlternatives();
            if (!alternatives.empty()) {
                words = make_cartesian_product(words, alternatives);
                continue;
            }
            m_budget->consume(words.size() * sizeof(WordPart));
            for (auto& word : words) {
                word.push_back(part);
            }
        }
        return words;
    }

    /// Returns the alternatives of the brace group at `index`. If there are any, advances `index`
    /// to the closing brace.
    BraceAlternatives expand_brace_group(std::size_t& index) {
        BraceAlternatives alternatives;
        if (m_tokens[m_tokens[index].next].part.text == ",") {
            for (; m_tokens[index].next != 0; index = m_tokens[index].next) {
                alternatives.append_range(expand_tokens(index + 1, m_tokens[index].next));
            }
        } else if (m_tokens[index].next == index + 2 &&
                   m_tokens[index + 1].part.is_unquoted_text()) {
            for (const std::string& item :
                 expand_sequence(m_tokens[index + 1].part.text, *m_budget, *m_placeholders)) {
                alternatives.push_back({{.text = m_arena->copy_string(item)}});
            }
            index += alternatives.empty() ? 0UZ : 2UZ;
        }
        return alternatives;
    }

    BraceAlternatives make_cartesian_product(const BraceAlternatives& prefixes,
                                             const BraceAlternatives& suffixes) {
        BraceAlternatives words;
        for (const auto& prefix : prefixes) {
            for (const auto& suffix : suffixes) {
                words.push_back(prefix);
                words.back().append_range(suffix);
                m_budget->consume(WorkBudget::k_word_cost +
                                  (2 * words.back().size() * sizeof(WordPart)));
            }
        }
        return words;
    }

    kit::Arena* m_arena;
    WorkBudget* m_budget;
    PlaceholderTable* m_placeholders;
    std::vector<BraceToken> m_tokens;
    std::vector<OpenBrace> m_open_braces;
};

std::string unescape_pattern(std::string_view pattern) {
    std::string text;
    for (std::size_t index = 0; index < pattern.size(); ++index) {
        index += static_cast<std::size_t>(pattern[index] == '\\' && index + 1 < pattern.size());
        text += pattern[index];
    }
    return text;
}

// glob(3) does not support extglob, globstar, a base directory or a work limit.
class GlobExpander {
public:
    GlobExpander(std::string_view directory, const GlobOptions& options, WorkBudget& budget)
        : m_directory(directory), m_options(options), m_budget(&budget) {}

    std::vector<std::string> expand_pattern(std::string_view pattern) {
        std::vector<std::string> paths(1);
        for (bool is_last = false; !is_last && !paths.empty();) {
            const std::size_t slash = pattern.find('/');
            is_last = slash == std::string_view::npos;
            const std::string name(pattern.substr(0, slash));
            pattern.remove_prefix(is_last ? 0 : slash + 1);
            for (const std::string& parent_directory : std::exchange(paths, {})) {
                expand_component(parent_directory, name, is_last, paths);
            }
        }
        std::erase(paths, "");
        std::ranges::sort(paths);
        return paths;
    }

private:
    std::string make_absolute_path(std::string_view path) {
        constexpr std::size_t k_system_call_cost = 256;
        consume_budget(k_system_call_cost + m_directory.size() + path.size());
        return path.starts_with('/') ? std::string(path) : kit::concat(m_directory, "/", path);
    }

    void consume_budget(std::size_t cost) {
        if (!m_budget->try_consume(cost)) {
            throw GlobLimitError{};
        }
    }

    /// `parent_directory` is empty or ends in a slash. So do the results, unless `is_last`.
    void expand_component(const std::string& parent_directory, const std::string& name,
                          bool is_last, std::vector<std::string>& found) {
        const std::string_view slash = is_last ? "" : "/";
        if (name == "**" && m_options.globstar) {
            found.push_back(parent_directory);
            collect_descendants(parent_directory, is_last, found);
        } else if (is_glob(name)) {
            for (const kit::DirectoryEntry& entry : list_matching_entries(parent_directory, name)) {
                if (is_last || !S_ISREG(entry.type)) {
                    found.push_back(kit::concat(parent_directory, entry.name, slash));
                }
            }
        } else if (std::string path = kit::concat(parent_directory, unescape_pattern(name), slash);
                   kit::get_link_status(make_absolute_path(path))) {
            found.push_back(std::move(path));
        }
    }

    std::vector<kit::DirectoryEntry> list_matching_entries(const std::string& parent_directory,
                                                           const std::string& pattern) {
        const int flags =
            (m_options.dotglob ? 0 : FNM_PERIOD) | (m_options.nocaseglob ? FNM_CASEFOLD : 0);
        // As in Bash, a glob matches nothing in an unreadable directory.
        auto entries = kit::read_directory(make_absolute_path(parent_directory))
                           .value_or(std::vector<kit::DirectoryEntry>());
        consume_budget(entries.size() * (WorkBudget::k_word_cost + pattern.size()));
        std::erase_if(entries, [&](const kit::DirectoryEntry& entry) {
            // fnmatch lets `!(x)` match a leading dot, and bash does not.
            const bool hidden = entry.name.starts_with('.') && pattern.starts_with("!(");
            return (hidden && !m_options.dotglob) || !matches_pattern(pattern, entry.name, flags);
        });
        return entries;
    }

    void collect_descendants(const std::string& parent_directory, bool includes_files,
                             std::vector<std::string>& found) {
        for (const kit::DirectoryEntry& entry : list_matching_entries(parent_directory, "*")) {
            const std::string path = parent_directory + entry.name;
            if (includes_files || S_ISDIR(entry.type)) {
                found.push_back(includes_files ? path : path + "/");
            }
            if (S_ISDIR(entry.type)) {
                collect_descendants(path + "/", includes_files, found);
            }
        }
    }

    std::string_view m_directory;
    GlobOptions m_options;
    WorkBudget* m_budget;
};

} // namespace

BraceAlternatives expand_braces(syntax::WordParts parts, kit::Arena& arena, WorkBudget& budget,
                                PlaceholderTable& placeholders) {
    return BraceExpander(parts, arena, budget, placeholders).expand_tokens();
}

bool is_glob(std::string_view pattern) {
    bool in_brackets = false;
    for (std::size_t index = 0; index < pattern.size(); ++index) {
        const char c = pattern[index];
        if (c == '*' || c == '?' || (c == ']' && in_brackets) ||
            ((c == '+' || c == '@' || c == '!') && pattern.substr(index + 1).starts_with('('))) {
            return true;
        }
        in_brackets = c == '[' || (in_brackets && c != '/');
        index += static_cast<std::size_t>(c == '\\');
    }
    return false;
}

void append_escaped_text(std::string& pattern, std::string_view text) {
    for (const char c : text) {
        if (c == '*' || c == '?' || c == '(' || c == ')' || c == '|' || c == '!' ||
            (c >= '[' && c <= '^')) {
            pattern += '\\';
        }
        pattern += c;
    }
}

bool is_tractable_pattern(std::string_view pattern) {
    constexpr std::size_t k_max_pattern_length = 4096;
    const auto groups = std::ranges::count(pattern, '(');
    const bool repeats = pattern.contains("*(") || pattern.contains("+(");
    const auto wildcards = std::ranges::count(pattern, '*') + std::ranges::count(pattern, '?');
    const bool ambiguous = repeats && (groups > 1 || wildcards > 1 || pattern.contains('|'));
    return pattern.size() <= k_max_pattern_length && !ambiguous &&
           (groups == 0 || (groups <= 3 && wildcards <= 8));
}

bool matches_pattern(const std::string& pattern, std::string_view text, int flags) {
    return kit::matches_extended_glob(pattern, text, flags);
}

std::optional<std::vector<std::string>> expand_glob(std::string_view pattern,
                                                    std::string_view directory,
                                                    const GlobOptions& options,
                                                    WorkBudget& budget) {
    if (!is_tractable_pattern(pattern) || directory.empty()) {
        return std::nullopt;
    }
    try {
        return GlobExpander(directory, options, budget).expand_pattern(pattern);
    } catch (const GlobLimitError&) {
        return std::nullopt;
    }
}

} // namespace gatehouse::shell
