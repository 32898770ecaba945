#include "analysis/reads/text_filters.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

RegexDialect get_grep_dialect(const ReaderCall& call) {
    if (call.has_trait("perlRegex") || call.has_option("perl-regexp")) {
        return RegexDialect::perl;
    }
    return call.has_trait("extendedRegex") || call.has_option("extended-regexp")
               ? RegexDialect::extended
               : RegexDialect::basic;
}

PosixRegex compile_grep_pattern(const ReaderCall& call, std::string_view pattern) {
    const bool is_fixed = call.has_trait("fixedStrings") || call.has_option("fixed-strings");
    std::string source;
    for (const char character : pattern) {
        source.append(is_fixed && std::string_view(R"(\.[*^$)").contains(character) ? "\\" : "");
        source += character;
    }
    const bool ignores_case =
        call.has_option("ignore-case") ||
        (call.has_option("smart-case") && kit::to_lowercase(pattern) == pattern);
    return compile_filter_regex(source, is_fixed ? RegexDialect::basic : get_grep_dialect(call),
                                ignores_case);
}

std::optional<std::size_t> find_count_option(const ReaderCall& call, std::string_view name) {
    std::string_view text = call.arguments.find_value(name).value_or(sdk::Word{}).text;
    return take_count(text);
}

class GrepSimulation {
public:
    GrepSimulation(const ReaderCall& call, std::string_view path) : m_call(&call) {
        for (const sdk::Word& script : call.scripts) {
            for (const std::string_view pattern :
                 script.text.empty() ? std::vector{script.text} : kit::split_lines(script.text)) {
                m_regexes.push_back(compile_grep_pattern(call, pattern));
            }
        }
        const auto& operands = call.arguments.operands;
        const bool names_one_file = operands.size() == 1 && path.ends_with(operands.front().text) &&
                                    !operands.front().is(".");
        if (call.has_option("with-filename") ||
            (!path.empty() && !names_one_file && !call.has_option("no-filename"))) {
            m_prefix = "file:";
        }
        m_prefix += call.has_option("line-number") ? "1:" : "";
    }

    FilterResult filter_text(std::string_view text) const {
        if (m_call->has_option("unsupported") ||
            !std::ranges::all_of(m_regexes, &PosixRegex::operator bool)) {
            return std::nullopt;
        }
        const std::size_t context = find_count_option(*m_call, "context").value_or(0);
        const std::size_t before = find_count_option(*m_call, "before-context").value_or(context);
        const std::size_t after = find_count_option(*m_call, "after-context").value_or(context);
        const bool is_inverted = m_call->has_option("invert-match");
        const bool prints_matches = m_call->has_option("only-matching") && !is_inverted;
        const std::vector<std::string_view> lines = kit::split_lines(text);
        std::size_t remaining = find_count_option(*m_call, "max-count").value_or(lines.size());
        std::string output;
        // The index of the first line that is not printed yet.
        std::size_t next = 0;
        for (std::size_t index = 0; index < lines.size() && remaining > 0; ++index) {
            const std::vector<std::string> matches = find_matches(std::string(lines[index]));
            if (matches.empty() != is_inverted) {
                continue;
            }
            --remaining;
            if (prints_matches) {
                std::ranges::for_each(matches,
                                      [&](const auto& match) { append_line(output, match); });
                continue;
            }
            const std::size_t last = index + std::min(after, lines.size() - index - 1);
            for (next = std::max(next, index - std::min(index, before)); next <= last; ++next) {
                append_line(output, lines[next]);
            }
        }
        return output;
    }

private:
    void append_line(std::string& output, std::string_view line) const {
        output.append(m_prefix).append(line) += '\n';
    }

    bool has_required_boundaries(std::string_view line, std::size_t begin, std::size_t end) const {
        if (m_call->has_option("line-regexp")) {
            return begin == 0 && end == line.size();
        }
        return !m_call->has_option("word-regexp") ||
               ((begin == 0 || !kit::is_word_character(line[begin - 1])) &&
                (end == line.size() || !kit::is_word_character(line[end])));
    }

    std::vector<std::string> find_matches(const std::string& line) const {
        std::vector<std::string> matches;
        for (const PosixRegex& regex : m_regexes) {
            for (std::size_t offset = 0; offset == 0 || offset < line.size();) {
                const auto groups = regex.find_match(line, offset);
                if (!groups) {
                    break;
                }
                const std::size_t begin = offset + static_cast<std::size_t>(groups->front().rm_so);
                const std::size_t end = offset + static_cast<std::size_t>(groups->front().rm_eo);
                if (has_required_boundaries(line, begin, end)) {
                    matches.push_back(line.substr(begin, end - begin));
                }
                offset = std::max(end, begin + 1);
            }
        }
        return matches;
    }

    const ReaderCall* m_call;
    std::vector<PosixRegex> m_regexes;
    /// Stands for the file name and line number, which shift the fields of later filters.
    std::string m_prefix;
};

} // namespace

FilterResult simulate_grep(const ReaderCall& call, std::string_view text, std::string_view path) {
    return GrepSimulation(call, path).filter_text(text);
}

} // namespace gatehouse::analysis
