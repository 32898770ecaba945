#include "shell/expand/state.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <array>
#include <climits>
#include <cstdlib>

namespace gatehouse::shell {
namespace {

constexpr Word k_enabled_value{};
constexpr std::size_t k_max_possible_value_count = 16;

/// The agent's shell may have modified its environment, so only these variables are assumed to
/// match the hook's.
bool is_shared_with_hook(std::string_view name) {
    return kit::is_one_of(name,
                          {"HOME", "TMPDIR", "USER", "LOGNAME", "XDG_CONFIG_HOME", "XDG_STATE_HOME",
                           "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"});
}

/// Returns true if a shell, `make`, `sudo` or a package manager may set `name` itself.
bool is_set_by_runtime(std::string_view name) {
    static constexpr auto k_prefixes = std::to_array<std::string_view>(
        {"BASH", "ZSH", "COMP_", "EPOCH", "HOST", "OPT", "MAKE", "SUDO_", "npm_", "PNPM_"});
    return std::ranges::any_of(k_prefixes, [&](auto prefix) { return name.starts_with(prefix); }) ||
           kit::is_one_of(name,
                          {"_",        "PWD",        "OLDPWD", "HOME",    "PATH",      "SHELL",
                           "SHLVL",    "IFS",        "RANDOM", "SRANDOM", "SECONDS",   "LINENO",
                           "UID",      "EUID",       "PPID",   "GROUPS",  "OSTYPE",    "MACHTYPE",
                           "FUNCNAME", "PIPESTATUS", "REPLY",  "MAPFILE", "SHELLOPTS", "DIRSTACK",
                           "COPROC",   "INIT_CWD",   "NODE"});
}

std::string_view get_hook_variable(std::string_view name) {
    return kit::get_environment_variable(std::string(name).c_str());
}

bool has_equal_items(Words a, Words b, WorkBudget& budget) {
    const auto has_equal_text = [&](const Word& x, const Word& y) {
        const bool comparable = x.text.size() == y.text.size();
        const bool shared = x.text.data() == y.text.data();
        budget.consume(1 + (comparable && !shared ? x.text.size() / 16 : 0));
        return comparable && (shared || x.text == y.text);
    };
    return (a.data() == b.data() && a.size() == b.size()) ||
           std::ranges::equal(a, b, has_equal_text);
}

/// A function with two possible bodies is evaluated as `a` followed by `b`.
const syntax::Node* merge_function_bodies(const syntax::Node* a, const syntax::Node* b,
                                          kit::Arena& arena) {
    if (a == nullptr || b == nullptr || a == b) {
        return a != nullptr ? a : b;
    }
    return arena.make_object(syntax::Node{.kind = syntax::Node::Kind::group,
                                          .source = b->source,
                                          .children = arena.copy_range(std::array{*a, *b})});
}

bool has_equal_value(const SymbolBinding& a, const SymbolBinding& b, WorkBudget& budget) {
    return a.is_known == b.is_known && a.is_exhaustive == b.is_exhaustive && a.body == b.body &&
           a.exported == b.exported && a.possible_values.data() == b.possible_values.data() &&
           has_equal_items(a.items, b.items, budget);
}

} // namespace

ShellState::ShellState(const ShellEnvironment& shell_environment, kit::Arena& arena,
                       WorkBudget& budget, PlaceholderTable& placeholders)
    : m_arena(&arena), m_budget(&budget), m_placeholders(&placeholders),
      m_process{.environment = shell_environment.environment} {
    set_directory(shell_environment.directory);
    for (const gh_variable* link = get_environment(); link != nullptr; link = link->previous) {
        const Word value = Word::from(link->value);
        m_bindings.try_emplace(
            {.text = sdk::abi::view(link->name)},
            SymbolBinding{.items = {arena.make_object(Word{.text = value.text}), 1},
                          .is_known = value.known,
                          .exported = true,
                          .write_time = advance_clock()});
    }
}

SymbolBinding ShellState::get_inherited_binding(std::string_view name) {
    if (name == "IFS") {
        static constexpr Word k_separators{.text = k_blanks};
        return {.items = {&k_separators, 1}, .is_known = true};
    }
    const std::string_view value =
        m_process.clear_time == 0 && is_shared_with_hook(name) ? get_hook_variable(name) : "";
    if (value.empty()) {
        return {};
    }
    return {.items = {m_arena->make_object(Word{.text = value}), 1},
            .is_known = true,
            .exported = true};
}

bool ShellState::is_visible(const SymbolKey& name, const SymbolBinding& binding) const {
    const std::size_t visibility_threshold =
        std::max(m_process.clear_time, binding.exported ? 0 : m_process.start_time);
    return name == k_directory || binding.write_time > visibility_threshold;
}

SymbolBinding ShellState::lookup_binding(const SymbolKey& name) {
    if (m_dependencies != nullptr) {
        m_dependencies->insert(name);
    }
    if (const auto found = m_bindings.find(name); found != m_bindings.end()) {
        if (is_visible(name, found->second)) {
            return found->second;
        }
        if (found->second.write_time != 0 && name.text != "IFS") {
            return {};
        }
    }
    return name.kind == SymbolKind::variable ? get_inherited_binding(name.text) : SymbolBinding{};
}

SymbolBinding ShellState::read_binding(const SymbolKey& name) {
    if (const auto found = m_bindings.find(name); found != m_bindings.end()) {
        found->second.read_time = advance_clock();
    }
    return lookup_binding(name);
}

void ShellState::set_binding(const SymbolKey& name, SymbolBinding binding) {
    const SymbolBinding visible_binding = lookup_binding(name);
    m_budget->consume((2 * sizeof(BindingChange)) + name.text.size());
    SymbolBinding& slot = m_bindings[name];
    binding.write_time = advance_clock();
    m_undo_log.push_back({.name = name,
                          .binding = slot.write_time == 0 ? visible_binding : slot,
                          .time = binding.write_time});
    binding.read_time = 0;
    slot = binding;
    if (name.kind == SymbolKind::variable && (binding.exported || visible_binding.exported)) {
        export_binding(name.text, binding.exported ? binding : SymbolBinding{.is_known = true});
    }
}

void ShellState::export_binding(std::string_view name, const SymbolBinding& binding) {
    Word value =
        binding.items.empty() ? Word{} : m_placeholders->to_public_word(binding.items.front());
    if (!binding.is_known) {
        value = {.text = m_arena->copy_string(kit::concat("$", name)), .known = false};
    }
    set_environment(m_arena->make_object(gh_variable{
        .name = sdk::abi::str(name), .value = value.raw(), .previous = get_environment()}));
}

std::optional<Words> ShellState::get_items(std::string_view name) {
    const SymbolBinding binding =
        read_binding(name == "PWD" ? k_directory : SymbolKey{.text = name});
    return binding.is_known ? std::optional(binding.items) : std::nullopt;
}

std::optional<std::string_view> ShellState::get_text(std::string_view name) {
    const Words value = get_items(name).value_or(Words{});
    return !value.empty() && value[0].known ? std::optional(value[0].text) : std::nullopt;
}

bool ShellState::is_likely_unset(std::string_view name) {
    const SymbolBinding binding = lookup_binding({.text = name});
    return is_never_set(name) || (is_shared_with_hook(name) && name != "HOME" &&
                                  !binding.is_known && binding.write_time == 0);
}

bool ShellState::is_environment_complete() const {
    const sdk::Launch launch = get_launch();
    return !m_has_unknown_assignments && launch.is_local() &&
           launch.get_environment_provider().empty() && launch.get_fields().env_files.count == 0;
}

bool ShellState::is_never_set(std::string_view name) const {
    return is_in_script() && is_environment_complete() && !name.empty() &&
           syntax::get_identifier_length(name) == name.size() &&
           !m_bindings.contains({.text = name}) && !is_set_by_runtime(name) &&
           std::getenv(std::string(name).c_str()) == nullptr;
}

void ShellState::assign_variable(std::string_view name, Words items) {
    m_budget->consume(items.size_bytes());
    const auto stored = m_arena->copy_range(items);
    for (Word& item : stored) {
        item.begin = item.end = 0;
    }
    store_variable(name, stored);
}

void ShellState::store_variable(std::string_view name, Words items) {
    const SymbolBinding previous = lookup_binding({.text = name});
    const bool is_variable = syntax::get_identifier_length(name) > 0;
    // A variable that the shell inherited is exported already.
    const bool was_inherited =
        previous.write_time == 0 && is_variable && !get_hook_variable(name).empty();
    set_binding({.text = name}, {.items = items,
                                 .is_known = !previous.has_conversion,
                                 .exported = previous.exported || was_inherited ||
                                             (is_variable && is_option_set("allexport")),
                                 .has_conversion = previous.has_conversion});
}

void ShellState::invalidate_variable(std::string_view name) {
    const SymbolBinding previous = lookup_binding({.text = name});
    set_binding({.text = name},
                {.exported = previous.exported, .has_conversion = previous.has_conversion});
}

void ShellState::unset_variable(std::string_view name) {
    // It may have been exported before the script began.
    if (!lookup_binding({.text = name}).exported) {
        export_binding(name, {.is_known = true});
    }
    set_binding({.text = name}, {.is_known = true});
}

void ShellState::set_exported(std::string_view name, bool exported) {
    SymbolBinding binding = lookup_binding({.text = name});
    if (binding.exported != exported) {
        binding.exported = exported;
        set_binding({.text = name}, binding);
    }
}

bool ShellState::is_option_set(std::string_view name) {
    const SymbolBinding binding = lookup_binding({.text = name, .kind = SymbolKind::option});
    if (binding.write_time != 0 || !kit::is_one_of(name, {"globstar", "xpg_echo"})) {
        return binding.is_known && !binding.items.empty();
    }
    // Agents run commands in the user's login shell.
    const std::string_view shell = m_process.shell.empty()
                                       ? kit::get_base_name(kit::get_environment_variable("SHELL"))
                                       : m_process.shell;
    return shell == "zsh" ||
           (name == "xpg_echo" && kit::is_one_of(m_process.shell, {"sh", "dash"}));
}

void ShellState::set_option(std::string_view name, bool enabled) {
    set_binding({.text = name, .kind = SymbolKind::option},
                {.items = {&k_enabled_value, enabled ? 1U : 0U}, .is_known = true});
}

std::string_view ShellState::get_directory() {
    return get_text("PWD").value_or("");
}

void ShellState::set_directory(std::string_view directory) {
    set_binding(k_directory, {.items = {m_arena->make_object(Word{.text = directory}), 1},
                              .is_known = !directory.empty()});
}

void ShellState::start_shell(std::string_view program) {
    m_process.start_time = advance_clock();
    m_process.shell = program;
}

void ShellState::clear_environment() {
    m_process.environment = nullptr;
    m_process.clear_time = advance_clock();
}

void ShellState::restore_checkpoint(const Checkpoint& checkpoint) {
    for (; m_undo_log.size() > checkpoint.log_size; m_undo_log.pop_back()) {
        m_bindings[m_undo_log.back().name] = m_undo_log.back().binding;
    }
    m_process = checkpoint.process;
}

/// Returns the binding at `checkpoint` of each changed name, sorted by name.
std::vector<ShellState::BindingChange>
ShellState::collect_original_bindings(const Checkpoint& checkpoint) {
    std::map<SymbolKey, const SymbolBinding*> first;
    m_budget->consume((m_undo_log.size() - checkpoint.log_size) * WorkBudget::k_word_cost);
    for (const BindingChange& change : std::span(m_undo_log).subspan(checkpoint.log_size)) {
        first.try_emplace(change.name, &change.binding);
    }
    std::vector<BindingChange> changed;
    for (const auto& [name, binding] : first) {
        if (!has_equal_value(*binding, m_bindings[name], *m_budget)) {
            changed.push_back({.name = name, .binding = *binding});
        }
    }
    return changed;
}

void ShellState::end_branch(const Checkpoint& checkpoint, BranchStates& branch_states) {
    for (const BindingChange& original : collect_original_bindings(checkpoint)) {
        branch_states.changes.push_back(
            {.name = original.name, .binding = m_bindings[original.name]});
    }
    ++branch_states.count;
    restore_checkpoint(checkpoint);
}

void ShellState::merge_branches(const BranchStates& branch_states) {
    std::map<SymbolKey, std::vector<SymbolBinding>> values;
    for (const BindingChange& change : branch_states.changes) {
        values[change.name].push_back(change.binding);
    }
    for (auto& [name, bindings] : values) {
        if (bindings.size() < branch_states.count) {
            bindings.push_back(lookup_binding(name));
        }
        set_binding(name, merge_bindings(name, bindings));
    }
}

/// Returns the union of `bindings`.
SymbolBinding ShellState::merge_bindings(const SymbolKey& name,
                                         std::span<const SymbolBinding> bindings) {
    SymbolBinding result{.is_exhaustive = true};
    std::vector<Words> possible_values;
    // A variable assigned from `mktemp` is assumed to be local to the script and previously unset.
    const bool is_script_local = std::ranges::any_of(bindings, [](const SymbolBinding& binding) {
        return binding.items.size() == 1 && binding.items[0].text.size() < PATH_MAX &&
               binding.items[0].text.contains(k_temporary_name);
    });
    for (SymbolBinding binding : bindings) {
        binding.is_known = binding.is_known || (is_script_local && binding.write_time == 0);
        if (binding.write_time != 0 && !is_visible(name, binding)) {
            result.is_exhaustive = false;
            continue;
        }
        result.is_exhaustive = result.is_exhaustive && (binding.is_known || binding.is_exhaustive);
        result.exported = result.exported || binding.exported;
        result.has_conversion = result.has_conversion || binding.has_conversion;
        for (const Words possible_value :
             binding.is_known ? std::span(&binding.items, 1) : binding.possible_values) {
            std::erase_if(possible_values, [&](Words previous) {
                return has_equal_items(previous, possible_value, *m_budget);
            });
            possible_values.push_back(possible_value);
            if (possible_values.size() > k_max_possible_value_count) {
                possible_values.erase(possible_values.begin());
                result.is_exhaustive = false;
            }
        }
        result.body = merge_function_bodies(result.body, binding.body, *m_arena);
    }
    result.is_known = result.is_exhaustive && possible_values.size() == 1;
    if (result.is_known) {
        result.items = possible_values.front();
        result.is_exhaustive = false;
    } else {
        m_budget->consume(possible_values.size() * sizeof(Words));
        result.possible_values = m_arena->copy_range(possible_values);
    }
    return result;
}

void ShellState::invalidate_changes_since(const Checkpoint& checkpoint, std::size_t time) {
    const std::vector<BindingChange> changed = collect_original_bindings(checkpoint);
    BranchStates branch_states{.count = SIZE_MAX};
    for (const BindingChange& change : std::span(m_undo_log).subspan(checkpoint.log_size)) {
        if (change.time > time &&
            std::ranges::binary_search(changed, change.name, {}, &BindingChange::name)) {
            branch_states.changes.push_back(change);
        }
    }
    merge_branches(branch_states);
}

bool ShellState::end_iteration(const Checkpoint& checkpoint) {
    const std::vector<BindingChange> changed = collect_original_bindings(checkpoint);
    invalidate_changes_since(checkpoint);
    bool has_loop_dependency = false;
    for (const auto& [name, original, time] : changed) {
        if ((original.is_known || original.is_exhaustive) && original.read_time > checkpoint.time) {
            const std::array merge_inputs{SymbolBinding{}, lookup_binding(name)};
            set_binding(name, merge_bindings(name, merge_inputs));
            has_loop_dependency = true;
        }
    }
    return has_loop_dependency;
}

} // namespace gatehouse::shell
