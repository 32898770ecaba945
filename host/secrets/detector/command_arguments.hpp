// Finds the secrets that only shell syntax identifies, such as that of `mysql -pX`.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace gatehouse::secrets {

struct CommandWord {
    /// Without shell quoting.
    std::string_view text;
    /// The word cannot be a nested script, so all that follows `NAME=` is the value.
    bool is_assignment = false;
};

struct SecretArgument {
    std::size_t word_index = 0;
    /// A view of that word's text.
    std::string_view value;
};

/// Returns the secrets in one command's assignments, options and operands. With `is_output_secret`,
/// these include what `echo` or `printf` prints.
std::vector<SecretArgument> find_secret_arguments(std::span<const CommandWord> words,
                                                  bool is_output_secret = false);

/// Whether the command reads a secret from standard input, as `--password-stdin` makes it do.
bool has_secret_input(std::span<const CommandWord> words);

/// Splits `text` into commands without requiring valid syntax, and returns views of their secret
/// arguments, unordered and possibly overlapping.
std::vector<std::string_view> find_command_secrets(std::string_view text);

} // namespace gatehouse::secrets
