// Which Kubernetes context a command uses, and whether its cluster is on this machine.
#pragma once

#include <gatehouse/kit/text.hpp>
#include <gatehouse/sdk/script.hpp>

#include <algorithm>
#include <optional>

namespace gatehouse::kit {

/// Whether `name` is a context or cluster name that a local Kubernetes distribution assigns.
inline bool is_local_cluster_name(std::string_view name) {
    return name.starts_with("kind-") || name.starts_with("k3d-") ||
           is_one_of(name, {"minikube", "docker-desktop", "docker-for-desktop", "orbstack",
                            "rancher-desktop", "colima"});
}

struct ContextSwitch {
    std::string_view program;
    /// Not `known` if `program` may select any context.
    sdk::Word context;
};

/// Returns the last command before `command` that selects a context, such as `kubectx`.
inline std::optional<ContextSwitch> find_context_switch(const sdk::Script& script,
                                                        const sdk::Command& command) {
    std::optional<ContextSwitch> last_switch;
    for (const sdk::Command& earlier : std::span(script.commands.data(), &command)) {
        const auto has_word = [&](std::initializer_list<std::string_view> choices) {
            return std::ranges::any_of(earlier.words, [&](const sdk::Word& word) {
                return is_one_of(word.text, choices);
            });
        };
        if ((earlier.program() == "kubectx" && earlier.words.size() == 2) ||
            (has_word({"config"}) && has_word({"use-context", "use"}))) {
            last_switch = {.program = earlier.program(), .context = earlier.words.back()};
        } else if (has_word({"update-kubeconfig", "get-credentials"})) {
            last_switch = {.program = earlier.program(),
                           .context = {.text = "selected", .known = false}};
        }
    }
    return last_switch;
}

} // namespace gatehouse::kit
