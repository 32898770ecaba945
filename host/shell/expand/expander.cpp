#include "shell/expand/expander.hpp"

#include "shell/expand/mounts.hpp"
#include "shell/expand/patterns.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::shell {
namespace {

/// Like `expand_glob` on the machine of `launch`, where only the files in a mount are visible.
std::optional<std::vector<std::string>>
expand_mounted_glob(sdk::Launch launch, std::string_view pattern, std::string_view directory,
                    const GlobOptions& options, WorkBudget& budget) {
    const bool is_absolute = pattern.starts_with('/');
    const gh_mount* mount = find_mount(launch, is_absolute ? pattern : directory);
    if (mount == nullptr) {
        return std::vector<std::string>();
    }
    if (!is_absolute) {
        return expand_glob(pattern, map_to_local_path(launch, directory), options, budget);
    }
    auto paths = expand_glob(kit::concat('.', pattern.substr(mount->target.size)),
                             sdk::abi::view(mount->source), options, budget);
    if (paths) {
        for (std::string& path : *paths) {
            path.replace(0, 1, sdk::abi::view(mount->target));
        }
    }
    return paths;
}

using syntax::WordPart;
using Kind = WordPart::Kind;

constexpr std::size_t k_no_offset = std::string_view::npos;

/// Returns whether `word` is a single text part that expands to itself, which is the common case.
bool is_literal_word(const syntax::Word& word) {
    if (word.parts.size() != 1 || word.parts[0].kind != Kind::text) {
        return false;
    }
    const std::string_view text = word.parts[0].text;
    return word.parts[0].quoted || text == "[" || std::ranges::none_of(text, [](char c) {
               return c == '*' || c == '?' || c == '[' || c == '{' || c == '~';
           });
}

bool may_have_braces(syntax::WordParts parts) {
    const auto has_token = [&](std::string_view token) {
        return std::ranges::any_of(parts, [&](const WordPart& part) {
            return part.is_unquoted_text() && part.text.contains(token);
        });
    };
    return has_token("{") && (has_token(",") || has_token(".."));
}

} // namespace

void FieldBuilder::append_text(const Word& fragment, bool quoted) {
    m_budget->consume((fragment.text.size() * (m_mode == ExpansionMode::text ? 2 : 3)) + 4);
    m_current.text += fragment.text;
    m_current.exists = m_current.exists || quoted || !fragment.text.empty();
    m_current.may_be_multiple = m_current.may_be_multiple ||
                                (!fragment.known && is_splitting() && (fragment.many || !quoted));
    if (m_mode != ExpansionMode::text && quoted) {
        append_escaped_text(m_current.pattern, fragment.text);
    } else if (m_mode != ExpansionMode::text) {
        m_current.pattern += fragment.text;
    }
}

void FieldBuilder::append_split_text(const Word& fragment, std::string_view separators) {
    // Adjacent whitespace and at most one other separator form a single delimiter.
    bool after_blank = false;
    m_budget->consume(fragment.text.size() * (2 + (separators.size() / 64)));
    for (std::string_view text = fragment.text; !text.empty();) {
        const std::size_t size = std::min(text.find_first_of(separators), text.size());
        if (size > 0) {
            append_text({.text = text.substr(0, size), .known = fragment.known}, false);
            after_blank = false;
        } else if (k_blanks.contains(text.front())) {
            after_blank = after_blank || m_current.exists;
            end_word();
        } else {
            m_current.exists = m_current.exists || !after_blank;
            after_blank = false;
            end_word();
        }
        text.remove_prefix(std::max(size, 1UZ));
    }
}

void FieldBuilder::end_word() {
    if (m_current.exists) {
        m_budget->consume(2 * sizeof(ExpandedField));
        m_completed.push_back(std::exchange(m_current, {}));
    }
}

std::vector<FieldBuilder::ExpandedField> FieldBuilder::take_fields() {
    end_word();
    return std::move(m_completed);
}

void WordExpander::expand_word(const syntax::Word& word, std::vector<Word>& words) {
    if (word.is_assignment) {
        words.push_back(expand_unsplit(word));
    } else if (is_literal_word(word)) {
        words.push_back(m_placeholders->make_word(word.parts[0].text));
        words.back().many = !words.back().known && !word.parts[0].quoted;
    } else if (!may_have_braces(word.parts)) {
        expand_parts(word.parts, word.source, words);
    } else {
        for (const auto& parts : expand_braces(word.parts, *m_arena, *m_budget, *m_placeholders)) {
            expand_parts(parts, {}, words);
        }
    }
}

Word WordExpander::expand_unsplit(const syntax::Word& word) {
    if (is_literal_word(word)) {
        return m_placeholders->make_word(word.parts[0].text);
    }
    FieldBuilder fields(FieldBuilder::ExpansionMode::text, *m_budget);
    add_parts(word.parts, word.source, fields);
    return m_placeholders->make_word(m_arena->copy_string(fields.get_current_field().text));
}

Word WordExpander::expand_parts_unsplit(syntax::WordParts parts) {
    return expand_unsplit({.parts = parts});
}

void WordExpander::expand_parts(syntax::WordParts parts, std::string_view source,
                                std::vector<Word>& words) {
    FieldBuilder fields(FieldBuilder::ExpansionMode::words, *m_budget);
    add_parts(parts, source, fields);
    for (const FieldBuilder::ExpandedField& field : fields.take_fields()) {
        add_word(field, words);
    }
}

void WordExpander::add_word(const FieldBuilder::ExpandedField& field, std::vector<Word>& words) {
    Word word = m_placeholders->make_word(m_arena->copy_string(field.text));
    const bool needs_globbing = is_glob(field.pattern) && !m_state->is_option_set("noglob");
    if (!needs_globbing || !word.known) {
        word.many = !word.known && (field.may_be_multiple || needs_globbing);
        words.push_back(word);
        return;
    }
    const GlobOptions options{.dotglob = m_state->is_option_set("dotglob"),
                              .globstar = m_state->is_option_set("globstar"),
                              .nocaseglob = m_state->is_option_set("nocaseglob")};
    const std::string_view directory = word.text.starts_with('/') ? "/" : m_state->get_directory();
    const sdk::Launch launch = m_state->get_launch();
    const auto paths = launch.is_local() ? expand_glob(field.pattern, directory, options, *m_budget)
                                         : expand_mounted_glob(launch, field.pattern, directory,
                                                               options, *m_budget);
    if (!paths) {
        const std::size_t literal_prefix_length =
            word.text.substr(0, word.text.find_first_of("*?[(")).rfind('/') + 1;
        const Word suffix = m_placeholders->make_placeholder(
            {.source_text = word.text.substr(literal_prefix_length),
             .has_omitted_files = !directory.empty()});
        words.push_back(m_placeholders->make_word(m_arena->copy_string(
            kit::concat(word.text.substr(0, literal_prefix_length), suffix.text))));
        words.back().many = true;
        return;
    }
    for (const std::string& path : *paths) {
        words.push_back({.text = m_arena->copy_string(path), .globbed = true});
    }
    if (paths->empty() && !m_state->is_option_set("nullglob")) {
        words.push_back(word);
    }
}

void WordExpander::add_parts(syntax::WordParts parts, std::string_view source,
                             FieldBuilder& fields) {
    // Bash expands the tilde in any word that looks like an assignment, such as `of=~/x`.
    const auto value = syntax::find_value_offset(source);
    for (const WordPart& part : parts) {
        if (part.is_unquoted_text()) {
            const std::size_t tilde_offset =
                &part == parts.data() ? value.value_or(0) : k_no_offset;
            const WordPart* next = &part == &parts.back() ? nullptr : &part + 1;
            const bool ends_word =
                next == nullptr || (next->is_unquoted_text() && next->text.starts_with('/'));
            add_unquoted_text(part.text, tilde_offset, ends_word, value.has_value(), fields);
        } else if (part.kind == Kind::text) {
            fields.append_text(m_placeholders->make_word(part.text), true);
        } else {
            add_expansion(part, fields);
        }
    }
}

/// Expands a tilde at `tilde_offset` and, if `in_assignment`, after each colon.
void WordExpander::add_unquoted_text(std::string_view text, std::size_t tilde_offset,
                                     bool ends_word, bool in_assignment, FieldBuilder& fields) {
    std::size_t consumed_length = 0;
    for (std::size_t index = text.find('~'); index != k_no_offset;
         index = text.find('~', index + 1)) {
        const bool follows_colon = in_assignment && index > 0 && text[index - 1] == ':';
        if (index != tilde_offset && !follows_colon) {
            continue;
        }
        const std::size_t end = std::min(text.find_first_of("/:", index), text.size());
        if (end < text.size() || ends_word) {
            fields.append_text(
                m_placeholders->make_word(text.substr(consumed_length, index - consumed_length)),
                false);
            fields.append_text(expand_tilde(text.substr(index, end - index)), true);
            consumed_length = end;
            index = end - 1;
        }
    }
    fields.append_text(m_placeholders->make_word(text.substr(consumed_length)), false);
}

Word WordExpander::expand_tilde(std::string_view prefix) {
    const std::string_view user = prefix.substr(1);
    std::optional<std::string_view> directory;
    if (user.empty() || user == m_state->get_text("USER")) {
        directory = m_state->get_text("HOME");
    } else if (user == "+" || user == "-") {
        directory = m_state->get_text(user == "+" ? "PWD" : "OLDPWD");
    } else if (syntax::get_identifier_length(user) == 0) {
        directory = prefix;
    }
    return directory ? m_placeholders->make_word(*directory)
                     : m_placeholders->make_placeholder({.source_text = prefix});
}

void WordExpander::add_expansion(const WordPart& part, FieldBuilder& fields) {
    switch (part.kind) {
    case Kind::parameter: add_parameter(part, fields); break;
    case Kind::command: add_value(m_substitute(part), part, fields); break;
    case Kind::process: fields.append_text(m_substitute(part), true); break;
    case Kind::array: fields.append_text(expand_array(part), true); break;
    default: {
        const auto depth_guard = m_budget->enter_nesting_level();
        evaluate_arithmetic(expand_parts_unsplit(part.expansion->operand).text);
        fields.append_text(make_placeholder(part), true);
    }
    }
}

void WordExpander::add_value(const Word& value, const WordPart& part, FieldBuilder& fields) {
    if (!fields.is_splitting() || part.quoted) {
        fields.append_text(value, part.quoted);
        return;
    }
    const auto separators = m_state->get_items("IFS");
    if (separators && std::ranges::all_of(*separators, &Word::known)) {
        fields.append_split_text(value, separators->empty() ? k_blanks : separators->front().text);
    } else {
        fields.append_text(
            m_placeholders->make_placeholder({.source_text = part.text, .likely_text = value.text}),
            false);
    }
}

/// Returns the known or likely text of `items`, one per line.
std::string_view WordExpander::join_likely_lines(Words items) {
    std::string lines;
    for (const Word& item : items) {
        const Placeholder* placeholder = m_placeholders->find_exact(item.text);
        const std::string_view line = placeholder != nullptr ? placeholder->likely_text : item.text;
        m_budget->consume(line.size() + 4);
        lines.append(line).append("\n");
    }
    return m_arena->copy_string(lines);
}

Word WordExpander::expand_array(const WordPart& part) {
    std::vector<Word> items;
    bool has_keys = false;
    for (const syntax::Word& element : part.expansion->elements) {
        if (element.source.starts_with('[') && element.source.contains("]=")) {
            const std::string_view text = expand_unsplit(element).text;
            items.push_back(m_placeholders->make_word(text.substr(text.find('=') + 1)));
            has_keys = true;
        } else {
            expand_word(element, items);
        }
    }
    if (has_keys) {
        items = {m_placeholders->make_placeholder(
            {.source_text = part.text, .likely_text = join_likely_lines(items)})};
        items.front().many = true;
    }
    return m_placeholders->make_placeholder(
        {.source_text = part.text, .elements = m_arena->copy_range(items)});
}

void WordExpander::evaluate_arithmetic(std::string_view expression) {
    while (!expression.empty()) {
        const std::size_t size = syntax::get_identifier_length(expression);
        const bool has_prefix_increment =
            expression.starts_with("++") || expression.starts_with("--");
        const std::string_view name =
            has_prefix_increment ? kit::trim(expression.substr(2)) : expression;
        const std::string_view after = kit::trim(expression.substr(size));
        const std::size_t equals = after.substr(0, 3).find_first_not_of("+-*/%&|^<>");
        const bool assigned = equals != k_no_offset && after[equals] == '=' &&
                              !kit::is_one_of(after.substr(0, 2), {"==", "<=", ">="});
        const bool changed = assigned || after.starts_with("++") || after.starts_with("--") ||
                             after.starts_with('[');
        if ((has_prefix_increment || changed) && syntax::get_identifier_length(name) > 0) {
            m_state->invalidate_variable(name.substr(0, syntax::get_identifier_length(name)));
        }
        expression = size > 0 ? after : kit::trim(expression.substr(1));
    }
}

} // namespace gatehouse::shell
