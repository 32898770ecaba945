#include "file_globs.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <optional>

namespace gatehouse::guardrails {
namespace {

/// Consumes one UTF-8 sequence of the non-empty `text`. Sequences sort as their code points do.
std::string_view take_character(std::string_view& text) {
    std::size_t size = 1;
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) {
        ++size;
    }
    const std::string_view character = text.substr(0, size);
    text.remove_prefix(size);
    return character;
}

bool is_in_set(std::string_view set, std::string_view character) {
    while (!set.empty()) {
        const std::string_view first = take_character(set);
        std::string_view last = first;
        if (set.size() > 1 && set.starts_with('-')) {
            set.remove_prefix(1);
            last = take_character(set);
        }
        if (first <= character && character <= last) {
            return true;
        }
    }
    return false;
}

/// Consumes one element of the non-empty `glob`, and returns whether it matches `character`.
bool match_element(std::string_view& glob, std::string_view character) {
    if (glob.starts_with('[')) {
        const bool is_negated = glob.starts_with("[!");
        const std::size_t begin = is_negated ? 2 : 1;
        if (const std::size_t end = glob.find(']', begin + 1); end != std::string_view::npos) {
            const std::string_view set = glob.substr(begin, end - begin);
            glob.remove_prefix(end + 1);
            return is_in_set(set, character) != is_negated;
        }
    }
    const std::string_view element = take_character(glob);
    return element == "?" || element == character;
}

/// Consumes `globs` through the next comma outside braces.
std::string_view take_glob(std::string_view& globs) {
    std::size_t size = 0;
    for (int depth = 0; size < globs.size() && (depth > 0 || globs[size] != ','); ++size) {
        depth += globs[size] == '{' ? 1 : 0;
        depth -= globs[size] == '}' ? 1 : 0;
    }
    const std::string_view glob = globs.substr(0, size);
    globs.remove_prefix(std::min(size + 1, globs.size()));
    return kit::trim(glob);
}

/// Returns `glob` once for each alternative in its first braces, if they hold a comma.
std::optional<std::string> expand_braces(std::string_view glob) {
    const std::size_t begin = glob.find('{');
    const std::size_t end = glob.find('}', begin);
    if (end == std::string_view::npos || !glob.substr(begin, end - begin).contains(',')) {
        return std::nullopt;
    }
    constexpr std::size_t k_max_expansion_length = 200;
    std::string expansion;
    for (const std::string_view alternative :
         kit::split(glob.substr(begin + 1, end - begin - 1), ',')) {
        if (expansion.size() <= k_max_expansion_length) {
            expansion += kit::concat(expansion.empty() ? "" : ", ", glob.substr(0, begin),
                                     kit::trim(alternative), glob.substr(end + 1));
        }
    }
    return kit::truncate_text(expansion, k_max_expansion_length);
}

std::optional<std::string> find_glob_error(std::string_view glob) {
    if (glob.starts_with('!')) {
        return "a leading ! does not exclude files. List the files that the rule covers";
    }
    if (glob.starts_with('"') || glob.starts_with('\'') || glob.starts_with("[\"") ||
        glob.starts_with("['") || (glob.starts_with("[*") && !glob.starts_with("[*]"))) {
        return "the header is not YAML. Remove the quotes and list brackets";
    }
    if (const auto expansion = expand_braces(glob)) {
        return kit::concat("braces are not expanded. Write `", *expansion, '`');
    }
    if (glob.contains("[^")) {
        return "[^ does not negate a set. Write [! instead";
    }
    if (glob.contains("[[:")) {
        return "a set has no named classes. Write a range, such as [0-9]";
    }
    if (glob.starts_with("./")) {
        return kit::concat("no path starts with ./ here. Write `", glob.substr(2), '`');
    }
    if (glob.ends_with('/')) {
        return kit::concat("it must match a whole file path. Write `", glob, "*`");
    }
    return std::nullopt;
}

} // namespace

bool matches_file_glob(std::string_view glob, std::string_view path) {
    // On a mismatch, only the last `*` needs to take one more character.
    std::optional<std::string_view> glob_after_star;
    std::string_view path_after_star;
    while (!path.empty()) {
        if (glob.starts_with('*')) {
            glob.remove_prefix(1);
            glob_after_star = glob;
            path_after_star = path;
        } else if (glob.empty() || !match_element(glob, take_character(path))) {
            if (!glob_after_star) {
                return false;
            }
            take_character(path_after_star);
            glob = *glob_after_star;
            path = path_after_star;
        }
    }
    return glob.find_first_not_of('*') == std::string_view::npos;
}

std::vector<std::string> find_glob_warnings(std::string_view globs) {
    std::vector<std::string> warnings;
    while (!globs.empty()) {
        const std::string_view glob = take_glob(globs);
        if (const auto error = find_glob_error(glob)) {
            warnings.push_back(kit::concat("`", glob, "` in files does not work: ", *error));
        }
    }
    return warnings;
}

} // namespace gatehouse::guardrails
