#include "cli/command.hpp"
#include "cli/project_paths.hpp"
#include "cli/terminal.hpp"
#include "config/trust/worktrees.hpp"
#include "plan/builder/resolved_config.hpp"

#include <gatehouse/kit/text.hpp>

namespace gatehouse::cli {
namespace {

using kit::concat;
using trust::TrustRequest;

bool is_pending_request(const TrustRequest& request) {
    return !request.is_approved;
}

/// Prints `requests` without truncation, because the user must see everything that is approved.
void print_trust_requests(std::vector<TrustRequest> requests, std::string_view verb) {
    std::ranges::stable_sort(requests, {}, &TrustRequest::file);
    const TrustRequest* previous = nullptr;
    for (const TrustRequest& request : requests) {
        const bool is_new_file = previous == nullptr || previous->file != request.file;
        if (is_new_file) {
            print_line(
                concat(apply_style(format_path(request.file), TextStyle::bold), ' ', verb, ':'));
        }
        if (is_new_file || previous->subject != request.subject) {
            print_line("  " + apply_style(kit::escape_control_characters(request.subject),
                                          TextStyle::identifier));
        }
        for (const std::string_view line : kit::split_lines(request.description)) {
            print_line("    - " + kit::escape_control_characters(line));
        }
        if (!request.library_digest.empty()) {
            print_line(apply_style("      The library's SHA-256 is " + request.library_digest,
                                   TextStyle::dim));
        }
        previous = &request;
    }
}

ExitCode run_trust_revoke(std::string_view directory) {
    support::InputTracker inputs;
    kit::Arena arena;
    bool has_revoked = false;
    std::vector<std::string> directories;
    for (const std::string& config_directory :
         config::load_config(directory, inputs, arena).directories) {
        directories.push_back(config_directory);
        directories.append_range(trust::find_trust_sources(config_directory, inputs));
    }
    for (const std::string& config_directory : directories) {
        if (unwrap_or_throw(trust::revoke_trust(config_directory),
                            "cannot delete the trust record")) {
            print_line("No longer trusted: " + format_path(config_directory));
            has_revoked = true;
        }
    }
    if (!has_revoked) {
        print_line("Nothing here was trusted.");
    }
    return ExitCode::ok;
}

ExitCode run_trust(const CommandInvocation& invocation) {
    const std::string directory = get_working_directory();
    if (invocation.has_flag("revoke")) {
        return run_trust_revoke(directory);
    }
    const plan::ResolvedConfig resolved_config = plan::resolve_config(directory);
    std::vector<TrustRequest> pending_requests(
        std::from_range, resolved_config.requests | std::views::filter(is_pending_request));
    if (pending_requests.empty()) {
        std::ranges::for_each(resolved_config.config.format_problems(), print_warning);
        print_trust_requests(resolved_config.requests, "is trusted to");
        print_line("Nothing here waits for trust.");
        return ExitCode::ok;
    }
    print_trust_requests(std::move(pending_requests), "asks to");
    print_line();
    if (!invocation.has_flag("yes") && !request_confirmation("Trust these?")) {
        print_line("Nothing was trusted.");
        return ExitCode::failed;
    }
    unwrap_or_throw(trust::approve_requests(resolved_config.requests),
                    "cannot record the approval");
    // Resolving the config stores each approved library, unless it changed after it was displayed.
    const plan::ResolvedConfig updated_config = plan::resolve_config(directory);
    if (std::ranges::any_of(updated_config.requests, is_pending_request)) {
        throw std::runtime_error("the files have changed meanwhile; run 'gatehouse trust' again");
    }
    std::ranges::for_each(updated_config.config.format_problems(), print_warning);
    print_line(
        "Trusted. A change to these parts will ask again; 'gatehouse trust --revoke' takes it "
        "back.");
    return ExitCode::ok;
}

} // namespace

Command make_trust_command() {
    return {
        .name = "trust",
        .summary = "Review what this repository's config asks for, and approve it",
        .description =
            "A repository may add restrictions freely. Loading its own code, allowing "
            "commands and weakening a hold wait for your approval, which is kept outside "
            "the repository and bound to its path and to exactly what is shown. Its git "
            "worktrees share the approval.",
        .flags = {{.name = "yes", .short_name = 'y', .help = "Approve without asking"},
                  {.name = "revoke",
                   .help = "Forget what was approved here and in the directories above"}},
        .examples = {{"gatehouse trust"}, {"gatehouse trust --revoke"}},
        .handler = run_trust,
    };
}

} // namespace gatehouse::cli
