// Predicts the changes that a call of any tool would make to protected files.
#pragma once

#include "protected_paths.hpp"

#include <gatehouse/sdk/effects.hpp>

namespace gatehouse::self_guard {

struct ProtectedFileChange {
    enum class Kind : std::uint8_t { write, remove, attributes };

    Kind kind = Kind::write;
    ProtectedPath target{};
    sdk::Index command_index{};
    /// The content of the file after the change, if it can be predicted.
    std::optional<std::string> predicted_text{};
    /// The file that is copied, moved or linked to `target`, or empty.
    std::string source_path{};
};

/// Returns the changes of `call` to `protected_paths`, omitting removals of missing paths and empty
/// directories. `effects` are those of its shell commands.
std::vector<ProtectedFileChange> predict_changes(const sdk::Call& call,
                                                 const ProtectedPaths& protected_paths,
                                                 std::span<const sdk::FileEffect> effects);

/// Returns the content of `path` with LF line endings, or an empty string if it is missing.
std::string read_normalized_text(std::string_view path);

} // namespace gatehouse::self_guard
