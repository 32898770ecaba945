#include "analysis/reads/text_filters.hpp"

#include "analysis/reads/data_flow.hpp"
#include "shell/syntax/printing.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <set>

namespace gatehouse::analysis {
namespace {

using Lines = std::vector<std::string_view>;

template <class Range> std::string join_lines(Range&& lines) {
    std::string text;
    for (const std::string_view line : std::forward<Range>(lines)) {
        text.append(line) += '\n';
    }
    return text;
}

/// Returns the count of `head` or `tail` as typed: `5`, `+2` or `-1`.
std::string get_count_text(const kit::ParsedArguments& arguments) {
    std::string count;
    for (const kit::ParsedOption& option : arguments.options) {
        if (option.value) {
            count = option.value->text;
        } else if (kit::is_number(option.name)) {
            count += option.name;
        }
    }
    return count.empty() ? "10" : count;
}

FilterResult simulate_head_or_tail(const ReaderCall& call, std::string_view text) {
    const std::string count_text = get_count_text(call.arguments);
    std::string_view digits = count_text;
    const bool is_head = call.action == "head";
    const bool is_complement = digits.starts_with(is_head ? '-' : '+');
    digits.remove_prefix(digits.starts_with('-') || digits.starts_with('+') ? 1 : 0);
    const auto count = take_count(digits);
    if (!count || !digits.empty()) {
        return std::nullopt;
    }
    const auto select_items = [&](auto items) {
        const std::size_t from_end = items.size() - std::min(*count, items.size());
        if (is_head) {
            return items.first(is_complement ? from_end : items.size() - from_end);
        }
        return items.subspan(is_complement ? std::min(std::max(*count, 1UZ) - 1, items.size())
                                           : from_end);
    };
    if (call.has_option("bytes")) {
        return std::string(std::from_range, select_items(std::span(text)));
    }
    const Lines lines = kit::split_lines(text);
    return join_lines(select_items(std::span(lines)));
}

/// Returns true if cut's `list`, such as `1,3-`, has the 1-based `position`.
bool is_listed_position(std::string_view list, std::size_t position) {
    while (!list.empty()) {
        std::string_view range = kit::take_field(list, ',');
        const std::size_t first = take_count(range).value_or(1);
        std::size_t last = first;
        if (range.starts_with('-')) {
            range.remove_prefix(1);
            last = take_count(range).value_or(position);
        }
        if (position >= first && position <= last) {
            return true;
        }
    }
    return false;
}

std::string cut_fields(std::string_view line, std::string_view list, char delimiter) {
    Lines fields;
    for (std::size_t position = 1; !line.empty(); ++position) {
        const std::string_view field = kit::take_field(line, delimiter);
        if (is_listed_position(list, position)) {
            fields.push_back(field);
        }
    }
    return kit::join(fields, {&delimiter, 1});
}

FilterResult simulate_cut(const ReaderCall& call, std::string_view text) {
    constexpr std::size_t k_max_list_length = 64;
    const auto fields = call.arguments.find_value("fields");
    const auto list = fields ? fields : call.arguments.find_value("characters");
    const sdk::Word delimiter =
        call.arguments.find_value("delimiter").value_or(sdk::Word{.text = "\t"});
    if (!list || !list->known || list->text.size() > k_max_list_length ||
        delimiter.text.size() != 1 || !call.arguments.unrecognised.empty()) {
        return std::nullopt;
    }
    std::string output;
    for (const std::string_view line : kit::split_lines(text)) {
        if (!fields) {
            for (std::size_t index = 0; index < line.size(); ++index) {
                output.append(is_listed_position(list->text, index + 1) ? 1 : 0, line[index]);
            }
        } else if (line.contains(delimiter.text)) {
            output += cut_fields(line, list->text, delimiter.text.front());
        } else if (!call.has_option("only-delimited")) {
            output += line;
        }
        output += '\n';
    }
    return output;
}

/// Supports sets of punctuation and white space. Other sets would encode a value.
FilterResult simulate_tr(const ReaderCall& call, std::string_view text) {
    const auto sets = sdk::abi::each(call.arguments.operands, [](const sdk::Word& word) {
        return shell::decode_escapes(word.text, shell::EscapeDialect::format).text;
    });
    if (sets.empty() || !call.arguments.unrecognised.empty() ||
        std::ranges::any_of(sets.front(), [](char character) {
            return kit::is_word_character(character) || character == '-';
        })) {
        return std::nullopt;
    }
    std::string output;
    for (const char character : text) {
        const std::size_t index = sets.front().find(character);
        if (index == std::string::npos) {
            output += character;
        } else if (!call.has_option("delete") && !sets.back().empty()) {
            output += sets.back()[std::min(index, sets.back().size() - 1)];
        }
    }
    return output;
}

/// Returns the lines of `text` that the other operand's file lacks.
FilterResult simulate_diff(const ReaderCall& call, std::string_view text, std::string_view path) {
    const auto paths = sdk::abi::each(call.arguments.operands, [&](const sdk::Word& word) {
        return resolve_reader_path(call.directory, word.text);
    });
    if (paths.size() != 2 || !std::ranges::contains(paths, path)) {
        return std::nullopt;
    }
    const auto other_text = kit::read_file(paths.front() == path ? paths.back() : paths.front());
    if (other_text && *other_text == text) {
        return "";
    }
    if (!other_text || call.has_option("context")) {
        return std::nullopt;
    }
    const std::set other_lines(std::from_range, kit::split_lines(*other_text));
    Lines lines = kit::split_lines(text);
    std::erase_if(lines, [&](std::string_view line) { return other_lines.contains(line); });
    return join_lines(lines);
}

std::string simulate_reordering(const ReaderCall& call, std::string_view text) {
    Lines lines = kit::split_lines(text);
    if (call.action == "sort") {
        std::ranges::sort(lines);
    }
    if (call.action == "tac" || call.has_option("reverse")) {
        std::ranges::reverse(lines);
    }
    return join_lines(lines);
}

/// Removes the Perl syntax that starts `pattern`, and returns its POSIX equivalent.
std::optional<std::string_view> take_perl_construct(std::string_view& pattern, bool is_in_bracket) {
    struct Translation {
        std::string_view perl, posix, posix_in_bracket;
    };
    constexpr auto k_translations = std::to_array<Translation>({
        {"\\d", "[0-9]", "0-9"},
        {"\\w", "[[:alnum:]_]", "[:alnum:]_"},
        {"\\s", "[[:space:]]", "[:space:]"},
        {"\\K", "", "K"},
        {"(?:", "(", "(?:"},
        {"(?=", "(", "(?="},
        {"(?<=", "(", "(?<="},
        {"*?", "*", "*?"},
        {"+?", "+", "+?"},
    });
    for (const Translation& translation : k_translations) {
        if (pattern.starts_with(translation.perl)) {
            pattern.remove_prefix(translation.perl.size());
            return is_in_bracket ? translation.posix_in_bracket : translation.posix;
        }
    }
    return std::nullopt;
}

std::string translate_perl_pattern(std::string_view pattern) {
    std::string posix;
    bool is_in_bracket = false;
    while (!pattern.empty()) {
        if (const auto construct = take_perl_construct(pattern, is_in_bracket)) {
            posix += *construct;
            continue;
        }
        const std::string_view token = pattern.substr(0, pattern.starts_with('\\') ? 2 : 1);
        is_in_bracket = token == "[" || (is_in_bracket && token != "]");
        posix += token;
        pattern.remove_prefix(token.size());
    }
    return posix;
}

/// The C library expands counted repetitions, and backtracks on backreferences.
bool is_costly_pattern(std::string_view pattern) {
    constexpr std::size_t k_max_pattern_length = 1024;
    constexpr std::size_t k_max_repetition_product = 20000;
    std::size_t product = 1;
    for (std::string_view rest = pattern;
         rest.contains('{') && product <= k_max_repetition_product;) {
        kit::take_field(rest, '{');
        std::size_t count = take_count(rest).value_or(1);
        if (rest.starts_with(',')) {
            rest.remove_prefix(1);
            count = take_count(rest).value_or(count);
        }
        product *= std::clamp(count, 1UZ, k_max_repetition_product + 1);
    }
    const auto is_backreference = [](char first, char second) {
        return first == '\\' && kit::is_digit(second);
    };
    return pattern.size() > k_max_pattern_length || product > k_max_repetition_product ||
           std::ranges::adjacent_find(pattern, is_backreference) != pattern.end();
}

void append_replacement(std::string& output, std::string_view replacement, std::string_view subject,
                        const PosixRegex::Groups& groups) {
    const auto append_group = [&](const regmatch_t& group) {
        if (group.rm_so >= 0) {
            output += subject.substr(static_cast<std::size_t>(group.rm_so),
                                     static_cast<std::size_t>(group.rm_eo - group.rm_so));
        }
    };
    for (std::size_t index = 0; index < replacement.size(); ++index) {
        if (replacement[index] == '&') {
            append_group(groups[0]);
        } else if (replacement[index] != '\\' || index + 1 == replacement.size()) {
            output += replacement[index];
        } else if (const char escaped = replacement[++index]; kit::is_digit(escaped)) {
            append_group(groups.at(static_cast<std::size_t>(escaped - '0')));
        } else {
            output += escaped == 'n' ? '\n' : escaped;
        }
    }
}

bool has_long_line(std::string_view text) {
    constexpr std::size_t k_max_line_length = 8192;
    while (!text.empty()) {
        if (kit::take_line(text).size() > k_max_line_length) {
            return true;
        }
    }
    return false;
}

FilterResult simulate_regex_filter(const ReaderCall& call, std::string_view text,
                                   std::string_view path) {
    // The C library's search is quadratic in the length of a line, and ends at a NUL.
    if (has_long_line(text) || text.contains('\0')) {
        return std::nullopt;
    }
    if (call.action == "grep") {
        return simulate_grep(call, text, path);
    }
    if (call.action == "awk") {
        return simulate_awk(call, text);
    }
    return call.action == "sed" ? simulate_sed(call, text) : simulate_perl(call, text);
}

} // namespace

std::optional<std::size_t> take_count(std::string_view& text) {
    std::size_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc{}) {
        return std::nullopt;
    }
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return count;
}

std::optional<std::string> take_delimited_text(std::string_view& text, char delimiter) {
    std::string content;
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (text[index] == delimiter) {
            text.remove_prefix(index + 1);
            return content;
        }
        if (text[index] == '\\' && index + 1 < text.size()) {
            ++index;
            content += text[index] == delimiter ? "" : "\\";
        }
        content += text[index];
    }
    return std::nullopt;
}

PosixRegex compile_filter_regex(std::string_view pattern, RegexDialect dialect, bool ignores_case) {
    if (dialect == RegexDialect::perl && pattern.starts_with("(?i)")) {
        return compile_filter_regex(pattern.substr(4), dialect, true);
    }
    const std::string posix =
        dialect == RegexDialect::perl ? translate_perl_pattern(pattern) : std::string(pattern);
    if (is_costly_pattern(posix) || (dialect == RegexDialect::perl && posix.contains("(?"))) {
        return {};
    }
    return {posix,
            (dialect == RegexDialect::basic ? 0 : REG_EXTENDED) | (ignores_case ? REG_ICASE : 0)};
}

bool substitute_matches(std::string& line, const PosixRegex& regex, std::string_view replacement,
                        bool is_global) {
    constexpr std::size_t k_max_output_length = 16384;
    std::string output;
    std::size_t offset = 0;
    bool has_match = false;
    while ((!has_match || (is_global && offset < line.size())) &&
           output.size() < k_max_output_length) {
        const auto groups = regex.find_match(line, offset);
        if (!groups) {
            break;
        }
        has_match = true;
        const std::string_view subject = std::string_view(line).substr(offset);
        const auto begin = static_cast<std::size_t>(groups->front().rm_so);
        const auto end = static_cast<std::size_t>(groups->front().rm_eo);
        output += subject.substr(0, begin);
        append_replacement(output, replacement, subject, *groups);
        // An empty match is followed by one unchanged character.
        const std::string_view skipped = subject.substr(end, begin == end ? 1 : 0);
        output += skipped;
        offset += end + skipped.size();
    }
    line.replace(0, offset, output);
    return has_match;
}

FilterResult simulate_filter(const ReaderCall& call, std::string_view text, std::string_view path) {
    if (call.has_option("scriptFile") || !std::ranges::all_of(call.scripts, &sdk::Word::known)) {
        return std::nullopt;
    }
    if (kit::is_one_of(call.action, {"grep", "sed", "awk", "perl"})) {
        return simulate_regex_filter(call, text, path);
    }
    if (kit::is_one_of(call.action, {"head", "tail"})) {
        return simulate_head_or_tail(call, text);
    }
    if (kit::is_one_of(call.action, {"sort", "tac"})) {
        return simulate_reordering(call, text);
    }
    if (kit::is_one_of(call.action, {"jq", "yq"})) {
        return simulate_jq(call, text);
    }
    if (call.action == "cut") {
        return simulate_cut(call, text);
    }
    if (call.action == "tr") {
        return simulate_tr(call, text);
    }
    if (call.action == "diff") {
        return simulate_diff(call, text, path);
    }
    return call.action == "copy" ? FilterResult(text) : std::nullopt;
}

bool prints_only_names(const ReaderCall& call) {
    if (kit::is_one_of(call.action, {"jq", "yq"})) {
        return !call.scripts.empty() && is_jq_summary(call.scripts.front().text);
    }
    constexpr std::array<std::string_view, 3> k_samples{"NAME=SAMPLEVALUE\n", "NAME: SAMPLEVALUE\n",
                                                        "NAME SAMPLEVALUE\n"};
    return std::ranges::any_of(k_samples, [&](std::string_view sample) {
        const FilterResult output = simulate_filter(call, sample, "");
        return output && output->contains("NAME") && !output->contains("VALUE");
    });
}

} // namespace gatehouse::analysis
