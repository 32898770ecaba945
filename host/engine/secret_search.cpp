#include "engine/secret_search.hpp"

#include "support/state/directories.hpp"

#include <gatehouse/kit/pack.hpp>

#include <algorithm>

namespace gatehouse::engine {

std::vector<sdk::Secret> SecretSearch::find_secrets(std::string_view text, sdk::KnownValues values,
                                                    const AnalyzedEvent& analyzed_event) {
    if (text.size() < secrets::k_min_known_value_length) {
        return {};
    }
    const secrets::Detector& detector = load_detector();
    std::vector<sdk::Secret> found =
        detector.find_secrets(text, load_known_values(text, values, analyzed_event));
    std::erase_if(found, [&](const sdk::Secret& secret) {
        return std::ranges::contains(m_settings.disabled_names, secret.name);
    });
    return found;
}

const secrets::Detector& SecretSearch::load_detector() {
    if (!m_detector) {
        const plan::PlanIndex& index = m_plan->get_index();
        m_settings = kit::unpack<plan::SecretSettings>((*m_plan)[index.secret_settings]);
        m_detector.emplace((*m_plan)[index.secret_table]);
    }
    return *m_detector;
}

std::vector<std::string> SecretSearch::take_errors() {
    return m_machine_values ? std::exchange(m_machine_values->errors, {})
                            : std::vector<std::string>();
}

std::span<const secrets::KnownValue>
SecretSearch::load_known_values(std::string_view text, sdk::KnownValues values,
                                const AnalyzedEvent& analyzed_event) {
    if (values == sdk::KnownValues::none) {
        return {};
    }
    if (!m_machine_values) {
        const std::string project_directory = get_project_directory(*analyzed_event.event);
        std::vector<std::string_view> directories{analyzed_event.event->directory};
        for (const sdk::Command& command : analyzed_event.script.commands) {
            directories.push_back(command.directory);
        }
        m_machine_values = secrets::read_machine_values(
            {.home_directory = state::get_directories().home,
             .project_directory = project_directory,
             .working_directories = std::move(directories),
             .credential_file_globs = m_settings.credential_file_globs});
    }
    if (values == sdk::KnownValues::machine) {
        return m_machine_values->values;
    }
    std::vector<secrets::KnownValue>& file_values = m_file_values.emplace_back();
    secrets::collect_file_text(text, file_values);
    file_values.append_range(m_machine_values->values);
    return file_values;
}

gh_secrets marshal_secrets(std::span<const sdk::Secret> secrets, kit::Arena& arena) {
    const auto items = arena.copy_range(sdk::abi::each(secrets, [](const sdk::Secret& secret) {
        return gh_secret{.begin = secret.begin,
                         .end = secret.end,
                         .kind = std::to_underlying(secret.kind),
                         .name = sdk::abi::str(secret.name)};
    }));
    return {.items = items.data(), .count = items.size()};
}

} // namespace gatehouse::engine
