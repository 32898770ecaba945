// Shell functions. The body is evaluated again at each call.
#include "shell/interpreter/evaluator.hpp"

namespace gatehouse::shell {
namespace {

constexpr SymbolKey k_positional_parameters{.text = "@"};

/// Nested calls multiply the cost. Once this cost is consumed, their results are memoized.
constexpr std::size_t k_memoization_threshold = 8 * kit::k_mebibyte;

} // namespace

void Evaluator::define_function(const Node& node) {
    m_state.set_binding({.text = node.words.front().source, .kind = SymbolKind::function},
                        {.body = node.children.data(), .is_known = true});
}

ExecutionOutcome Evaluator::call_function(const CommandCall& call, const Node& body) {
    // Recursion is evaluated while the argument count decreases, as in `retry retry make`, and once
    // if it increases. Otherwise one more call with unknown arguments represents all deeper calls.
    const std::size_t count = call.get_arguments().size();
    const auto depth = std::ranges::count(m_call_stack, &body, &ActiveFunctionCall::body);
    const auto outer =
        std::ranges::find_last(m_call_stack, &body, &ActiveFunctionCall::body).begin();
    if (depth > 0 && !outer->argument_count) {
        return write_unknown_output(call);
    }
    const bool has_known_arguments = depth == 0 || count < *outer->argument_count ||
                                     (depth == 1 && count > *outer->argument_count);
    const bool uses_cache =
        depth == 0 && !m_call_stack.empty() && m_budget.get_consumed() > k_memoization_threshold;
    return uses_cache ? call_function_cached(call, body)
                      : run_function_body(call, body, has_known_arguments);
}

ExecutionOutcome Evaluator::run_function_body(const CommandCall& call, const Node& body,
                                              bool with_arguments) {
    const auto depth_guard = m_budget.enter_nesting_level();
    ControlFrame frame{.locals = {{.name = k_positional_parameters,
                                   .binding = m_state.lookup_binding(k_positional_parameters)}}};
    const ScopedRestore function_guard(m_function_frame, &frame);
    const ScopedRestore context_guard(m_context);
    m_context.level = StepLevel::within_step;
    m_context.parent = call.index;
    const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
    if (with_arguments) {
        m_state.assign_variable("@", call.get_arguments());
    } else {
        m_state.invalidate_variable("@");
    }
    m_call_stack.push_back({.body = &body,
                            .argument_count = with_arguments
                                                  ? std::optional(call.get_arguments().size())
                                                  : std::nullopt});
    const ExitStatus status = revert_failed_cd(run_node(body)).status;
    m_call_stack.pop_back();
    end_frame(frame, checkpoint);
    const bool is_known = status == ExitStatus::exits ||
                          (m_state.is_in_script() && status != ExitStatus::control_transfer);
    return {is_known && !frame.first_jump_time ? status : ExitStatus::unknown};
}

/// Serializes all inputs of `call`. Placeholders with equal `likely_text` produce equal keys.
std::string Evaluator::make_cache_key(const CommandCall& call, const std::set<SymbolKey>& names) {
    std::string text = kit::concat(names.size(), m_descriptors.streams[1] != nullptr ? '>' : ' ');
    const auto append_words = [&](Words words) {
        for (const Word& word : words) {
            const std::string_view normalized =
                m_placeholders.replace_markers(word.text, [](const Placeholder& placeholder, auto) {
                    return kit::concat('\0', placeholder.likely_text, '\0');
                });
            m_budget.consume(8 + normalized.size());
            text += kit::concat(normalized.size(), ':', normalized);
        }
        text += ';';
    };
    const Word input =
        m_descriptors.streams[0] != nullptr ? get_stream_text(*m_descriptors.streams[0]) : Word{};
    append_words(call.words);
    append_words({&input, 1});
    for (const SymbolKey& name : names) {
        const SymbolBinding binding =
            name == k_positional_parameters ? SymbolBinding{} : m_state.lookup_binding(name);
        m_budget.consume(16);
        text += kit::concat(reinterpret_cast<std::uintptr_t>(binding.body),
                            binding.is_known ? '!' : '?', binding.exported ? 'x' : ' ');
        append_words(binding.items);
        if (const auto file = m_file_contents.find(name.text);
            name.kind == SymbolKind::file && file != m_file_contents.end()) {
            const Word literal{
                m_placeholders.remove_output_markers(get_stream_text(file->second.parts).text)};
            append_words({&literal, 1});
        }
        std::ranges::for_each(binding.possible_values, append_words);
    }
    return text;
}

/// Replays the output and state changes of an equivalent earlier call, whose commands are already
/// recorded. On a cache miss, evaluates `body` and stores the result.
ExecutionOutcome Evaluator::call_function_cached(const CommandCall& call, const Node& body) {
    auto& [names, results] = m_call_caches[&body];
    const std::string key = make_cache_key(call, names);
    const auto cached = results.find(key);
    FunctionCallCache::CachedResult result =
        cached != results.end() ? cached->second : FunctionCallCache::CachedResult{};
    if (cached == results.end()) {
        const ScopedRestore descriptor_guard(m_descriptors);
        TextStream* const output = m_descriptors.streams[1] != nullptr ? make_stream() : nullptr;
        m_descriptors.streams[1] = output;
        const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
        {
            const auto dependency_guard = m_state.record_dependencies(names);
            result.outcome = run_function_body(call, body, true);
        }
        m_state.end_branch(checkpoint, result.changes);
        result.output = output != nullptr ? get_stream_text(*output) : Word{};
        // If the call used names missing from `key`, no later key equals it, because the name count
        // has increased.
        results.emplace(key, result);
        // Any enclosing call depends on the same names.
        make_cache_key(call, names);
    }
    m_state.merge_branches(result.changes);
    write_stream(m_descriptors.streams[1], result.output, call);
    return result.outcome;
}

} // namespace gatehouse::shell
