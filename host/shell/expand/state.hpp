// Shell state: variables, functions, options and the working directory. Every change is logged, so
// that changes in a subshell can be rolled back and changes in a branch can be invalidated.
#pragma once

#include "shell/syntax/placeholders.hpp"
#include "shell/syntax/syntax.hpp"

#include <map>
#include <set>

namespace gatehouse::shell {

inline constexpr std::string_view k_blanks = " \t\n";

enum class SymbolKind : std::uint8_t {
    variable, ///< Also `@` for the positional parameters, and `0`
    function,
    alias,
    option,   ///< Of `set -o` and `shopt`
    file,     ///< Never set. Looked up to record a dependency on the file
    directory ///< The working directory and the `pushd` stack
};

struct SymbolKey {
    std::string_view text;
    SymbolKind kind = SymbolKind::variable;

    auto operator<=>(const SymbolKey&) const = default;
};

struct SymbolBinding {
    /// One item for a scalar variable, none for an unset variable.
    Words items{};
    /// If not `is_known`: the values assigned by earlier branches.
    std::span<const Words> possible_values{};
    const syntax::Node* body = nullptr;
    bool is_known = false;
    /// The value is one of `possible_values`. Otherwise it may have any value or be unset.
    bool is_exhaustive = false;
    bool exported = false;
    /// An attribute such as `declare -i` converts assigned values.
    bool has_conversion = false;
    std::size_t write_time = 0;
    std::size_t read_time = 0;
};

/// Appends to arena-allocated spans, in place if capacity allows, in amortized linear time.
template <class T> class ArenaAppender {
public:
    std::span<const T> append_items(std::span<const T> existing, std::span<const T> appended,
                                    kit::Arena& arena, WorkBudget& budget) {
        const auto found = m_spare_capacity.extract(existing.data() + existing.size());
        std::span<T> capacity = found ? found.mapped() : std::span<T>();
        const std::size_t size = existing.size() + appended.size();
        if (capacity.size() <= appended.size()) {
            budget.consume(2 * size * sizeof(T));
            capacity = arena.copy_range(std::views::repeat(T{}, (2 * size) + 1));
            std::ranges::copy(existing, capacity.begin());
            capacity = capacity.subspan(existing.size());
        }
        std::ranges::copy(appended, capacity.begin());
        capacity = capacity.subspan(appended.size());
        m_spare_capacity.emplace(capacity.data(), capacity);
        return {capacity.data() - size, size};
    }

private:
    /// The unused capacity after each span, keyed by its start address.
    std::map<const T*, std::span<T>> m_spare_capacity;
};

class ShellState {
public:
    /// The initial state of the current process.
    struct ProcessState {
        const gh_variable* environment = nullptr;
        /// Bindings older than `start_time` are visible only if exported.
        std::size_t start_time = 0;
        /// Bindings older than `clear_time` are never visible.
        std::size_t clear_time = 0;
        /// The shell's name, if the script started it.
        std::string_view shell{};
        sdk::Launch launch{};
    };

    struct Checkpoint {
        std::size_t log_size;
        std::size_t time;
        ProcessState process;
    };

    struct BindingChange {
        SymbolKey name;
        SymbolBinding binding;
        /// In the undo log: the time at which `binding` was replaced.
        std::size_t time = 0;
    };

    /// The changes made by `count` mutually exclusive branches.
    struct BranchStates {
        std::vector<BindingChange> changes{};
        std::size_t count = 0;
    };

    static constexpr SymbolKey k_directory{.text = "directory", .kind = SymbolKind::directory};

    ShellState(const ShellEnvironment& shell_environment, kit::Arena& arena, WorkBudget& budget,
               PlaceholderTable& placeholders);

    SymbolBinding lookup_binding(const SymbolKey& name);
    /// Like `lookup_binding`, and also updates the binding's `read_time`.
    SymbolBinding read_binding(const SymbolKey& name);
    /// Adds each name that is read or written to `names` for the lifetime of the returned guard.
    [[nodiscard]] ScopedRestore<std::set<SymbolKey>*>
    record_dependencies(std::set<SymbolKey>& names) {
        return {m_dependencies, &names};
    }
    void set_binding(const SymbolKey& name, SymbolBinding binding);

    /// Returns nullopt if the variable `name` is unknown.
    std::optional<Words> get_items(std::string_view name);
    /// Returns nullopt unless the variable `name` is set and fully known.
    std::optional<std::string_view> get_text(std::string_view name);
    /// Returns whether `name` is shared with the hook's environment, absent from it and not
    /// assigned since.
    bool is_likely_unset(std::string_view name);
    /// Returns whether a script file reads `name`, and neither the environment nor any evaluated
    /// code can have set it.
    bool is_never_set(std::string_view name) const;
    /// Returns false if a launcher, or code that was not evaluated, may have set any variable.
    bool is_environment_complete() const;
    /// Records that code which was not evaluated may have set any variable.
    void record_unknown_assignments() { m_has_unknown_assignments = true; }
    /// Returns whether the current code comes from a script file.
    bool is_in_script() const { return !get_launch().get_script_file().empty(); }
    void assign_variable(std::string_view name, Words items);
    /// Like `assign_variable`, without copying `items`, which must outlive the state.
    void store_variable(std::string_view name, Words items);
    void assign_variable(std::string_view name, const Word& value) {
        assign_variable(name, Words(&value, 1));
    }
    void invalidate_variable(std::string_view name);
    void unset_variable(std::string_view name);
    void set_exported(std::string_view name, bool exported);

    bool is_option_set(std::string_view name);
    void set_option(std::string_view name, bool enabled);
    /// Returns the working directory, or an empty string if it is unknown.
    std::string_view get_directory();
    void set_directory(std::string_view directory);

    const gh_variable* get_environment() const { return m_process.environment; }
    void set_environment(const gh_variable* environment) { m_process.environment = environment; }
    sdk::Launch get_launch() const { return m_process.launch; }
    void set_launch(sdk::Launch launch) { m_process.launch = launch; }
    void start_shell(std::string_view program);
    void clear_environment();

    std::size_t advance_clock() { return ++m_clock; }
    Checkpoint make_checkpoint() {
        return {.log_size = m_undo_log.size(), .time = advance_clock(), .process = m_process};
    }
    void restore_checkpoint(const Checkpoint& checkpoint);
    /// Adds the changes since `checkpoint` to `branch_states` as one branch, then rolls them back.
    void end_branch(const Checkpoint& checkpoint, BranchStates& branch_states);
    /// Binds each changed name to the union of its values in `branch_states`.
    void merge_branches(const BranchStates& branch_states);
    /// Treats the changes since `checkpoint` as conditional: execution may have stopped at any
    /// point after `time`.
    void invalidate_changes_since(const Checkpoint& checkpoint, std::size_t time = 0);
    /// Ends a loop iteration. Returns whether a value known at `checkpoint` was read and then
    /// modified, so that the next iteration would read a different value.
    bool end_iteration(const Checkpoint& checkpoint);

private:
    SymbolBinding get_inherited_binding(std::string_view name);
    bool is_visible(const SymbolKey& name, const SymbolBinding& binding) const;
    SymbolBinding merge_bindings(const SymbolKey& name, std::span<const SymbolBinding> bindings);
    void export_binding(std::string_view name, const SymbolBinding& binding);
    std::vector<BindingChange> collect_original_bindings(const Checkpoint& checkpoint);

    kit::Arena* m_arena;
    WorkBudget* m_budget;
    PlaceholderTable* m_placeholders;
    std::map<SymbolKey, SymbolBinding> m_bindings;
    /// The previous binding of each change.
    std::vector<BindingChange> m_undo_log;
    std::set<SymbolKey>* m_dependencies = nullptr;
    ProcessState m_process;
    std::size_t m_clock = 0;
    bool m_has_unknown_assignments = false;
};

} // namespace gatehouse::shell
