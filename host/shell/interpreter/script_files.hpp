// Reads script files from disk, within the limits of one analysis.
#pragma once

#include "shell/syntax/budget.hpp"

namespace gatehouse::shell {

inline constexpr std::size_t k_max_script_bytes = kit::k_mebibyte / 4;
inline constexpr std::size_t k_max_script_depth = 8;
/// The WorkBudget cost that all script files of one analysis may consume.
inline constexpr std::size_t k_max_script_cost = 8 * kit::k_mebibyte;

/// A `gh_launch` flag that is private to the host: the script may not reach the command.
inline constexpr std::uint32_t k_launch_uncertain = 1U << 31U;

struct ScriptFile {
    std::string_view path;
    std::string_view text;
    /// The offset of each line in `text`.
    std::vector<std::uint32_t> line_offsets{};
};

/// The values in a dotenv file are secrets, which must not appear in the listed commands.
bool is_dotenv_file(std::string_view path);

/// Returns the text of `path`, or nullopt unless it is a readable text file of at most
/// `k_max_script_bytes`.
std::optional<std::string_view> read_script_file(std::string_view path, kit::Arena& arena,
                                                 WorkBudget& budget);

/// Returns the shell named by the shebang of `text` (bash if there is none), or nullopt for another
/// interpreter.
std::optional<std::string_view> parse_shebang_shell(std::string_view text);

} // namespace gatehouse::shell
