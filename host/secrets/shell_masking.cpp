#include "secrets/shell_masking.hpp"

#include "secrets/detector/command_arguments.hpp"
#include "secrets/detector/heuristics.hpp"
#include "secrets/secrets.hpp"
#include "shell/syntax/syntax.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::secrets {
namespace {

using shell::syntax::Node;
using shell::syntax::Redirect;
using shell::syntax::Word;
using shell::syntax::WordPart;
using shell::syntax::WordParts;
using Text = std::string_view;

constexpr int k_max_script_depth = 4;
/// Represents an expansion in a decoded word.
constexpr char k_expansion_marker = '\x01';

bool is_within(Text part, Text whole) {
    return std::less_equal()(whole.begin(), part.begin()) &&
           std::less_equal()(part.end(), whole.end());
}

/// A word without its quoting.
struct DecodedWord {
    std::string text;
    /// The source of each byte of `text`. Empty for an expansion, which is never masked.
    std::vector<Text> origins;

    void append_literal(Text source) {
        text += source;
        for (std::size_t index = 0; index < source.size(); ++index) {
            origins.push_back(source.substr(index, 1));
        }
    }

    /// Appends `decoded`, the value of the first `$'…'` in `source`, and removes that from
    /// `source`.
    void append_ansi_quoted(Text decoded, Text& source) {
        const std::size_t opener = source.find("$'");
        source.remove_prefix(opener == Text::npos ? 0 : opener + 2);
        std::size_t end = 0;
        while (end < source.size() && source[end] != '\'') {
            end += source[end] == '\\' ? 2UZ : 1UZ;
        }
        const Text body = source.substr(0, end);
        source.remove_prefix(body.size());
        // Before the first escape, offsets agree. Any later byte maps to all of the remainder.
        const Text literal = body.substr(0, std::min(body.find('\\'), decoded.size()));
        append_literal(literal);
        text += decoded.substr(literal.size());
        origins.resize(text.size(), body.substr(literal.size()));
    }

    void append_parts(WordParts parts, Text source) {
        for (const WordPart& part : parts) {
            if (part.kind != WordPart::Kind::text) {
                text += k_expansion_marker;
                origins.emplace_back();
                if (kit::is_one_of(part.expansion->operation, {":-", ":=", "-", "="})) {
                    append_parts(part.expansion->operand, part.text);
                }
            } else if (is_within(part.text, source)) {
                append_literal(part.text);
            } else if (!part.text.empty()) {
                append_ansi_quoted(part.text, source);
            }
            if (!part.text.empty() && is_within(part.text, source)) {
                source = {part.text.end(), source.end()};
            }
        }
    }
};

DecodedWord decode_word(const Word& word) {
    DecodedWord decoded;
    decoded.append_parts(word.parts, word.source);
    return decoded;
}

struct DecodedCommand {
    explicit DecodedCommand(const Node& node) : words(sdk::abi::each(node.words, decode_word)) {
        for (std::size_t index = 0; index < words.size(); ++index) {
            const bool is_script =
                index > 0 && kit::is_one_of(words[index - 1].text, {"-c", "-lc", "-ec", "eval"});
            const Text source = node.words[index].source;
            arguments.emplace_back(words[index].text,
                                   !is_script &&
                                       shell::syntax::find_value_offset(source).has_value());
        }
    }

    std::vector<DecodedWord> words;
    /// Views of `words`.
    std::vector<CommandWord> arguments;
};

std::vector<Text> find_script_secrets(Text script, int depth);

/// Collects the secrets of one syntax tree, as views of its source.
class TreeScanner {
public:
    TreeScanner(Text source, int depth) : m_source(source), m_depth(depth) {}

    std::vector<Text> scan_tree(const Node& root) && {
        scan_node(root, false);
        return std::move(m_found);
    }

private:
    /// `secret` is a view of `word.text`.
    void add_secret(const DecodedWord& word, Text secret) {
        const auto offset = static_cast<std::size_t>(secret.data() - word.text.data());
        const char* previous_end = nullptr;
        for (const Text origin : std::span(word.origins).subspan(offset, secret.size())) {
            if (origin.empty() || !is_within(origin, m_source)) {
                continue;
            }
            // One mask covers `a\ b`, backslash included.
            const bool is_escaped = origin.begin() - 1 == previous_end && *previous_end == '\\';
            m_found.emplace_back(is_escaped ? previous_end : origin.begin(), origin.end());
            previous_end = origin.end();
        }
    }

    void scan_content(const DecodedWord& word) {
        const bool may_be_script =
            m_depth < k_max_script_depth && word.text.find_first_of(" \t\n") != Text::npos;
        for (const Text secret : may_be_script ? find_script_secrets(word.text, m_depth + 1)
                                               : find_secrets(word.text)) {
            add_secret(word, secret);
        }
    }

    /// In a file such as `.env`, a value runs to the end of its line.
    void scan_data_lines(const DecodedWord& body) {
        for (const Text line : kit::split_lines(body.text)) {
            const CommandWord word{.text = kit::trim(line), .is_assignment = true};
            for (const SecretArgument& argument : find_secret_arguments({&word, 1})) {
                if (!is_placeholder(argument.value)) {
                    add_secret(body, argument.value);
                }
            }
        }
    }

    void scan_expansions(WordParts parts, bool is_output_secret) {
        for (const WordPart& part : parts) {
            if (part.expansion == nullptr) {
                continue;
            }
            if (part.expansion->body != nullptr) {
                scan_node(*part.expansion->body, is_output_secret);
            }
            scan_expansions(part.expansion->operand, is_output_secret);
            if (!part.expansion->elements.empty()) {
                scan_node({.words = part.expansion->elements}, false);
            }
        }
    }

    void scan_redirects(const Node& node, bool is_input_secret) {
        const auto is_output = [](const Redirect& redirect) {
            return redirect.descriptor.empty() && redirect.operation.starts_with('>');
        };
        const bool writes_file = std::ranges::contains(node.words, "tee", &Word::source) ||
                                 (std::ranges::contains(node.words, "cat", &Word::source) &&
                                  std::ranges::any_of(node.redirects, is_output));
        for (const Redirect& redirect : node.redirects) {
            scan_expansions(redirect.target->parts, is_input_secret);
            if (!redirect.operation.starts_with("<<")) {
                continue;
            }
            const DecodedWord body = decode_word(*redirect.target);
            scan_content(body);
            if (is_input_secret) {
                add_secret(body, Text(body.text).substr(0, body.text.find_last_not_of('\n') + 1));
            } else if (writes_file) {
                scan_data_lines(body);
            }
        }
    }

    /// Returns whether the node reads a secret from standard input.
    bool scan_node(const Node& node, bool is_output_secret) {
        const DecodedCommand command(node);
        std::vector<bool> is_secret_word(node.words.size());
        for (const auto& [index, value] :
             find_secret_arguments(command.arguments, is_output_secret)) {
            add_secret(command.words[index], value);
            is_secret_word[index] = true;
        }
        for (std::size_t index = 0; index < node.words.size(); ++index) {
            scan_content(command.words[index]);
            scan_expansions(node.words[index].parts, is_secret_word[index]);
        }
        // A filter, such as `cat` or `base64 -d`, passes its input on. A shell runs it instead.
        const bool is_filter =
            !command.words.empty() &&
            kit::is_one_of(command.words[0].text, {"cat", "base64", "tr", "head"});
        bool is_input_secret =
            has_secret_input(command.arguments) || (is_output_secret && is_filter);
        const bool is_pipeline = node.kind == Node::Kind::pipeline;
        for (const Node& child : node.children | std::views::reverse) {
            const bool reads_secret = scan_node(child, is_output_secret);
            is_output_secret = is_pipeline ? reads_secret : is_output_secret;
            is_input_secret = reads_secret || (is_input_secret && !is_pipeline);
        }
        scan_redirects(node, is_input_secret);
        return is_input_secret;
    }

    Text m_source;
    int m_depth;
    std::vector<Text> m_found;
};

std::vector<Text> find_script_secrets(Text script, int depth) {
    // This pass covers comments, prose and text that does not parse.
    std::vector<Text> found = find_secrets(script);
    // The parser copies the body of a `<<-` heredoc, which would lose its position in the source.
    std::string source(script);
    for (std::size_t offset = 0; (offset = source.find("<<-", offset)) != Text::npos;) {
        source[offset + 2] = ' ';
    }
    try {
        kit::Arena arena;
        shell::WorkBudget budget(source.size());
        for (const Text secret :
             TreeScanner(source, depth)
                 .scan_tree(shell::syntax::parse_script(source, arena, budget))) {
            found.push_back(script.substr(static_cast<std::size_t>(secret.data() - source.data()),
                                          secret.size()));
        }
    } catch (const shell::LimitExceededError&) {
        return found;
    }
    return found;
}

} // namespace

std::string mask_shell_secrets(Text text) {
    return mask_ranges(text, find_script_secrets(text, 0));
}

} // namespace gatehouse::secrets
