// Keeps credentials out of the model and out of commits. Detection itself is the host's.
#include "commit_check.hpp"
#include "output_check.hpp"
#include "read_check.hpp"
#include "settings.hpp"
#include "write_check.hpp"

#include <gatehouse/kit/pack.hpp>

namespace gatehouse::secrets {
namespace {

struct CheckDefinition {
    /// Adds exactly one check, whose data is then set to the settings.
    sdk::Check (*declare_check)(sdk::Declare& plan, const Settings& settings);
    void (*run_check)(sdk::Call& call, const Settings& settings);
};

/// Indexed by check number.
constexpr std::initializer_list<CheckDefinition> k_checks{
    // Before a call.
    {declare_read_check, run_read_check},
    {declare_write_check, run_write_check},
    {declare_commit_check, run_commit_check},

    // After a call.
    {declare_output_check, run_output_check},
};

struct SecretsPlugin {
    static constexpr const char* summary = "Keeps credentials out of the model and out of commits";
    static constexpr std::uint32_t flags = GH_PLUGIN_MERGES_LAYERS;

    static void declare(sdk::Declare& plan) {
        const std::optional<Settings> settings = merge_settings(plan);
        if (!settings) {
            return;
        }
        // The host configures its detector from these.
        plan.share("secrets.disable", kit::pack(settings->disabled_names));
        plan.share("secrets.files", kit::pack(settings->credential_file_globs));
        const std::string data = kit::pack(*settings);
        for (const CheckDefinition& definition : k_checks) {
            definition.declare_check(plan, *settings).keep(data);
        }
    }

    static void check(sdk::Call& call) {
        std::span(k_checks)[call.check()].run_check(call, kit::unpack<Settings>(call.data()));
    }
};

} // namespace
} // namespace gatehouse::secrets

GATEHOUSE_PLUGIN(gatehouse::secrets::SecretsPlugin);
