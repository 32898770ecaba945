#include "config/trust/checkpoint_options.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::trust {
namespace {

constexpr std::int64_t k_max_file_size_limit_mebibytes = 1024;

/// Returns one line for each way in which `requested` saves less than `current`.
std::vector<std::string> describe_reductions(const support::CheckpointOptions& current,
                                             const support::CheckpointOptions& requested) {
    std::vector<std::string> lines;
    if (current.is_enabled && !requested.is_enabled) {
        lines.emplace_back("take no checkpoints");
    }
    if (requested.max_file_mebibytes < current.max_file_mebibytes) {
        lines.push_back(kit::concat("save no file over ", requested.max_file_mebibytes, " MiB"));
    }
    for (const std::string_view glob :
         std::span(requested.exclude).subspan(current.exclude.size())) {
        lines.push_back(kit::concat("do not save ", kit::escape_control_characters(glob)));
    }
    return lines;
}

} // namespace

void merge_checkpoint_options(support::CheckpointOptions& options, const config::ConfigLayer& layer,
                              TrustStore& trust_store) {
    const sdk::Value value = layer.value["checkpoints"];
    if (!value.is_map() && !value.boolean().has_value()) {
        return;
    }
    support::CheckpointOptions requested = options;
    requested.is_enabled = !value.is_false();
    if (const auto size = value["maxFileMiB"].integer();
        size > 0 && size <= k_max_file_size_limit_mebibytes) {
        requested.max_file_mebibytes = static_cast<std::uint32_t>(*size);
    }
    for (const sdk::Value glob : value["exclude"].items()) {
        if (glob.is_string() && !std::ranges::contains(options.exclude, glob.text())) {
            requested.exclude.push_back(glob.text());
        }
    }
    const std::vector<std::string> reductions = describe_reductions(options, requested);
    if (reductions.empty() ||
        trust_store.request_trust(layer, "checkpoints", kit::join(reductions, "\n"))) {
        options = std::move(requested);
        return;
    }
    options.is_enabled = options.is_enabled || requested.is_enabled;
    options.max_file_mebibytes = std::max(options.max_file_mebibytes, requested.max_file_mebibytes);
}

} // namespace gatehouse::trust
