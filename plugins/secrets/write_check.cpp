#include "write_check.hpp"

#include "credential_files.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/line_endings.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace gatehouse::secrets {
namespace {

using ContentState = sdk::FileContent::ReadState;

constexpr std::string_view k_trigger_pattern = R"(\[redacted:|gatehouse:allow-secret)";
/// Programs that may write text from their arguments.
constexpr std::string_view k_editor_pattern =
    R"(^(?:g?sed|g?awk|perl|ruby|sd|yq|python|node)\S* .*(?:\[redacted:|gatehouse:allow-secret))";

/// Returns the redaction markers in `text`.
std::multiset<std::string_view> list_markers(std::string_view text) {
    std::multiset<std::string_view> markers;
    const auto is_name_character = [](char character) {
        return kit::is_word_character(character) || character == '-' || character == '.';
    };
    for (std::size_t offset = 0;
         (offset = text.find(sdk::k_redaction_prefix)) != std::string_view::npos;) {
        text.remove_prefix(offset + sdk::k_redaction_prefix.size());
        const std::string_view name(text.begin(),
                                    std::ranges::find_if_not(text, is_name_character));
        if (!name.empty() && text.substr(name.size()).starts_with(sdk::k_redaction_suffix)) {
            markers.insert(name);
        }
    }
    return markers;
}

/// A file that the call changes.
struct ChangedFile {
    std::string path;
    /// The text in which a program such as `sed -i` is told what to write.
    std::string instructions{};
    std::string old_text{};
    sdk::FileContent new_content{};

    bool is_known() const { return new_content.state != ContentState::unknown; }
};

std::vector<ChangedFile> list_changed_files(const sdk::Call& call) {
    std::map<std::string, std::string> instructions_by_path;
    for (const sdk::Write& write : call.writes()) {
        std::string& instructions = instructions_by_path[std::string(write.real_path)];
        instructions += write.edits.empty() ? write.added : "";
        for (const sdk::Edit& edit : write.edits) {
            instructions.append(edit.after) += '\n';
        }
    }
    for (const sdk::FileEffect& effect : sdk::predict_effects(call).items) {
        if (!effect.writes_content() || effect.certainty != sdk::FileEffect::Certainty::exact) {
            continue;
        }
        std::string& instructions = instructions_by_path[effect.path];
        const sdk::Command& command = call.script().commands[effect.command_index];
        if (effect.kind == sdk::FileEffect::Kind::edit || command.program().ends_with("sed")) {
            for (const sdk::Word& word : command.words) {
                instructions.append(word.text) += '\n';
            }
            instructions += command.input.value_or(sdk::Word{}).text;
        }
    }
    std::vector<ChangedFile> files;
    files.reserve(instructions_by_path.size());
    for (auto& [path, instructions] : instructions_by_path) {
        files.push_back({.path = path, .instructions = std::move(instructions)});
    }
    return files;
}

/// Returns why the change to `file` is refused, or an empty string.
std::string find_marker_error(const sdk::Call& call, const Settings& settings,
                              const ChangedFile& file) {
    const auto old_markers = list_markers(file.old_text);
    const auto new_markers =
        list_markers(file.is_known() ? file.new_content.text : file.instructions);
    const auto added = std::ranges::find_if(new_markers, [&](std::string_view name) {
        return file.is_known() ? new_markers.count(name) > old_markers.count(name)
                               : !old_markers.contains(name);
    });
    if (added == new_markers.end()) {
        return "";
    }
    const std::string subject =
        kit::concat("This would write ", sdk::k_redaction_prefix, *added, sdk::k_redaction_suffix,
                    " to ", format_path(call, file.path));
    const std::string old_text = kit::normalize_line_endings(file.old_text);
    const std::string new_text = kit::normalize_line_endings(file.new_content.text);
    for (const sdk::Secret& secret : find_file_secrets(call, settings, file.path, old_text)) {
        if (!file.is_known() || !new_text.contains(get_secret_value(old_text, secret))) {
            return kit::concat(
                subject, " in place of the secret on line ",
                std::ranges::count(std::string_view(old_text).substr(0, secret.begin), '\n') + 1,
                ", which would be lost.");
        }
    }
    return is_credential_file(call, settings, file.path) && !is_example_file(file.path)
               ? subject + ", where a program would take it for the secret."
               : "";
}

/// Returns the number of the first line with a new exemption comment, 0 if that is unknown, or
/// nullopt if there is none.
std::optional<std::size_t> find_added_exemption(const ChangedFile& file) {
    if (!file.is_known()) {
        const auto lines = kit::split_lines(file.instructions);
        // `sed '/# gatehouse:allow-secret/d'` and its like remove one.
        const auto is_added = [&](std::string_view line) {
            return has_exemption_comment(line) &&
                   (!file.old_text.contains(k_exemption_text) ||
                    !(line.ends_with("/d") || line.ends_with("//") || line.ends_with("//g")));
        };
        return std::ranges::any_of(lines, is_added) ? std::optional(0UZ) : std::nullopt;
    }
    std::multiset<std::string_view> old_lines;
    for (const std::string_view line : kit::split_lines(file.old_text)) {
        if (line.contains(k_exemption_text)) {
            old_lines.insert(kit::trim(line));
        }
    }
    for (std::size_t number = 0;
         const std::string_view line : kit::split_lines(file.new_content.text)) {
        ++number;
        if (has_exemption_comment(line) && !old_lines.extract(kit::trim(line))) {
            return number;
        }
    }
    return std::nullopt;
}

bool has_trigger_text(std::string_view text) {
    return text.contains(sdk::k_redaction_prefix) || text.contains(k_exemption_text);
}

void evaluate_change(sdk::Call& call, const Settings& settings, ChangedFile& file) {
    file.new_content = sdk::predict_content(call, std::nullopt, file.path);
    if (!has_trigger_text(file.is_known() ? file.new_content.text : file.instructions)) {
        return;
    }
    // A new file has no old text.
    file.old_text = kit::read_file(file.path, 64 * kit::k_mebibyte).value_or("");
    if (std::string reason = find_marker_error(call, settings, file); !reason.empty()) {
        call.report({.verdict = sdk::Verdict::refuse,
                     .rule = "write-redaction-marker",
                     .title = "redaction marker",
                     .reason = std::move(reason),
                     .alternative = "A marker only stands for a value that you were not shown. "
                                    "Change the other lines with a targeted edit, or copy the file "
                                    "or the line with a command.",
                     .path = file.path});
    } else if (const auto line_number = find_added_exemption(file)) {
        call.report(
            {.verdict = sdk::Verdict::hold,
             .rule = "add-exemption",
             .title = std::string(k_exemption_text),
             .reason = "Adds a comment that lets a line be committed with a secret.",
             .impact = kit::concat(
                 "exempt ", *line_number == 0 ? "a line" : kit::concat("line ", *line_number),
                 " of ", format_path(call, file.path), " from the commit check"),
             .lesson = "Only the user can say that a value is safe to publish.",
             .alternative = "Read the value from the environment or an ignored file.",
             .path = file.path});
    }
}

} // namespace

bool has_exemption_comment(std::string_view line) {
    constexpr std::array<std::string_view, 8> k_comment_starts{"#", "//", "/*", "--",
                                                               ";", "%",  "(*", "REM "};
    const std::size_t offset = line.find(k_exemption_text);
    if (offset == std::string_view::npos) {
        return false;
    }
    const std::string_view before = line.substr(0, offset);
    return std::ranges::count(before, '`') % 2 == 0 &&
           std::ranges::any_of(k_comment_starts,
                               [&](std::string_view start) { return before.contains(start); });
}

sdk::Check declare_write_check(sdk::Declare& plan, const Settings& /*settings*/) {
    return plan
        .add_check({.on = {sdk::Event::before_shell, sdk::Event::before_edit}, .local_files = true})
        .watch(sdk::Stream::added, k_trigger_pattern)
        .watch(sdk::Stream::commands, k_editor_pattern)
        .watch(sdk::Stream::commands, k_input_code_pattern);
}

void run_write_check(sdk::Call& call, const Settings& settings) {
    if (!has_trigger_text(call.script().source) &&
        std::ranges::none_of(call.writes(), has_trigger_text, &sdk::Write::added) &&
        std::ranges::none_of(call.matches(), has_trigger_text, &sdk::Match::text)) {
        return;
    }
    for (ChangedFile file : list_changed_files(call)) {
        evaluate_change(call, settings, file);
    }
}

} // namespace gatehouse::secrets
