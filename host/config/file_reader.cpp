#include "config/file_reader.hpp"

#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <unistd.h>

namespace gatehouse::config {
namespace {

constexpr std::size_t k_max_file_warning_count = 20;

} // namespace

void ConfigFileReader::report_untrusted_owner(const std::string& path, const kit::Error& error) {
    report_warning({path, 0, "ignored: " + error.message});
}

bool ConfigFileReader::has_untrusted_owner(const std::string& path) {
    const auto status = m_inputs->watch_presence(path);
    const kit::Result<> owner_check =
        status ? support::check_owner(*status, m_owner_policy) : kit::Result<>();
    if (!owner_check) {
        report_untrusted_owner(path, owner_check.error());
    }
    return !owner_check;
}

std::optional<sdk::Value> ConfigFileReader::read_map(const std::string& path, ParseFunction parse,
                                                     ProblemSeverity severity) {
    if (!m_inputs->watch_presence(path)) {
        if (const auto target = kit::read_link_target(path)) {
            // Watch the parent directory, so that removing the symlink clears the warning.
            m_inputs->watch_content(kit::get_parent_path(path));
            report_warning(
                {path, 0, kit::concat("a symlink to ", *target, ", which does not exist")});
        }
        return std::nullopt;
    }

    const auto report_unusable_file = [&](std::uint32_t line, std::string_view cause) {
        const bool is_skipped = severity == ProblemSeverity::warning;
        report_problem(
            severity, {path, line, kit::concat(is_skipped ? "this file is skipped: " : "", cause)});
        return std::nullopt;
    };
    const auto text = m_inputs->read_file(path, m_owner_policy);
    if (!text && text.error().code == support::k_untrusted_owner_code) {
        report_untrusted_owner(path, text.error());
        return std::nullopt;
    }
    if (!text) {
        // Another user's unreadable file must not count as this user's broken config.
        if (has_untrusted_owner(path)) {
            return std::nullopt;
        }
        return report_unusable_file(0, text.error().message);
    }
    const auto value = parse(*text, *m_arena);
    if (!value) {
        return report_unusable_file(value.error().line, "syntax error: " + value.error().message);
    }
    if (!value->is_map()) {
        return report_unusable_file(value->line(), "the top level is not a map of keys to values");
    }
    return *value;
}

void ConfigFileReader::report_problem(ProblemSeverity severity, ConfigProblem problem) {
    if (severity == ProblemSeverity::error) {
        m_config->errors.push_back(std::move(problem));
        return;
    }
    const std::size_t previous_count = m_warning_count_by_file[problem.file]++;
    if (previous_count == k_max_file_warning_count) {
        problem.message = "there are more mistakes, which are not listed";
    }
    if (previous_count <= k_max_file_warning_count) {
        m_config->warnings.push_back(std::move(problem));
    }
}

bool ConfigFileReader::has_reached_warning_limit(const std::string& file) {
    return m_warning_count_by_file[file] > k_max_file_warning_count;
}

} // namespace gatehouse::config
