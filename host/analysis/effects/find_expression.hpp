// Parses find's command line, and evaluates its tests on one file.
#pragma once

#include "analysis/effects/posix_regex.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/script.hpp>

namespace gatehouse::analysis {

/// Ordered so that logical AND is the minimum and logical OR is the maximum.
enum class Tristate : std::uint8_t { no, maybe, yes };

struct VisitedFile {
    /// The path as find prints it.
    std::string display_path;
    /// The file's current path on disk.
    std::string path;
    mode_t type = 0;
};

struct FindNode {
    /// "-a", "-o", ",", "!", or the source text of a test or action.
    std::string_view name;
    /// For `-exec`, the program.
    sdk::Word value{};
    std::vector<FindNode> children{};
    PosixRegex regex{};
};

struct FindCommand {
    std::vector<sdk::Word> start_paths{};
    FindNode expression{};
    bool follows_start_links = false;
    bool follows_all_links = false;
    /// Set by `-depth`, which disables `-prune`.
    bool depth_first = false;
    std::size_t min_depth = 0;
    std::size_t max_depth = SIZE_MAX;
    bool has_tests = false;
    bool has_actions = false;
    /// The command prints something other than paths.
    bool has_custom_output = false;
    bool prints_nul = false;
};

/// Returns nullopt if `words` cannot be parsed.
std::optional<FindCommand> parse_find_command(std::span<const sdk::Word> words);
/// Evaluates the leaf node `test` on `file`.
Tristate evaluate_find_test(const FindNode& test, const VisitedFile& file);

} // namespace gatehouse::analysis
