// Masks the commands and lines that gatehouse records or displays. A false positive costs little
// here, so any literal in a secret's position is masked, random or not.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gatehouse::secrets {

/// Returns views of the secrets in any text, unordered and possibly overlapping. It uses the
/// formats of the plan that this process loaded last; with no plan, `find_long_words` stands in.
std::vector<std::string_view> find_secrets(std::string_view text);

/// Returns views of the runs of letters and digits that could be tokens of an unknown format.
std::vector<std::string_view> find_long_words(std::string_view text);

/// Returns `text` with `***` in place of `secrets`, which are views of it.
std::string mask_ranges(std::string_view text, std::vector<std::string_view> secrets);

/// Returns `text` with `***` in place of each result of `find_secrets`.
std::string mask_secrets(std::string_view text);

} // namespace gatehouse::secrets
