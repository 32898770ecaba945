#include "config/trust/trust.hpp"

#include "config/trust/checkpoint_options.hpp"
#include "config/trust/hold_options.hpp"
#include "config/trust/worktrees.hpp"

#include <gatehouse/kit/text.hpp>

#include <array>

namespace gatehouse::trust {
namespace {

using support::ApprovalChannel;

struct ChannelDefinition {
    ApprovalChannel via;
    std::string_view name;
    std::string_view description;
};

/// Ordered from least to most strict.
constexpr std::array<ChannelDefinition, 3> k_channel_definitions{{
    {ApprovalChannel::client, "client",
     "put every hold to the client's own prompt, which takes Enter as Yes"},
    {ApprovalChannel::automatic, "auto", "ask you about held commands"},
    {ApprovalChannel::refuse, "refuse", "cancel held commands without asking"},
}};

struct HoldSettings {
    const ChannelDefinition* channel = &k_channel_definitions[1];
    std::uint32_t timeout_seconds = support::Settings().timeout_seconds;

    /// A missing or invalid member of `value` keeps its default.
    static HoldSettings parse_settings(sdk::Value value) {
        HoldSettings hold;
        if (const auto* definition = std::ranges::find(k_channel_definitions, value["via"].text(),
                                                       &ChannelDefinition::name);
            definition != k_channel_definitions.end()) {
            hold.channel = definition;
        }
        if (const auto seconds = value["timeoutSeconds"].integer();
            seconds > 0 && seconds < hold.timeout_seconds) {
            hold.timeout_seconds = static_cast<std::uint32_t>(*seconds);
        }
        return hold;
    }

    HoldSettings merge_strictest(const HoldSettings& other) const {
        return {std::max(channel, other.channel), std::min(timeout_seconds, other.timeout_seconds)};
    }

    std::string format_description() const {
        return kit::concat(channel->description, "\nwait up to ",
                           kit::format_count(timeout_seconds, "second"), " for an answer");
    }

    bool operator==(const HoldSettings&) const = default;
};

/// `via` and `timeoutSeconds` are replaced together, but not by a map that has only other keys.
bool has_prompt_settings(sdk::Value hold) {
    return hold.is_map() &&
           (hold.members().empty() || !hold["via"].is_null() || !hold["timeoutSeconds"].is_null());
}

TrustRequest make_trust_request(const config::ConfigLayer& layer, std::string_view subject,
                                std::string_view description, std::string_view library) {
    return {.file = layer.file,
            .directory = layer.directory,
            .subject = std::string(subject),
            .description = std::string(description),
            .library_digest = std::string(library)};
}

} // namespace

bool TrustStore::request_trust(const config::ConfigLayer& layer, std::string_view subject,
                               std::string_view description, std::string_view library) {
    if (layer.is_trusted) {
        return true;
    }
    TrustRequest& request =
        m_requests.emplace_back(make_trust_request(layer, subject, description, library));
    request.is_approved = load_record(layer.directory).has_approval(request);
    return request.is_approved;
}

std::optional<std::string> TrustStore::find_approved_library(const config::ConfigLayer& layer,
                                                             std::string_view subject,
                                                             std::string_view description) {
    const TrustRecord& record = load_record(layer.directory);
    const auto found =
        std::ranges::find_if(record.library_digests, [&](const std::string& library) {
            return record.has_approval(make_trust_request(layer, subject, description, library));
        });
    return found == record.library_digests.end() ? std::nullopt : std::optional(*found);
}

const TrustRecord& TrustStore::load_record(const std::string& directory) {
    if (!m_records.contains(directory)) {
        TrustRecord record = read_trust_record(directory, *m_inputs);
        for (const std::string& source : find_trust_sources(directory, *m_inputs)) {
            TrustRecord inherited = read_trust_record(source, *m_inputs);
            record.approval_digests.merge(inherited.approval_digests);
            record.library_digests.merge(inherited.library_digests);
        }
        m_records.emplace(directory, std::move(record));
    }
    return m_records.at(directory);
}

std::string_view get_channel_name(ApprovalChannel via) {
    return std::ranges::find(k_channel_definitions, via, &ChannelDefinition::via)->name;
}

bool is_softer_channel_name(std::string_view name, ApprovalChannel via) {
    return std::ranges::find(k_channel_definitions, name, &ChannelDefinition::name) <
           std::ranges::find(k_channel_definitions, via, &ChannelDefinition::via);
}

support::Settings resolve_settings(const config::Config& config, TrustStore& trust_store) {
    support::Settings settings;
    HoldSettings hold;
    for (const config::ConfigLayer& layer : config.layers | std::views::reverse) {
        if (layer.value["name"].is_scalar()) {
            settings.name = layer.value["name"].text();
        }
        settings.teaching = layer.value["teaching"].boolean().value_or(settings.teaching);
        merge_checkpoint_options(settings.checkpoints, layer, trust_store);
        merge_hold_options(settings, layer, trust_store);
        if (has_prompt_settings(layer.value["hold"])) {
            const HoldSettings requested = HoldSettings::parse_settings(layer.value["hold"]);
            const HoldSettings strictest = requested.merge_strictest(hold);
            hold = requested == strictest ||
                           trust_store.request_trust(layer, "hold", requested.format_description())
                       ? requested
                       : strictest;
        }
    }
    settings.via = hold.channel->via;
    settings.timeout_seconds = hold.timeout_seconds;
    return settings;
}

} // namespace gatehouse::trust
