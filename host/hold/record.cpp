#include "hold/record.hpp"

#include "engine/log/log.hpp"
#include "support/json/writer.hpp"
#include "support/state/directories.hpp"
#include "support/state/store.hpp"

#include <gatehouse/kit/directories.hpp>
#include <gatehouse/kit/pack.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::hold {
namespace {

/// Increment the version whenever `HoldRecord`, `HoldSummary`, `ApprovalScope`, `Approval` or
/// `ApprovalRequest` changes.
constexpr std::string_view k_header = "gatehouse hold 3\n";
constexpr std::size_t k_key_size = 32;
constexpr std::size_t k_id_size = 6;
constexpr std::size_t k_max_record_file_count = 500;
constexpr std::chrono::days k_record_lifetime{1};

/// Returns the path of `name` + `suffix` in `holds`, or an empty string if there is no state
/// directory.
std::string get_record_path(std::string_view name, std::string_view suffix = {}) {
    const std::string& directory = state::get_directories().state;
    return directory.empty() ? "" : kit::concat(directory, "/holds/", name, suffix);
}

} // namespace

kit::Result<> write_record_file(const std::string& path, std::string_view body) {
    return path.empty()
               ? kit::make_error(std::errc::no_such_file_or_directory,
                                 "neither HOME nor XDG_STATE_HOME is set")
               : kit::replace_file(path, kit::concat(k_header, state::hash_to_hex(body), body));
}

std::optional<std::string> read_record_file(const std::string& path) {
    const std::string bytes = kit::read_file(path, 256 * kit::k_mebibyte).value_or("");
    std::string body = bytes.substr(std::min(k_header.size() + k_key_size, bytes.size()));
    return bytes.starts_with(kit::concat(k_header, state::hash_to_hex(body)))
               ? std::optional(std::move(body))
               : std::nullopt;
}

std::string format_cancellation(const HoldRecord& record, std::string_view cause,
                                bool offers_approval) {
    std::string text = kit::concat(
        "gatehouse cancelled this call, since ", cause, ". It did not run.\n", record.agent_message,
        "\nDo not retry it, or do the same by other means, unless the user asks.");
    if (offers_approval) {
        text +=
            kit::concat("\nTo let it through once, the user can run this in their own terminal: ",
                        format_approve_command(record));
    }
    return text;
}

std::string make_hold_key(const Event& event) {
    json::JsonWriter call;
    call.open_list().write_string(event.directory).write_string(event.tool);
    if (!event.command) {
        call.write_value(event.tool_input);
    }
    if (event.phase == HookPhase::settings_changed) {
        for (const sdk::Write& change : event.writes) {
            call.write_string(change.path).write_string(change.added);
        }
    }
    // A shell call's other input is a description, which the agent may change on a retry.
    return state::hash_to_hex(
        kit::concat(call.close_container().take_json(), event.command.value_or("")));
}

std::string_view get_hold_id(std::string_view key) {
    return key.substr(0, k_id_size);
}

std::string format_approve_command(const HoldRecord& record) {
    return kit::concat("gatehouse approve ", get_hold_id(record.key));
}

kit::Result<> save_hold_record(const HoldRecord& record) {
    state::prune_directory(get_record_path(""), k_record_lifetime, k_max_record_file_count);
    return write_record_file(get_record_path(record.key), kit::pack(record));
}

std::optional<HoldRecord> find_record(std::string_view key) {
    return read_record_file(get_record_path(key)).transform(kit::unpack<HoldRecord>);
}

kit::Result<std::vector<HoldRecord>> read_all_records() {
    const auto names = kit::read_sorted_names(get_record_path(""));
    if (!names && names.error().code != std::errc::no_such_file_or_directory) {
        return kit::wrap_error(names.error(), "cannot read ", get_record_path(""));
    }
    std::vector<HoldRecord> records;
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
        auto record = name.size() == k_key_size ? find_record(name) : std::nullopt;
        if (record && state::get_current_time() - std::chrono::nanoseconds(record->time) <
                          k_record_lifetime) {
            records.push_back(std::move(*record));
        }
    }
    std::ranges::sort(records, std::greater{}, &HoldRecord::time);
    return records;
}

void delete_record(std::string_view key) {
    unlink(get_record_path(key).c_str());
}

kit::Result<> approve_hold(const HoldRecord& record) {
    const Approval approval{.expects_undo = !record.summary.has_no_undo(), .scope = record.scope};
    return write_record_file(get_record_path(record.key, ".approved"), kit::pack(approval))
        .transform([&] {
            // The hook that watches an open prompt logs the next outcome once the record is gone.
            log::write_entry({.answer = "approved later", .hold_id = get_hold_id(record.key)});
            delete_record(record.key);
        });
}

std::optional<Approval> take_approval(std::string_view key) {
    const std::string path = get_record_path(key, ".approved");
    const auto found = kit::get_link_status(path);
    const auto body = found ? read_record_file(path) : std::nullopt;
    if (!body || unlink(path.c_str()) != 0 ||
        std::chrono::abs(state::get_current_time() - std::chrono::seconds(found->st_mtime)) >
            k_approval_lifetime) {
        return std::nullopt;
    }
    return kit::unpack<Approval>(*body);
}

void write_prompt_marker(std::string_view call, std::string_view key) {
    if (!call.empty()) {
        std::ignore = write_record_file(get_record_path(state::hash_to_hex(call), ".asked"), key);
    }
}

std::optional<std::string> take_prompt_marker(std::string_view call) {
    if (call.empty()) {
        return std::nullopt;
    }
    const std::string path = get_record_path(state::hash_to_hex(call), ".asked");
    auto key = read_record_file(path);
    return key && unlink(path.c_str()) == 0 ? std::move(key) : std::nullopt;
}

} // namespace gatehouse::hold
