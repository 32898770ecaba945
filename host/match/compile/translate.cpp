#include "match/compile/translate.hpp"

#include "match/compile/emit.hpp"
#include "match/compile/syntax.hpp"
#include "match/runtime/regex.hpp"

namespace gatehouse::match {
namespace {

/// Several times PCRE2's size limit, and small enough to bound the cost of the syntax tree.
constexpr std::size_t k_max_source_length = 256UZ * 1024;

bool is_line_feed_sensitive(const Node& node) {
    return node.kind == Node::Kind::character && node.characters.contains('\n') &&
           !node.characters.contains(' ');
}

} // namespace

void initialize_unicode_tables() {
    std::ignore = get_unicode_categories();
    std::ignore = CharSet('s').fold_case(CaseFolding::python);
}

kit::Result<TranslatedPattern> translate_pattern(std::string_view source, sdk::Syntax syntax) try {
    if (source.size() > k_max_source_length) {
        return kit::make_error(std::errc::value_too_large, "regular expression is too large");
    }
    if (std::string sanitized; sanitize_utf8(source, sanitized) != source) {
        return kit::make_error(std::errc::illegal_byte_sequence, "not UTF-8 text");
    }
    const Node tree = remove_unreferenced_captures(
        syntax == sdk::Syntax::python ? parse_python(source) : parse_javascript(source));
    TranslatedPattern pattern{.exact_source = emit_pcre2_pattern(tree)};
    if (const auto regex =
            Regex::compile_pattern(pattern.exact_source, Regex::InputMode::validated);
        !regex) {
        return std::unexpected(regex.error());
    }
    const Node trimmed_tree = trim_outer_repetitions(tree);
    if (std::string simplified = emit_pcre2_pattern(trimmed_tree);
        simplified != pattern.exact_source) {
        pattern.simplified_source = simplified.empty() ? "(?:)" : std::move(simplified);
    }
    pattern.precheck_source =
        extract_required_suffix(trimmed_tree).transform(emit_pcre2_pattern).value_or("");
    pattern.prefilters = extract_prefilters(trimmed_tree);
    pattern.min_length =
        static_cast<std::uint32_t>(std::min<Count>(trimmed_tree.width.min, UINT32_MAX));
    pattern.needs_line_feeds = has_matching_node(trimmed_tree, is_line_feed_sensitive);
    return pattern;
} catch (const SyntaxError& error) {
    return kit::make_error(std::errc::invalid_argument, error.what());
}

} // namespace gatehouse::match
