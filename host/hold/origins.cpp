#include "hold/origins.hpp"

#include <gatehouse/sdk/abi.hpp>

#include <utility>

namespace gatehouse::hold {
namespace {

gh_origin marshal_origin(const snapshot::PathOrigin& origin) {
    static_assert(std::to_underlying(snapshot::Author::generated) == GH_AUTHOR_PROGRAM &&
                  std::to_underlying(snapshot::Author::agent) == GH_AUTHOR_AGENT &&
                  std::to_underlying(snapshot::Author::user) == GH_AUTHOR_USER);
    return {.author = std::to_underlying(origin.author),
            .flags =
                sdk::abi::flag(origin.is_in_first_checkpoint, GH_ORIGIN_PREDATES_SESSION) |
                sdk::abi::flag(origin.is_changed_only_in_session, GH_ORIGIN_CHANGED_BY_SESSION)};
}

} // namespace

kit::Result<std::vector<gh_origin>> read_raw_origins(const snapshot::AgentSession& session,
                                                     std::span<const std::string> paths) {
    return snapshot::read_path_origins(session, paths).transform([](const auto& origins) {
        return sdk::abi::each(origins, marshal_origin);
    });
}

} // namespace gatehouse::hold
