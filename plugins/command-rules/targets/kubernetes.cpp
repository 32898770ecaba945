#include "targets/target.hpp"

#include <gatehouse/kit/kubernetes.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::command_rules {
namespace {

/// The files of a kubeconfig list. As in kubectl, the first file that defines a name wins.
class Kubeconfig {
public:
    Kubeconfig(const Invocation& invocation, std::string_view paths) {
        for (const std::string_view path : kit::split(paths, ':')) {
            m_files.emplace_back(path, invocation.read_yaml(path));
        }
    }

    std::optional<Setting> find_current_context() const {
        for (const auto& [path, document] : m_files) {
            if (auto context = make_setting(document["current-context"].text(), path)) {
                return context;
            }
        }
        return std::nullopt;
    }

    /// Returns `key` of the context or cluster `name`. `type` is "context" or "cluster".
    std::optional<Setting> find_field(std::string_view type, const std::optional<Setting>& name,
                                      std::string_view key) const {
        for (const auto& [path, document] : m_files) {
            for (const sdk::Value entry : document[kit::concat(type, 's')].items()) {
                if (name && entry["name"].text() == name->value) {
                    return make_setting(entry[type][key].text(), path);
                }
            }
        }
        return std::nullopt;
    }

private:
    std::vector<std::pair<std::string, sdk::Value>> m_files;
};

bool is_local_cluster_name(const std::optional<Setting>& name) {
    return name && name->known && kit::is_local_cluster_name(name->value);
}

/// Returns the context that an earlier command of the same call selects.
std::optional<Setting> find_context_switch(const Invocation& invocation) {
    return kit::find_context_switch(invocation.get_call().script(), invocation.get_command())
        .transform([](const kit::ContextSwitch& found) {
            return Setting{.value = std::string(found.context.text),
                           .source = kit::concat("an earlier ", found.program),
                           .known = found.context.known};
        });
}

void add_manifest_kinds(std::string_view text, std::vector<std::string>& kinds) {
    const std::size_t initial_count = kinds.size();
    // A manifest has several documents, and only each one's top-level `kind` is needed.
    for (const std::string_view line : kit::split_lines(text)) {
        if (line.starts_with("kind:")) {
            std::string_view kind = line.substr(line.find(':') + 1);
            kind.remove_prefix(std::min(kind.find_first_not_of(" \t\"'"), kind.size()));
            kinds.emplace_back(kind.substr(0, kind.find_first_of(" \t\"'#")));
        }
    }
    if (kinds.size() == initial_count) {
        kinds.emplace_back();
    }
}

} // namespace

Target resolve_kubernetes_target(const Invocation& invocation) {
    const auto paths = invocation.find_setting({"--kubeconfig"}, {"KUBECONFIG"});
    const Kubeconfig config(invocation, get_value_or(paths, "~/.kube/config"));
    const bool is_helm = invocation.get_command().program().starts_with("helm");
    const auto context = select_first(
        {invocation.find_setting({"--context"}),
         is_helm ? invocation.find_setting({"--kube-context"}, {"HELM_KUBECONTEXT"}) : std::nullopt,
         find_context_switch(invocation), config.find_current_context()});
    const auto cluster_option = invocation.find_setting({"--cluster"});
    const auto cluster =
        select_first({cluster_option, config.find_field("context", context, "cluster")});
    const auto server_option =
        is_helm ? invocation.find_setting({"--kube-apiserver"}, {"HELM_KUBEAPISERVER"})
                : invocation.find_setting({"--server", "-s"});

    Target target{.is_local = !server_option &&
                              is_local_cluster_name(cluster_option ? cluster_option : context)};
    target.add_identifier("context", context);
    for (const auto& option : {cluster_option, server_option}) {
        if (option) {
            target.identifiers.push_back(option);
        }
    }
    target.add_detail(
        "server", select_first({server_option, config.find_field("cluster", cluster, "server")}));
    target.add_detail(
        "namespace",
        select_first({invocation.find_setting({"--namespace", "-n"},
                                              is_helm ? Strings{"HELM_NAMESPACE"} : Strings{}),
                      config.find_field("context", context, "namespace")}));
    if (!context) {
        target.details.push_back("context unknown: none is set in " +
                                 get_value_or(paths, "~/.kube/config"));
    }
    return target;
}

std::vector<std::string> list_resource_kinds(const Invocation& invocation, Operands operands) {
    std::vector<std::string> kinds;
    for (const sdk::Word& operand : operands) {
        // The forms are `KIND[,KIND] NAME...` and `KIND/NAME...`.
        if (&operand == operands.data() || operand.known_prefix().contains('/')) {
            for (const auto kind :
                 kit::split(operand.text.substr(0, operand.text.find('/')), ',')) {
                kinds.emplace_back(kind.substr(0, kind.find('.')));
            }
        }
    }
    for (const kit::ParsedOption& option : invocation.find_options({"--filename", "-f"})) {
        const sdk::Word path = option.value.value_or(sdk::Word{});
        const sdk::Word input = invocation.get_command().input.value_or(sdk::Word{});
        add_manifest_kinds(path.is("-") ? std::string(input.text)
                                        : invocation.read_file(path.text).value_or(""),
                           kinds);
    }
    if (kinds.empty()) {
        kinds.emplace_back();
    }
    return kinds;
}

} // namespace gatehouse::command_rules
