// The matchers that verify a trigger, whose literal is at `trigger`. Each appends to
// `scan.secrets`, and returns the offset before which the same trigger need not be verified again;
// that keeps the total time linear.
#pragma once

#include "secrets/detector/detector.hpp"
#include "secrets/detector/names.hpp"
#include "secrets/detector/separators.hpp"

namespace gatehouse::secrets {

struct Scan {
    std::string_view text;
    ValuePolicy policy = ValuePolicy::random;
    std::vector<Secret> secrets{};

    std::string_view get_text(Range range) const {
        return text.substr(range.begin, range.end - range.begin);
    }
    /// `value` is a view of `text`.
    void add_secret(std::string_view value, std::string_view name,
                    SecretKind kind = SecretKind::assignment) {
        const auto begin = static_cast<std::size_t>(value.data() - text.data());
        secrets.push_back({begin, begin + value.size(), name, kind});
    }
    /// Whether `policy` makes a secret of `value`, which is in a secret's position.
    bool accepts_literal(std::string_view value) const;
};

std::size_t match_token(Scan& scan, Range trigger, const PackedPattern& pattern);
std::size_t match_keyword_token(Scan& scan, Range trigger, const PackedPattern& pattern);
std::size_t match_assignment(Scan& scan, Range trigger);
std::size_t match_authorization(Scan& scan, Range trigger);
std::size_t match_cookies(Scan& scan, Range trigger);
std::size_t match_url_password(Scan& scan, Range trigger);
std::size_t match_dsn_password(Scan& scan, Range trigger);
std::size_t match_sql_password(Scan& scan, Range trigger);
std::size_t match_call_arguments(Scan& scan, Range trigger);
std::size_t match_command_arguments(Scan& scan, Range trigger);
std::size_t match_private_key(Scan& scan, Range trigger);
std::size_t match_putty_key(Scan& scan, Range trigger);
std::size_t match_truncated_fragments(Scan& scan, Range trigger);

inline constexpr int k_max_nearby_word_count = 5;
/// Returns a long random word among the `max_word_count` that follow `offset`, or an empty view.
/// It covers sentences, and syntax that `parse_assignment` does not know.
std::string_view find_nearby_token(std::string_view text, std::size_t offset, int max_word_count);

/// Returns the value of `assignment` for ValuePolicy::any_literal, or an empty view.
std::string_view find_literal_value(std::string_view text, const Assignment& assignment,
                                    NameKind kind);
/// Returns the content of the string that `quote` opens before `text`, blanks included.
std::string_view find_quoted_literal(std::string_view text, char quote);

void find_known_values(Scan& scan, std::span<const KnownValue> known_values);

/// Whether `text` ends at `offset`, or an ellipsis or a truncation notice follows.
bool is_truncated_after(std::string_view text, std::size_t offset);
/// Whether `text` starts at `offset`, or an ellipsis or a truncation notice precedes.
bool is_truncated_before(std::string_view text, std::size_t offset);

} // namespace gatehouse::secrets
