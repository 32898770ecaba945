// Extended patterns on top of an fnmatch(3) that lacks FNM_EXTMATCH.
#include <gatehouse/kit/system.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <ranges>

namespace gatehouse::kit {
namespace {

/// A pattern, split at its first group.
struct PatternGroup {
    std::string_view prefix{};
    char kind = '@';
    std::vector<std::string_view> alternatives{};
    std::string_view suffix{};
};

/// Returns the offset after the character, escape or bracket expression at `offset`.
std::size_t skip_pattern_item(std::string_view pattern, std::size_t offset) {
    if (pattern[offset] != '[') {
        return offset + (pattern[offset] == '\\' ? 2 : 1);
    }
    const bool is_negated = pattern.find_first_of("!^", offset) == offset + 1;
    const std::size_t end = pattern.find(']', offset + (is_negated ? 3 : 2));
    return end == std::string_view::npos ? offset + 1 : end + 1;
}

std::optional<PatternGroup> find_first_group(std::string_view pattern) {
    PatternGroup group;
    std::size_t depth = 0;
    std::size_t begin = 0;
    for (std::size_t offset = 0; offset < pattern.size();
         offset = skip_pattern_item(pattern, offset)) {
        const char character = pattern[offset];
        if (std::string_view("?*+@!").contains(character) &&
            pattern.substr(offset + 1).starts_with('(')) {
            if (depth++ == 0) {
                group = {.prefix = pattern.substr(0, offset), .kind = character};
                begin = offset + 2;
            }
            continue;
        }
        if (depth == 1 && (character == '|' || character == ')')) {
            group.alternatives.push_back(pattern.substr(begin, offset - begin));
            begin = offset + 1;
        }
        if (depth == 1 && character == ')') {
            group.suffix = pattern.substr(begin);
            return group;
        }
        depth -= depth > 0 && character == ')' ? 1 : 0;
    }
    return std::nullopt;
}

class GlobMatcher {
public:
    GlobMatcher(std::string_view text, int flags) : m_text(text), m_flags(flags) {}

    bool matches_range(std::string_view pattern, std::size_t begin, std::size_t end) const {
        const auto group = find_first_group(pattern);
        if (!group) {
            // A period is special only at the start of a name.
            const bool starts_name =
                begin == 0 || (m_text[begin - 1] == '/' && (m_flags & FNM_PATHNAME) != 0);
            return fnmatch(std::string(pattern).c_str(),
                           std::string(m_text.substr(begin, end - begin)).c_str(),
                           starts_name ? m_flags : m_flags & ~FNM_PERIOD) == 0;
        }
        for (std::size_t start = begin; start <= end; ++start) {
            if (matches_range(group->prefix, begin, start) && matches_group(*group, start, end)) {
                return true;
            }
        }
        return false;
    }

private:
    bool matches_alternative(const PatternGroup& group, std::size_t begin, std::size_t end) const {
        return std::ranges::any_of(group.alternatives, [&](std::string_view alternative) {
            return matches_range(alternative, begin, end);
        });
    }

    /// Matches the group, and the rest of the pattern after it.
    bool matches_group(const PatternGroup& group, std::size_t begin, std::size_t end) const {
        const bool is_repeated = group.kind == '*' || group.kind == '+';
        const bool is_optional = group.kind == '*' || group.kind == '?';
        // The offsets at which another repetition can start, the latest last.
        std::vector<std::size_t> starts{begin};
        for (std::size_t offset = begin; offset <= end; ++offset) {
            const bool has_match =
                std::ranges::any_of(starts | std::views::reverse, [&](std::size_t start) {
                    return matches_alternative(group, start, offset);
                });
            if (has_match && is_repeated) {
                starts.push_back(offset);
            }
            if ((has_match != (group.kind == '!') || (is_optional && offset == begin)) &&
                matches_range(group.suffix, offset, end)) {
                return true;
            }
        }
        return false;
    }

    std::string_view m_text;
    int m_flags;
};

} // namespace

bool matches_extended_glob(const std::string& pattern, std::string_view text, int flags) {
    return GlobMatcher(text, flags).matches_range(pattern, 0, text.size());
}

} // namespace gatehouse::kit
