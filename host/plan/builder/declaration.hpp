// The declare phase of a plugin.
#pragma once

#include "config/trust/trust.hpp"
#include "match/compile/translate.hpp"

namespace gatehouse::plan {

struct DeclaredPattern {
    std::uint32_t stream = 0;
    match::TranslatedPattern pattern;
    /// The source of `pattern`, and its GH_SYNTAX_* value.
    std::string text{};
    std::uint32_t syntax = 0;
};

struct DeclaredCheck {
    std::uint32_t events = 0;
    std::uint32_t flags = 0;
    std::string data{};
    std::vector<DeclaredPattern> patterns{};
};

struct SharedFact {
    std::string name;
    std::string text;
};

/// An aggregate, so that it can be serialized through a pipe.
struct PluginDeclaration {
    std::string summary{};
    std::uint32_t flags = 0;
    /// False if the selected layer disables the plugin.
    bool is_enabled = true;
    /// The selected layer's value as JSON, or empty.
    std::string options{};
    /// The error message, or empty on success.
    std::string failure{};
    bool has_timed_out = false;
    std::vector<DeclaredCheck> checks{};
    std::vector<config::ConfigProblem> warnings{};
    std::vector<sdk::RuleEntry> rules{};
    std::vector<SharedFact> facts{};
    std::vector<trust::TrustRequest> requests{};
    std::vector<support::TrackedInput> inputs{};
    bool has_racy_input = false;
};

/// The input of a plugin's declare phase.
struct DeclareRequest {
    std::string_view name;
    std::string_view library;
    bool is_bundled = false;
    /// Nearest first. Layers that do not name the plugin are skipped.
    std::span<const config::ConfigLayer> layers{};
    std::span<const std::string> rule_directories{};
    std::span<const config::ConfigDirectory> config_directories{};
    bool is_managed_only = false;
    /// The facts that previously declared plugins shared.
    std::span<const SharedFact> facts{};
};

/// Loads the plugin of `request` in a child process and runs its declare phase.
PluginDeclaration declare_plugin(const DeclareRequest& request);

} // namespace gatehouse::plan
