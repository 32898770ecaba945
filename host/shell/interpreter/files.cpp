// Redirections, pipes and the tracked contents of files that the script writes.
#include "shell/expand/mounts.hpp"
#include "shell/interpreter/evaluator.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::shell {
namespace {

using RedirectKind = sdk::Redirect::Kind;

constexpr std::size_t k_untracked_descriptor = std::string_view::npos;

std::size_t parse_descriptor(std::string_view text) {
    return text.size() == 1 && kit::is_digit(text[0]) ? static_cast<std::size_t>(text[0] - '0')
                                                      : k_untracked_descriptor;
}

std::size_t parse_descriptor_path(std::string_view path) {
    constexpr std::array<std::string_view, 3> k_names{"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    if (const auto* found = std::ranges::find(k_names, path); found != k_names.end()) {
        return static_cast<std::size_t>(found - k_names.begin());
    }
    return kit::is_one_of(kit::get_parent_path(path), {"/dev/fd", "/proc/self/fd"})
               ? parse_descriptor(kit::get_base_name(path))
               : k_untracked_descriptor;
}

/// Returns whether `target`, after `>&` or `<&`, is a descriptor, as in `2>&1`, `3>&1-` and `>&-`.
bool is_descriptor_target(const syntax::Redirect& redirect, const Word& target) {
    const bool may_be_file = redirect.operation == ">&" && !target.known_prefix().empty() &&
                             kit::is_one_of(redirect.descriptor, {"", "1"});
    return redirect.operation.ends_with('&') &&
           (!may_be_file || target.text.find_first_not_of("0123456789-") == std::string_view::npos);
}

RedirectKind get_redirect_kind(std::string_view operation) {
    if (operation == "<") {
        return RedirectKind::read;
    }
    // `<>` can write, and truncates nothing.
    return operation.ends_with(">>") || operation == "<>" ? RedirectKind::append
                                                          : RedirectKind::write;
}

bool is_device(std::string_view path) {
    return path.starts_with("/dev/") && !path.starts_with("/dev/shm/");
}

} // namespace

/// Returns the unconsumed text on standard input, or nullopt if it is unknown.
std::optional<Word> Evaluator::peek_stdin() {
    TextStream* const stream = m_descriptors.streams[0];
    if (stream == nullptr) {
        return std::nullopt;
    }
    const Word text = get_stream_text(*stream);
    return text.known && stream->get_conditional_depth() < m_context.conditional_depth
               ? std::nullopt
               : std::optional(text);
}

/// Returns a placeholder for any number of items from standard input. If `source_text` is empty,
/// the producer's source text is used.
Word Evaluator::make_stdin_placeholder(std::string_view source_text) {
    // `echo "$x" |` and `<<< "$x"` only append a newline to the output of the producer of `$x`.
    std::string_view text =
        m_descriptors.streams[0] != nullptr ? get_stream_text(*m_descriptors.streams[0]).text : "";
    text.remove_suffix(text.ends_with('\n') ? 1 : 0);
    const Placeholder* source = m_placeholders.find_exact(text);
    Placeholder placeholder{.source_text = source_text.empty() ? "$(cat)" : source_text,
                            .producer = source != nullptr ? source->producer : std::nullopt,
                            .likely_text = source != nullptr
                                               ? source->likely_text
                                               : m_placeholders.remove_output_markers(text)};
    if (source_text.empty() && source != nullptr && source->is_output && source->producer) {
        placeholder.source_text = m_arena->copy_string(kit::concat("$(", source->source_text, ")"));
    }
    Word word = m_placeholders.make_placeholder(placeholder);
    word.many = true;
    return word;
}

/// Returns the indices of the added writes, whose command is not yet set.
std::vector<std::size_t> Evaluator::apply_redirects(std::span<const syntax::Redirect> redirects) {
    std::vector<std::size_t> writes;
    if (redirects.empty()) {
        return writes;
    }
    std::vector recorded_redirects(std::from_range, m_descriptors.redirects);
    for (const syntax::Redirect& redirection : redirects) {
        const std::size_t default_descriptor = redirection.operation.starts_with('<') ? 0 : 1;
        const std::size_t descriptor = redirection.descriptor.empty()
                                           ? default_descriptor
                                           : parse_descriptor(redirection.descriptor);
        sdk::Channel channel = make_pipe_channel();
        TextStream* const stream =
            redirection.operation.starts_with("<<")
                ? open_heredoc(redirection)
                : open_redirect_target(redirection, channel, recorded_redirects, writes);
        if (descriptor != k_untracked_descriptor) {
            m_descriptors.streams.at(descriptor) = stream;
            m_descriptors.channels.at(descriptor) = channel;
        }
        if (descriptor == 0) {
            m_descriptors.piped_from = stream != nullptr ? stream->get_writer() : std::nullopt;
        }
    }
    m_budget.consume(recorded_redirects.size() * sizeof(sdk::Redirect));
    m_descriptors.redirects = m_arena->copy_range(recorded_redirects);
    return writes;
}

TextStream* Evaluator::open_heredoc(const syntax::Redirect& redirect) {
    const bool is_here_string = redirect.operation == "<<<";
    const Word text = m_expander.expand_unsplit({.parts = redirect.target->parts});
    TextStream* const stream = make_stream();
    stream->set_text(text);
    if (is_here_string) {
        stream->append_text({.text = "\n"}, std::nullopt);
    }
    return stream;
}

/// Sets `channel` to what the descriptor is connected to.
TextStream* Evaluator::open_redirect_target(const syntax::Redirect& redirect, sdk::Channel& channel,
                                            std::vector<sdk::Redirect>& recorded_redirects,
                                            std::vector<std::size_t>& writes) {
    std::vector<Word> words;
    expand_word(*redirect.target, words);
    // Bash rejects a target that does not expand to exactly one word, but other shells accept it.
    const Word target =
        words.size() == 1 ? words[0] : m_placeholders.make_placeholder({redirect.target->source});
    if (is_descriptor_target(redirect, target)) {
        const std::size_t copied = parse_descriptor(target.text.substr(0, target.text.find('-')));
        if (copied == k_untracked_descriptor) {
            return nullptr;
        }
        channel = m_descriptors.channels.at(copied);
        return m_descriptors.streams.at(copied);
    }
    const RedirectKind kind = get_redirect_kind(redirect.operation);
    recorded_redirects.push_back({.kind = kind,
                                  .target = m_placeholders.to_public_word(target),
                                  .path = resolve_word_path(target)});
    const std::size_t named_descriptor = parse_descriptor_path(target.text);
    channel =
        named_descriptor == k_untracked_descriptor
            ? sdk::Channel{.kind = sdk::Channel::Kind::file, .path = recorded_redirects.back().path}
            : m_descriptors.channels.at(named_descriptor);
    const std::size_t first = writes.size();
    TextStream* const stream = kind == RedirectKind::read ? open_input_file(target)
                                                          : open_output_file(target, kind, writes);
    // A program's error output is unknown.
    if (writes.size() > first && (redirect.descriptor == "2" || redirect.operation == "<>")) {
        stream->set_text(m_placeholders.make_placeholder({.is_output = true}));
    }
    return stream;
}

/// Returns the path of `file`. If it is unknown, resolves the source text against the current
/// directory, or else the initial directory.
std::string_view Evaluator::approximate_file_path(const Word& file) {
    if (const sdk::Launch launch = m_state.get_launch(); !launch.is_local() && !file.text.empty()) {
        const std::string_view path = resolve_word_path(file);
        m_budget.consume(4 * (path.size() + file.text.size()));
        return is_device(path) ? path
                               : m_arena->copy_string(
                                     map_to_local_path(launch, path.empty() ? file.text : path));
    }
    if (const std::string_view path = resolve_word_path(file); !path.empty() || file.text.empty()) {
        return path;
    }
    const std::string_view source_text = m_placeholders.format_source_text(file.text);
    const bool is_temporary = source_text.starts_with("$TMP") || source_text.starts_with("${TMP");
    const std::string_view current_directory = m_state.get_directory();
    const std::string_view directory =
        current_directory.empty() ? m_initial_directory : current_directory;
    m_budget.consume(4 * (directory.size() + source_text.size()));
    return m_arena->copy_string(
        kit::make_absolute_path(is_temporary ? "/tmp" : directory, source_text));
}

/// Returns null unless the script has written to `file`.
TextStream* Evaluator::open_input_file(const Word& file) {
    if (const std::size_t descriptor = parse_descriptor_path(file.text);
        descriptor != k_untracked_descriptor) {
        return m_descriptors.streams.at(descriptor);
    }
    std::string_view path =
        m_file_contents.empty() && m_call_stack.empty() ? "" : resolve_word_path(file);
    if (!path.empty() && !m_state.get_launch().is_local()) {
        path = approximate_file_path(file);
    }
    m_state.lookup_binding({.text = path, .kind = SymbolKind::file});
    const auto found = m_file_contents.find(path);
    if (found == m_file_contents.end()) {
        return nullptr;
    }
    const auto& [parts, first_live_index] = found->second;
    if (is_device(found->first)) {
        return parts.front();
    }
    const Word text = get_stream_text(std::span(parts).subspan(first_live_index));
    const bool is_mixed =
        m_placeholders.has_output(text.text) && m_placeholders.find_exact(text.text) == nullptr;
    TextStream* const combined =
        is_mixed || first_live_index > 0 ? make_unknown_stream() : make_stream();
    combined->append_text(
        is_mixed ? m_placeholders.make_word(m_placeholders.remove_output_markers(text.text)) : text,
        std::nullopt);
    return combined;
}

Word Evaluator::get_stream_text(std::span<TextStream* const> parts) {
    TextStream combined(0, m_budget);
    for (TextStream* const part : parts) {
        combined.append_text(get_stream_text(*part), std::nullopt);
    }
    return get_stream_text(combined);
}

/// Returns null if the output is not tracked, as for a device.
TextStream* Evaluator::open_output_file(const Word& file, RedirectKind kind,
                                        std::vector<std::size_t>& writes) {
    if (const std::size_t descriptor = parse_descriptor_path(file.text);
        descriptor != k_untracked_descriptor) {
        return m_descriptors.streams.at(descriptor);
    }
    const std::string_view path = approximate_file_path(file);
    if (path.empty() || is_device(path)) {
        const auto process = m_file_contents.find(path);
        return process == m_file_contents.end() ? nullptr : process->second.parts.front();
    }
    m_budget.consume(sizeof(PendingWrite) + sizeof(sdk::Write));
    auto& [parts, first_live_index] = m_file_contents[path];
    if (kind == RedirectKind::write) {
        // A cached function call does not repeat its file writes.
        parts.resize(m_context.conditional_depth == 0 && m_call_caches.empty() ? 0 : parts.size());
        first_live_index = parts.size();
    } else if (parts.empty() || m_context.conditional_depth > 0) {
        parts.push_back(make_unknown_stream());
    }
    parts.push_back(make_stream());
    writes.push_back(m_writes.size());
    m_writes.push_back({.write = {.kind = kind == RedirectKind::append ? sdk::Write::Kind::append
                                                                       : sdk::Write::Kind::replace,
                                  .path = path,
                                  .exact = file.known && (file.text.starts_with('/') ||
                                                          !m_state.get_directory().empty())},
                        .stream = parts.back()});
    return parts.back();
}

TextStream* Evaluator::make_unknown_stream() {
    TextStream* const stream = make_stream();
    stream->set_text(m_placeholders.make_placeholder({.is_output = true}));
    return stream;
}

/// Marks the contents of each file argument of `call` as unknown, because the program may modify
/// it.
void Evaluator::invalidate_argument_files(const CommandCall& call) {
    if (m_file_contents.empty()) {
        return;
    }
    for (const Word& word : call.get_arguments()) {
        const auto found = m_file_contents.find(approximate_file_path(word));
        if (found != m_file_contents.end() && !is_device(found->first)) {
            found->second.parts.push_back(make_unknown_stream());
        }
    }
}

void Evaluator::set_write_command(std::span<const std::size_t> writes, sdk::Index command) {
    for (const std::size_t write : writes) {
        m_writes[write].write.command = command;
    }
}

void Evaluator::write_stream(TextStream* stream, const Word& text, const CommandCall& call) {
    if (stream == nullptr) {
        return;
    }
    const Placeholder* placeholder = m_placeholders.find_exact(text.text);
    if (stream->get_conditional_depth() < m_context.conditional_depth &&
        (placeholder == nullptr || !placeholder->is_output)) {
        stream->append_text(make_output_placeholder(call), call.index);
    }
    stream->append_text(text, call.index);
}

void Evaluator::write_file(const Word& file, RedirectKind kind, const Word& text,
                           const CommandCall& call) {
    std::vector<std::size_t> writes;
    write_stream(open_output_file(file, kind, writes), text, call);
    set_write_command(writes, call.index);
}

void Evaluator::write_stdout(const CommandCall& call, std::string_view text) {
    if (m_descriptors.streams[1] != nullptr) {
        m_budget.consume(text.size());
        write_stream(m_descriptors.streams[1], m_placeholders.make_word(m_arena->copy_string(text)),
                     call);
    }
}

Word Evaluator::make_output_placeholder(const CommandCall& call) {
    return m_placeholders.make_placeholder(
        {.source_text = call.source, .producer = call.index, .is_output = true});
}

ExecutionOutcome Evaluator::write_unknown_output(const CommandCall& call) {
    if (TextStream* output = m_descriptors.streams[1]; output != nullptr) {
        const Placeholder* last = m_placeholders.find_exact(output->get_last_chunk().text);
        if (last != nullptr && last->is_output && last->producer == call.index) {
            return {};
        }
        output->append_text(make_output_placeholder(call), call.index);
    }
    return {};
}

void Evaluator::finalize_writes() {
    for (auto& [write, stream] : m_writes) {
        if (kit::is_in_directory(write.path, k_unmapped_root)) {
            continue;
        }
        const Word text = get_stream_text(*stream);
        m_budget.consume(text.text.size());
        write.exact = write.exact && text.known;
        write.added = text.known ? text.text
                                 : m_placeholders.format_source_text(
                                       m_placeholders.remove_output_markers(text.text));
        m_analysis.writes.push_back(write);
    }
}

} // namespace gatehouse::shell
