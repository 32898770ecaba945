#include "config/trust/records.hpp"

#include "support/json/reader.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/text.hpp>

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <unistd.h>

#include <array>

namespace gatehouse::trust {
namespace {

using kit::concat;

constexpr std::int64_t k_trust_record_version = 1;

std::string get_records_directory() {
    return state::get_directories().state + "/trust";
}

std::string get_libraries_directory() {
    return state::get_directories().state + "/plugins";
}

std::string get_record_path(std::string_view directory) {
    return concat(get_records_directory(), '/', compute_sha256(kit::resolve_path(directory)),
                  ".json");
}

std::string compute_request_digest(const TrustRequest& request) {
    // Only the last field can contain a NUL, so the concatenation is unambiguous.
    return compute_sha256(concat(kit::relative_to(request.file, request.directory), '\0',
                                 request.subject, '\0', request.library_digest, '\0',
                                 request.description));
}

/// Returns a null value unless `text` is a record of the current version.
sdk::Value parse_trust_record(const kit::Result<std::string_view>& text, kit::Arena& arena) {
    const sdk::Value record = json::parse_jsonc(text.value_or(""), arena).value_or(sdk::Value());
    return record["version"].integer() == k_trust_record_version ? record : sdk::Value();
}

kit::Result<> write_trust_record(std::string_view directory, const TrustRecord& record) {
    json::JsonWriter writer(2);
    writer.open_map().write_key("version").write_integer(k_trust_record_version);
    writer.write_key("folder").write_string(kit::resolve_path(directory));
    writer.write_key("approvals").write_string_list(record.approval_digests);
    writer.write_key("libraries").write_string_list(record.library_digests);
    const std::string path = get_record_path(directory);
    return kit::replace_file(path, writer.close_container().take_json() + '\n')
        .transform_error(kit::make_error_wrapper(path));
}

/// Deletes the records of removed directories, and the libraries that no record references.
void prune_trust_store() {
    const auto record_names = kit::read_sorted_names(get_records_directory());
    if (!record_names) {
        return; // Without the records, every library would appear unreferenced.
    }
    support::InputTracker inputs;
    kit::Arena arena;
    std::set<std::string> referenced_libraries;
    for (const std::string& name : *record_names) {
        const std::string path = kit::join_path(get_records_directory(), name);
        const sdk::Value record = parse_trust_record(inputs.read_file(path), arena);
        const std::string_view directory = record["folder"].text();
        // JSON does not preserve a path that is not UTF-8, so such a path cannot be checked.
        if (!directory.empty() && get_record_path(directory) == path &&
            !kit::is_directory(directory)) {
            unlink(path.c_str());
        } else {
            referenced_libraries.insert_range(record["libraries"].strings() |
                                              std::views::transform(get_stored_library_path));
        }
    }
    const auto library_names = kit::read_sorted_names(get_libraries_directory());
    if (!library_names) {
        return;
    }
    for (const std::string& name : *library_names) {
        if (const std::string path = kit::join_path(get_libraries_directory(), name);
            !referenced_libraries.contains(path)) {
            unlink(path.c_str());
        }
    }
}

} // namespace

bool TrustRecord::has_approval(const TrustRequest& request) const {
    return approval_digests.contains(compute_request_digest(request));
}

std::string compute_sha256(std::string_view bytes) {
    sha256_ctx context{};
    std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
    sha256_init(&context);
    sha256_update(&context, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    sha256_digest(&context, digest.size(), digest.data());
    std::string hex(digest.size() * 2, '\0');
    base16_encode_update(hex.data(), digest.size(), digest.data());
    return hex;
}

TrustRecord read_trust_record(std::string_view directory, support::InputTracker& inputs) {
    if (state::get_directories().state.empty()) {
        return {};
    }
    kit::Arena arena;
    const sdk::Value record = parse_trust_record(
        inputs.read_file(get_record_path(directory), support::OwnerPolicy::user_private), arena);
    const auto get_string_set = [&](std::string_view key) {
        return record[key].strings() |
               std::views::transform([](auto text) { return std::string(text); }) |
               std::ranges::to<std::set>();
    };
    return {.approval_digests = get_string_set("approvals"),
            .library_digests = get_string_set("libraries")};
}

kit::Result<> approve_requests(std::span<const TrustRequest> requests) {
    if (state::get_directories().state.empty()) {
        return kit::make_error(std::errc::no_such_file_or_directory,
                               "neither HOME nor XDG_STATE_HOME is set");
    }
    std::map<std::string, TrustRecord> records;
    for (const TrustRequest& request : requests) {
        TrustRecord& record = records[kit::resolve_path(request.directory)];
        record.approval_digests.insert(compute_request_digest(request));
        if (!request.library_digest.empty()) {
            record.library_digests.insert(request.library_digest);
        }
    }
    for (const auto& [directory, record] : records) {
        if (auto written = write_trust_record(directory, record); !written) {
            return written;
        }
    }
    prune_trust_store();
    return {};
}

kit::Result<bool> revoke_trust(std::string_view directory) {
    const std::string path = get_record_path(directory);
    if (state::get_directories().state.empty() || !kit::get_link_status(path)) {
        return false;
    }
    if (unlink(path.c_str()) != 0) {
        return kit::make_errno_error();
    }
    prune_trust_store();
    return true;
}

std::string get_stored_library_path(std::string_view digest) {
    return concat(get_libraries_directory(), '/', digest, ".so");
}

} // namespace gatehouse::trust
