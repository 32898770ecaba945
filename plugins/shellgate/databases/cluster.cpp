#include "databases/cluster.hpp"

#include <gatehouse/kit/kubernetes.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::shellgate::team {
namespace {

/// Returns the first `current-context` in `paths`, a kubeconfig list, or an empty string.
std::string read_current_context(const ToolInvocation& kubectl, std::string_view paths) {
    for (const std::string_view path : kit::split(paths, ':')) {
        const FileContent content = kubectl.read_file(path);
        if (content.state == FileContent::ReadState::unknown) {
            break;
        }
        const sdk::Value config =
            kubectl.call->parse_yaml(content.text).value.value_or(sdk::Value());
        if (const std::string_view context = config["current-context"].text(); !context.empty()) {
            return std::string(context);
        }
    }
    return "";
}

bool has_local_context(const ToolInvocation& kubectl) {
    const kit::ParsedArguments arguments =
        kubectl.parse_arguments({.options = "context= cluster= kubeconfig= s|server="});
    if (arguments.has_option("server")) {
        return false;
    }
    const auto name =
        arguments.find_value("cluster")
            .or_else([&] { return arguments.find_value("context"); })
            .or_else([&] {
                return kit::find_context_switch(*kubectl.script, *kubectl.command)
                    .transform([](const kit::ContextSwitch& found) { return found.context; });
            });
    if (name) {
        return name->known && kit::is_local_cluster_name(name->text);
    }
    const auto paths = find_option(arguments, "kubeconfig").or_else([&] {
        return kubectl.find_variable("KUBECONFIG");
    });
    return kit::is_local_cluster_name(read_current_context(
        kubectl, get_text_or_default(paths, kubectl.get_home_path(".kube/config"))));
}

} // namespace

bool runs_in_remote_cluster(const ToolInvocation& invocation) {
    for (const ToolInvocation* ancestor = invocation.parent; ancestor != nullptr;
         ancestor = ancestor->parent) {
        if (kit::is_one_of(ancestor->get_program(), {"kubectl", "oc"})) {
            return invocation.in_container && !has_local_context(*ancestor);
        }
    }
    return false;
}

} // namespace gatehouse::shellgate::team
