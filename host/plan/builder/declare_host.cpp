#include "analysis/effects/triggers.hpp"
#include "config/config.hpp"
#include "engine/abi.hpp"
#include "engine/library.hpp"
#include "engine/marshal.hpp"
#include "plan/builder/declaration.hpp"
#include "platform/fault_isolation.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"
#include "support/yaml_abi.hpp"

#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::plan {
namespace {

using engine::copy_sized_struct;
using engine::MethodCallback;
using sdk::abi::has;
using sdk::abi::str;
using sdk::abi::view;

class DeclareHost : public gh_declare {
public:
    explicit DeclareHost(const DeclareRequest& request)
        : gh_declare{
              .size = sizeof(gh_declare),
              .options = &sdk::Value().raw(),
              .add_check = MethodCallback<&DeclareHost::handle_add_check>::invoke_method,
              .add_pattern = MethodCallback<&DeclareHost::handle_add_pattern>::invoke_method,
              .set_data = MethodCallback<&DeclareHost::handle_set_data>::invoke_method,
              .read_file = MethodCallback<&DeclareHost::handle_read_file>::invoke_method,
              .list_folder = MethodCallback<&DeclareHost::handle_list_directory>::invoke_method,
              .warn = MethodCallback<&DeclareHost::handle_warning>::invoke_method,
              .ask_trust = MethodCallback<&DeclareHost::handle_trust_request>::invoke_method,
              .list_rule = MethodCallback<&DeclareHost::handle_list_rule>::invoke_method,
              .share = MethodCallback<&DeclareHost::handle_share_fact>::invoke_method,
              .shared = MethodCallback<&DeclareHost::handle_get_shared_fact>::invoke_method,
              .fail = MethodCallback<&DeclareHost::handle_failure>::invoke_method,
              .parse_yaml = MethodCallback<&DeclareHost::handle_parse_yaml>::invoke_method,
              .ask_file_trust =
                  MethodCallback<&DeclareHost::handle_file_trust_request>::invoke_method,
              .watch_effects = MethodCallback<&DeclareHost::handle_watch_effects>::invoke_method},
          m_request(&request) {
        places = engine::marshal_places(m_arena);
        rule_folders = copy_abi_strings(request.rule_directories);
        managed_only = sdk::abi::flag(request.is_managed_only, 1);
        collect_layers();
        collect_config_directories();
    }

    PluginDeclaration run_declare_phase() && {
        const auto plugin = engine::load_plugin(m_request->library);
        if (!plugin) {
            return {.failure = plugin.error().message};
        }
        m_declaration.summary = plugin->summary == nullptr ? "" : plugin->summary;
        m_declaration.flags = plugin->flags;
        if (!has(plugin->flags, GH_PLUGIN_MERGES_LAYERS)) {
            select_options(m_request->is_bundled && has(plugin->flags, GH_PLUGIN_STYLE));
        }
        if (m_declaration.is_enabled) {
            plugin->declare(this);
        }
        m_declaration.requests = m_trust_store.get_requests();
        m_declaration.inputs = m_inputs.get_inputs();
        m_declaration.has_racy_input = m_inputs.has_racy_input();
        return std::move(m_declaration);
    }

private:
    gh_strs copy_abi_strings(std::span<const std::string> texts) {
        const auto copied = m_arena.copy_range(sdk::abi::each(
            texts, [&](const std::string& text) { return str(m_arena.copy_string(text)); }));
        return {.items = copied.data(), .count = copied.size()};
    }

    void collect_layers() {
        for (const config::ConfigLayer& layer : m_request->layers) {
            if (const sdk::Value value = layer.value["plugins"][m_request->name];
                !value.is_null()) {
                m_config_layers.push_back(&layer);
                m_abi_layers.push_back(
                    m_arena.make_object(gh_layer{.size = sizeof(gh_layer),
                                                 .trusted = sdk::abi::flag(layer.is_trusted, 1),
                                                 .value = &value.raw(),
                                                 .file = str(layer.file),
                                                 .folder = str(layer.directory),
                                                 .preset = str(layer.preset),
                                                 .managed = sdk::abi::flag(layer.is_managed, 1)}));
            }
        }
        layers = m_abi_layers.data();
        layer_count = m_abi_layers.size();
    }

    void collect_config_directories() {
        const auto directories = m_arena.copy_range(sdk::abi::each(
            m_request->config_directories,
            [&](const config::ConfigDirectory& directory) -> const gh_config_directory* {
                return m_arena.make_object(
                    gh_config_directory{.size = sizeof(gh_config_directory),
                                        .managed = sdk::abi::flag(directory.is_managed, 1),
                                        .path = str(directory.path),
                                        .repository = str(directory.repository)});
            }));
        config_directories = directories.data();
        config_directory_count = directories.size();
    }

    void select_options(bool allows_untrusted) {
        const auto selected_layer = std::ranges::find_if(m_abi_layers, [&](const gh_layer* layer) {
            return allows_untrusted || layer->trusted != 0;
        });
        if (selected_layer != m_abi_layers.end()) {
            options = (*selected_layer)->value;
            m_declaration.is_enabled = options->type != GH_FALSE;
            m_declaration.options = json::JsonWriter().write_value(sdk::Value(options)).take_json();
        }
    }

    DeclaredCheck* find_check(std::uint32_t check_index) {
        if (check_index >= m_declaration.checks.size()) {
            handle_failure(str(kit::concat("the plugin used check index ", check_index,
                                           ", which does not exist")));
            return nullptr;
        }
        return &m_declaration.checks[check_index];
    }

    std::uint32_t handle_add_check(const gh_check* abi_check) {
        const gh_check check = copy_sized_struct(abi_check);
        m_declaration.checks.push_back({.events = check.events, .flags = check.flags});
        return static_cast<std::uint32_t>(m_declaration.checks.size() - 1);
    }

    static kit::Result<match::TranslatedPattern> translate_abi_pattern(const gh_pattern& pattern) {
        if (pattern.size == 0 || pattern.stream > GH_STREAM_OUTPUT ||
            pattern.syntax > GH_SYNTAX_JAVASCRIPT) {
            return kit::make_error(std::errc::executable_format_error,
                                   "the pattern has an invalid size, stream or syntax");
        }
        return match::translate_pattern(view(pattern.text),
                                        static_cast<sdk::Syntax>(pattern.syntax));
    }

    std::uint32_t handle_add_pattern(std::uint32_t check_index, const gh_pattern* abi_pattern,
                                     gh_str* error) {
        const gh_pattern pattern = copy_sized_struct(abi_pattern);
        DeclaredCheck* check = find_check(check_index);
        auto translated = check == nullptr
                              ? kit::make_error(std::errc::invalid_argument, "no such check")
                              : translate_abi_pattern(pattern);
        if (translated) {
            check->patterns.emplace_back(pattern.stream, std::move(*translated),
                                         std::string(view(pattern.text)), pattern.syntax);
            return static_cast<std::uint32_t>(check->patterns.size() - 1);
        }
        if (error != nullptr) {
            *error = str(m_arena.copy_string(translated.error().message));
        } else {
            handle_warning({}, 0,
                           str(kit::concat("the plugin ", m_request->name,
                                           " has a pattern that is rejected, `", view(pattern.text),
                                           "`: ", translated.error().message)));
        }
        return GH_NONE;
    }

    void handle_watch_effects(std::uint32_t check_index, std::uint32_t scope) {
        if (scope > GH_SCOPE_MODIFYING) {
            handle_failure(
                str(kit::concat("it watched effect scope ", scope, ", which does not exist")));
            return;
        }
        for (const std::string& trigger :
             analysis::list_effect_triggers(static_cast<sdk::EffectScope>(scope))) {
            const gh_pattern pattern{
                .size = sizeof(gh_pattern), .stream = GH_STREAM_COMMANDS, .text = str(trigger)};
            handle_add_pattern(check_index, &pattern, nullptr);
        }
    }

    void handle_set_data(std::uint32_t check_index, gh_str data) {
        if (DeclaredCheck* check = find_check(check_index)) {
            check->data = view(data);
        }
    }

    /// Built-in rules have the same owner as this executable. An upgrade replaces their files,
    /// which changes the directory, so an event checks one stamp instead of one for each file.
    kit::Result<std::string_view> read_built_in_file(std::string_view path) {
        m_inputs.watch_content(kit::get_parent_path(path));
        return kit::read_file(path).transform(
            [&](const std::string& content) { return m_arena.copy_string(content); });
    }

    std::uint32_t handle_read_file(gh_str path, gh_str* text) {
        const bool is_built_in =
            kit::is_in_directory(view(path), state::get_directories().get_rules_directory());
        const support::OwnerPolicy owner_policy =
            config::is_managed_path(m_request->config_directories, view(path))
                ? support::OwnerPolicy::root_only
                : support::OwnerPolicy::user_or_root;
        const auto content = is_built_in ? read_built_in_file(view(path))
                                         : m_inputs.read_file(view(path), owner_policy);
        *text = str(content ? *content : m_arena.copy_string(content.error().message));
        return sdk::abi::flag(content.has_value(), 1);
    }

    gh_strs handle_list_directory(gh_str path) {
        const auto names = m_inputs.list_directory(view(path));
        if (!names) {
            // The ABI has no error result here, so the host warns for the plugin.
            handle_warning(path, 0, str("this directory is skipped: " + names.error().message));
            return {};
        }
        return copy_abi_strings(*names);
    }

    void handle_warning(gh_str file, std::uint32_t line, gh_str message) {
        m_declaration.warnings.emplace_back(std::string(view(file)), line,
                                            std::string(view(message)));
    }

    std::uint32_t handle_trust_request(std::uint32_t layer_index, gh_str description) {
        return sdk::abi::flag(layer_index < m_config_layers.size() &&
                                  m_trust_store.request_trust(*m_config_layers[layer_index],
                                                              m_request->name, view(description)),
                              1);
    }

    std::uint32_t handle_file_trust_request(gh_str file, gh_str directory, gh_str description) {
        const config::ConfigLayer layer{.file = std::string(view(file)),
                                        .directory = std::string(view(directory))};
        return sdk::abi::flag(
            m_trust_store.request_trust(layer, m_request->name, view(description)), 1);
    }

    const gh_value* handle_parse_yaml(gh_str text, gh_parse_error* error) {
        return gatehouse_parse_yaml(text, &m_arena, error);
    }

    void handle_list_rule(const gh_rule* abi_rule) {
        const gh_rule rule = copy_sized_struct(abi_rule);
        m_declaration.rules.push_back(
            {.state = static_cast<sdk::RuleEntry::State>(
                 std::min<std::uint32_t>(rule.state, GH_RULE_SKIPPED)),
             .name = std::string(view(rule.name)),
             .file = std::string(view(rule.file)),
             .note = std::string(view(rule.note)),
             .pattern = std::string(view(rule.pattern)),
             .should_match = sdk::abi::texts<std::string>(rule.should_match),
             .should_pass = sdk::abi::texts<std::string>(rule.should_pass)});
    }

    void handle_share_fact(gh_str name, gh_str fact) {
        m_declaration.facts.emplace_back(std::string(view(name)), std::string(view(fact)));
    }

    // NOLINTNEXTLINE(readability-make-member-function-const): Callback takes no const method.
    gh_str handle_get_shared_fact(gh_str name) {
        const auto fact = std::ranges::find(m_request->facts, view(name), &SharedFact::name);
        return fact == m_request->facts.end() ? gh_str{} : str(fact->text);
    }

    void handle_failure(gh_str cause) {
        m_declaration.failure = cause.size == 0 ? "no cause was given" : view(cause);
    }

    const DeclareRequest* m_request;
    kit::Arena m_arena;
    support::InputTracker m_inputs;
    trust::TrustStore m_trust_store{m_inputs};
    /// The layers that name the plugin, in ABI form and as loaded from the config.
    std::vector<const gh_layer*> m_abi_layers;
    std::vector<const config::ConfigLayer*> m_config_layers;
    PluginDeclaration m_declaration;
};

} // namespace

PluginDeclaration declare_plugin(const DeclareRequest& request) {
    match::initialize_unicode_tables();
    const auto packed = platform::run_in_child_process(
        [&] { return kit::pack(DeclareHost(request).run_declare_phase()); });
    return packed ? kit::unpack<PluginDeclaration>(*packed)
                  : PluginDeclaration{.failure = packed.error().message,
                                      .has_timed_out = packed.error().code == std::errc::timed_out};
}

} // namespace gatehouse::plan
