// Shell scripts on disk that a command runs or sources.
#include "shell/interpreter/script_files.hpp"

#include "shell/interpreter/evaluator.hpp"

#include <gatehouse/kit/paths.hpp>

namespace gatehouse::shell {
namespace {

/// An installed program is evaluated by its name, with or without its directory.
bool is_installed_program(std::string_view path) {
    return kit::is_one_of(kit::get_parent_path(path), {"/bin", "/sbin", "/usr/bin", "/usr/sbin"});
}

} // namespace

bool is_dotenv_file(std::string_view path) {
    const std::string_view name = kit::get_base_name(path);
    return name.starts_with(".env") || name.ends_with(".env");
}

std::optional<std::string_view> read_script_file(std::string_view path, kit::Arena& arena,
                                                 WorkBudget& budget) {
    constexpr std::size_t k_status_cost = 1024;
    budget.consume(k_status_cost);
    const auto status = kit::get_file_status(path);
    if (!status || !S_ISREG(status->st_mode) ||
        std::cmp_greater(status->st_size, k_max_script_bytes)) {
        return std::nullopt;
    }
    budget.consume(static_cast<std::size_t>(status->st_size));
    // Files in /proc have size 0, and reading one may block.
    const auto text =
        status->st_size == 0 ? std::string() : kit::read_file(path, k_max_script_bytes);
    if (!text || text->contains('\0')) {
        return std::nullopt;
    }
    return arena.copy_string(kit::strip_bom(*text));
}

void Evaluator::run_bounded_script(const CommandCall& call, const std::function<void()>& action) {
    const bool wraps = m_commands[call.index].wraps;
    const bool is_opaque = m_commands[call.index].opaque;
    write_unknown_output(call);
    if (m_script_depth < k_max_script_depth) {
        const ScopedRestore descriptor_guard(m_descriptors, m_descriptors.make_inherited());
        run_within_script_limits(action);
    } else {
        m_state.record_unknown_assignments();
    }
    m_commands[call.index].wraps = wraps;
    m_commands[call.index].opaque = is_opaque;
}

/// The outermost script has its own budget, and leaves only its functions in the shell state.
void Evaluator::run_within_script_limits(const std::function<void()>& action) {
    const ScopedRestore level_guard(m_context.level, StepLevel::within_step);
    const ScopedRestore depth_guard(m_script_depth, m_script_depth + 1);
    if (m_script_depth > 1) {
        action();
        return;
    }
    m_script_cost += m_file_contents.size() * WorkBudget::k_word_cost;
    if (m_script_cost >= k_max_script_cost) {
        return;
    }
    const ScopedRestore budget_guard(m_budget);
    const ScopedRestore fork_cost_guard(m_fork_cost);
    const ScopedRestore call_stack_guard(m_call_stack);
    const ScopedRestore substitution_guard(m_output_substitutions);
    const ScopedRestore trap_guard(m_traps);
    const std::size_t trap_count = m_traps.size();
    const std::size_t command_count = m_commands.size();
    const std::size_t write_count = m_writes.size();
    const std::size_t initial_cost = m_budget.get_consumed();
    const ShellState::Checkpoint checkpoint = m_state.make_checkpoint();
    auto file_contents = m_file_contents;
    m_budget.restrict_to(k_max_script_cost - m_script_cost);
    try {
        action();
        run_traps(trap_count);
        ShellState::BranchStates definitions{.count = 1};
        m_state.end_branch(checkpoint, definitions);
        std::erase_if(definitions.changes,
                      [](const auto& change) { return change.name.kind != SymbolKind::function; });
        m_state.merge_branches(definitions);
    } catch (const LimitExceededError&) {
        m_state.restore_checkpoint(checkpoint);
        m_state.record_unknown_assignments();
        m_commands.resize(command_count);
        m_writes.resize(write_count);
        m_file_contents = std::move(file_contents);
        m_scanned_command_count = std::min(m_scanned_command_count, command_count);
        m_call_caches.clear();
    }
    m_script_cost += m_budget.get_consumed() - initial_cost;
}

/// Calls `action` with the text of `file` on disk, unless that script is already running with the
/// arguments of `call`.
void Evaluator::visit_disk_script(const CommandCall& call, const Word& file,
                                  const std::function<void(const Word&)>& action) {
    bool is_read = false;
    run_bounded_script(call, [&] {
        const std::string_view path =
            resolve_word_path(file).empty() ? "" : approximate_file_path(file);
        const std::string key = kit::concat(path, '\0', join_words(call.get_arguments()).text);
        if (path.empty() || is_dotenv_file(path) || std::ranges::contains(m_active_scripts, key)) {
            return;
        }
        const auto cached = std::ranges::find(m_script_files, path, &ScriptFile::path);
        const auto text = cached != m_script_files.end()
                              ? cached->text
                              : read_script_file(path, *m_arena, m_budget);
        if (!text) {
            return;
        }
        if (cached == m_script_files.end()) {
            ScriptFile& script = m_script_files.emplace_back(path, *text);
            for (const std::string_view line : kit::split_lines(*text)) {
                script.line_offsets.push_back(
                    static_cast<std::uint32_t>(line.begin() - text->begin()));
            }
        }
        is_read = true;
        const ScopedRestore active_guard(m_active_scripts);
        m_active_scripts.push_back(key);
        const sdk::Launch outer_launch = m_state.get_launch();
        set_script_location(path, 1);
        action({.text = *text});
        m_state.set_launch(outer_launch);
    });
    if (!is_read && kit::is_one_of(call.program, {"source", "."})) {
        m_state.record_unknown_assignments();
    }
}

void Evaluator::run_executable_script(const CommandCall& call) {
    const Word& file = call.words.front();
    if (!file.text.contains('/') || is_installed_program(file.text)) {
        return;
    }
    visit_disk_script(call, file, [&](const Word& text) {
        if (const auto program = parse_shebang_shell(text.text)) {
            // `#!/bin/bash -eu`
            std::string_view remaining = text.text;
            const std::string_view shebang = kit::take_line(remaining);
            const std::size_t dash = shebang.starts_with("#!") ? shebang.rfind(" -") : 0;
            const std::string_view letters =
                dash > 0 && dash < shebang.size() ? shebang.substr(dash) : "";
            const std::array<std::string_view, 2> options{letters.contains('e') ? "errexit" : "",
                                                          letters.contains('u') ? "nounset" : ""};
            run_in_new_shell(call, text, *program, call.words, options);
        }
    });
}

/// Makes `line` of `path` the origin of the following commands.
void Evaluator::set_script_location(std::string_view path, std::uint32_t line) {
    gh_launch launch = m_state.get_launch().get_fields();
    const std::uint32_t flags =
        launch.flags | sdk::abi::flag(m_context.is_uncertain, k_launch_uncertain);
    const bool is_same_file = sdk::abi::view(launch.script_file) == path;
    if (is_same_file && launch.script_line == line && launch.flags == flags) {
        return;
    }
    m_budget.consume(sizeof launch);
    launch.size = sizeof launch;
    launch.flags = flags;
    launch.script_file = sdk::abi::str(path);
    launch.script_name =
        is_same_file ? launch.script_name : sdk::abi::str(kit::get_base_name(path));
    launch.script_line = line;
    m_state.set_launch(sdk::Launch(m_arena->make_object(launch)));
}

/// Like `run_node_in_step`, with the file and line of `node` if a script file contains it.
ExecutionOutcome Evaluator::run_located_node(const Node& node) {
    const sdk::Launch outer_launch = m_state.get_launch();
    m_budget.consume(m_script_files.size());
    const auto file = std::ranges::find_if(m_script_files, [&](const ScriptFile& script) {
        return !node.source.empty() && is_subview(node.source, script.text);
    });
    ExecutionOutcome outcome;
    if (file != m_script_files.end() && m_script_depth == 0) {
        // The command line calls a function that a sourced script has defined.
        run_within_script_limits([&] { run_located_node(node); });
        return outcome;
    }
    if (file != m_script_files.end()) {
        const auto offset = static_cast<std::uint32_t>(node.source.begin() - file->text.begin());
        set_script_location(file->path, static_cast<std::uint32_t>(
                                            std::ranges::upper_bound(file->line_offsets, offset) -
                                            file->line_offsets.begin()));
    } else if (m_state.is_in_script()) {
        set_script_location(outer_launch.get_script_file(), outer_launch.get_script_line());
    }
    outcome = run_node_in_step(node);
    m_state.set_launch(outer_launch);
    return m_expander.take_fatal_error() ? ExecutionOutcome{ExitStatus::exits} : outcome;
}

} // namespace gatehouse::shell
