#include "analysis/reads/reader_table.hpp"

#include "support/json/reader.hpp"
#include "support/state/directories.hpp"

#include <gatehouse/kit/git_invocation.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

constexpr sdk::Word k_standard_input_operand{.text = "-"};

/// Removes `subcommand`, such as `s3 cp|mv`, from the front of `operands`. Returns false if they do
/// not start with it.
bool remove_subcommand(std::string_view subcommand, std::vector<sdk::Word>& operands) {
    for (const std::string_view choices : kit::split(subcommand, ' ')) {
        if (operands.empty() ||
            !std::ranges::contains(kit::split(choices, '|'), operands.front().text)) {
            return false;
        }
        operands.erase(operands.begin());
    }
    return true;
}

/// Returns the file of `@file` or `name=@file`, and of curl's `name@file` and `name=<file`.
std::optional<sdk::Word> find_data_file(const sdk::Word& data) {
    const std::string_view text = data.known_prefix();
    const std::size_t marker = text.find_first_of("@<");
    // In `email=me@host`, the marker is part of the value.
    if (marker == std::string_view::npos ||
        (marker > 0 && text.substr(0, marker - 1).contains('='))) {
        return std::nullopt;
    }
    sdk::Word file = kit::drop_word_prefix(data, marker + 1);
    file.text = file.known ? file.text.substr(0, file.text.find(';')) : file.text;
    return file;
}

std::vector<sdk::Word> list_sent_files(const ReaderCall& call) {
    std::vector<sdk::Word> data = call.arguments.get_values("data");
    if (call.has_trait("dataOperands")) {
        data.append_range(call.arguments.operands);
    }
    std::vector<sdk::Word> files = call.arguments.get_values("input");
    for (const sdk::Word& word : data) {
        if (const auto file = find_data_file(word)) {
            files.push_back(*file);
        }
    }
    if (call.has_trait("fileOperands")) {
        files.append_range(call.arguments.operands);
    }
    if (call.has_trait("standardInput") || (call.has_trait("fileOperands") && files.empty())) {
        files.push_back(k_standard_input_operand);
    }
    return files;
}

} // namespace

bool ReaderCall::is_filter() const {
    return !kit::is_one_of(action, {"consume", "echo", "assign", "transfer", "send"});
}

bool ReaderCall::hides_input() const {
    const bool is_silent_by_default =
        has_trait("silent") || (has_trait("silentWithFiles") && !arguments.operands.empty());
    return has_option("hides") || (is_silent_by_default && !has_option("prints"));
}

std::vector<sdk::Word> ReaderCall::list_inputs(const sdk::Command& command) const {
    if (action == "send") {
        return list_sent_files(*this);
    }
    if (action == "echo") {
        return {};
    }
    std::vector<sdk::Word> files;
    if (action != "assign" && !has_trait("standardInputOnly")) {
        files = arguments.operands;
    }
    if (action == "transfer") {
        files.resize(files.empty() ? 0 : files.size() - 1);
        return files;
    }
    files.append_range(arguments.get_values("input"));
    if (!files.empty()) {
        return files;
    }
    // rg searches the working directory unless its standard input is redirected.
    const bool searches_directory =
        has_option("recursive") ||
        (has_trait("recursive") && command.input_channel.kind == sdk::Channel::Kind::call);
    return {searches_directory ? sdk::Word{.text = "."} : k_standard_input_operand};
}

kit::Result<ReaderTable> ReaderTable::load_table() {
    const std::string path = state::get_directories().get_rules_directory() + "/readers.json";
    ReaderTable table;
    const auto root = kit::read_file(path).and_then([&](const std::string& text) {
        return json::parse_jsonc(table.m_arena.copy_string(text), table.m_arena);
    });
    if (!root) {
        return kit::wrap_error(root.error(), "cannot read ", path);
    }
    for (const sdk::Value value : (*root)["readers"].items()) {
        const Entry entry{
            .value = value,
            .options = table.expand_option_sets(value["options"].text(), (*root)["optionSets"])};
        for (const std::string_view program : kit::split(value["programs"].text(), ' ')) {
            // A program's later entries are tried first.
            table.m_entries.emplace_hint(table.m_entries.lower_bound(program), program, entry);
        }
    }
    return table;
}

std::string_view ReaderTable::expand_option_sets(std::string_view options, sdk::Value option_sets) {
    std::string expanded = "help|version|inert";
    for (const std::string_view option : kit::split(options, ' ')) {
        expanded += ' ';
        expanded += option.starts_with('$') ? option_sets[option.substr(1)].text() : option;
    }
    return m_arena.copy_string(expanded);
}

/// Rewrites openssl's `-in` and dd's `if=x` in `words` as long options.
std::vector<sdk::Word> ReaderTable::normalize_options(const ReaderCall& call,
                                                      std::vector<sdk::Word> words) {
    for (sdk::Word& word : words) {
        const bool is_single_dash =
            call.has_trait("singleDashOptions") && word.text.starts_with('-');
        if (word.known && (is_single_dash || call.has_trait("assignmentOptions"))) {
            word.text = m_arena.copy_string(kit::concat(is_single_dash ? "-" : "--", word.text));
        }
    }
    return words;
}

std::optional<ReaderCall> ReaderTable::parse_command(const sdk::Command& command) {
    std::string directory(command.directory);
    // `$(< file)` prints the file.
    if (command.words.empty() && command.source.starts_with('<')) {
        return ReaderCall{.action = "copy", .directory = directory};
    }
    const auto [first, last] = m_entries.equal_range(command.program());
    if (first == last || command.function) {
        return std::nullopt;
    }
    std::vector words(std::from_range, command.arguments());
    if (command.program() == "git") {
        kit::GitInvocation invocation = kit::make_git_invocation(command);
        invocation.parse_global_options(command);
        words = std::move(invocation.words);
        directory = std::move(invocation.location.directory);
    }
    for (const auto& [program, entry] : std::ranges::subrange(first, last)) {
        ReaderCall call{.action = entry.value["action"].text(),
                        .traits = entry.value["traits"].strings(),
                        .directory = directory};
        call.arguments =
            kit::parse_arguments(normalize_options(call, words), {.options = entry.options});
        std::vector<sdk::Word>& operands = call.arguments.operands;
        if (!remove_subcommand(entry.value["subcommand"].text(), operands)) {
            continue;
        }
        call.scripts = call.arguments.get_values("script");
        if (call.has_trait("script") && call.scripts.empty() && !call.has_option("scriptFile") &&
            !operands.empty()) {
            call.scripts.push_back(operands.front());
            operands.erase(operands.begin());
        }
        return call.has_option("inert") ? std::nullopt : std::optional(std::move(call));
    }
    return std::nullopt;
}

} // namespace gatehouse::analysis
