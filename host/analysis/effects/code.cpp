// Predicts the effects of inline Python and JavaScript by translating calls to shell commands.
#include "analysis/effects/command_context.hpp"
#include "analysis/programs/resolver.hpp"

#include "analysis/code/inline_code.hpp"
#include <gatehouse/kit/paths.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>

namespace gatehouse::analysis {
namespace {

constexpr unsigned k_max_interpreter_depth = 4;

struct ShellEquivalent {
    std::string_view function_names;
    std::string_view command;
    std::size_t path_count = 1;
};

/// JavaScript names omit `Sync` and `promises`. A method's receiver is its first path.
constexpr std::array k_shell_equivalents = std::to_array<ShellEquivalent>({
    {"shutil.rmtree rmtree fs.remove fs.emptyDir rimraf rimraf.rimraf rimraf.sync",
     k_remove_tree_command},
    {"os.remove os.unlink .unlink fs.unlink fs.rm fs.rmdir Deno.remove", "rm"},
    {"os.rename os.replace .rename fs.rename Deno.rename", "mv -T", 2},
    {"shutil.move", "mv", 2},
    {"shutil.copy shutil.copy2 shutil.copyfile fs.copyFile", "cp", 2},
    {"shutil.copytree fs.cp", "cp -rT", 2},
    {"os.symlink fs.symlink", "ln -s", 2},
    {"os.chmod .chmod fs.chmod", "chmod 0"},
    {".write_text .write_bytes os.truncate fs.writeFile fs.appendFile fs.truncate "
     "fs.createWriteStream Bun.write Deno.writeTextFile",
     k_edit_command},
});

std::string normalize_call_name(const CodeCall& call) {
    std::string name = call.qualified_name;
    if (name.ends_with("Sync")) {
        name.resize(name.rfind("Sync"));
    }
    for (const std::string_view module : {"fs.promises.", "fs-extra."}) {
        if (name.starts_with(module)) {
            name.replace(0, module.size(), "fs.");
        }
    }
    const bool is_path_method = name.starts_with("pathlib.Path.") || name.starts_with("Path.");
    return is_path_method ? name.substr(name.rfind('.')) : name;
}

bool is_open_for_writing(const CodeCall& call, std::string_view name) {
    const CodeValue* mode = call.find_argument(name == ".open" ? 0 : 1, "mode");
    return kit::is_one_of(name, {"open", "io.open", ".open", "fs.open"}) && mode != nullptr &&
           mode->string.value_or("w").find_first_of("wax+") != std::string::npos;
}

std::optional<ShellEquivalent> find_shell_equivalent(const CodeCall& call, std::string_view name) {
    if (is_open_for_writing(call, name)) {
        return ShellEquivalent{.command = k_edit_command};
    }
    const auto* const found =
        std::ranges::find_if(k_shell_equivalents, [&](const ShellEquivalent& entry) {
            return std::ranges::contains(kit::split(entry.function_names, ' '), name);
        });
    if (found == k_shell_equivalents.end()) {
        return std::nullopt;
    }
    const CodeValue* recursive = call.find_keyword_argument("recursive");
    const bool removes_tree =
        found->command == "rm" && recursive != nullptr && recursive->text != "false";
    return removes_tree ? ShellEquivalent{.command = k_remove_tree_command} : *found;
}

/// Returns shell text that runs `command` on the results of `listing_call`, such as `glob.glob`.
std::optional<std::string> format_listing_command(const CodeCall& listing_call,
                                                  std::string_view command) {
    const std::string name = normalize_call_name(listing_call);
    const CodeValue* pattern_argument = listing_call.find_argument(0);
    const auto glob =
        name == ".iterdir" || pattern_argument == nullptr ? "*" : pattern_argument->string;
    const auto directory = name.starts_with("glob.") ? "." : listing_call.receiver.string;
    if (!glob || !directory || glob->contains("..") ||
        !kit::is_one_of(name, {"glob.glob", "glob.iglob", ".glob", ".rglob", ".iterdir"})) {
        return std::nullopt;
    }
    const std::size_t slash = glob->rfind('/', glob->find_first_of("*?[")) + 1;
    const std::string start = glob->starts_with('/')
                                  ? glob->substr(0, slash)
                                  : kit::join_path(*directory, glob->substr(0, slash));
    const bool shallow = name != ".rglob" && !glob->substr(slash).contains('/');
    return kit::concat("find ", kit::quote_shell_word(start), " -mindepth 1",
                       shallow ? " -maxdepth 1" : "", " -name ",
                       kit::quote_shell_word(kit::get_base_name(*glob)),
                       name.starts_with("glob.") && glob->at(slash) == '*' ? " ! -name '.*'" : "",
                       " -exec ", command, " {} +");
}

class CodeCallTranslator {
public:
    /// `arguments` are the inline program's arguments, starting at `argv[1]`.
    explicit CodeCallTranslator(std::span<const sdk::Word> arguments) : m_arguments(arguments) {}

    std::optional<std::string> translate_call(const CodeCall& call) {
        m_latest_calls[call.qualified_name] = &call;
        const std::string name = normalize_call_name(call);
        if (kit::is_one_of(name, {"os.listdir", "os.walk", "os.scandir", "fs.readdir"})) {
            m_listed_directory = call.arguments.empty() ? "." : call.arguments.front().string;
        }
        const auto equivalent = find_shell_equivalent(call, name);
        if (!equivalent) {
            return std::nullopt;
        }
        std::vector<const CodeValue*> paths;
        if (name.starts_with('.')) {
            paths.push_back(&call.receiver);
        }
        for (std::size_t index = 0; paths.size() < equivalent->path_count; ++index) {
            paths.push_back(call.find_argument(index, "path"));
        }
        if (std::ranges::contains(paths, nullptr)) {
            return std::nullopt;
        }
        if (paths.size() == 1) {
            return format_single_path_command(*paths.front(), equivalent->command);
        }
        if (!paths.front()->string || !paths.back()->string) {
            return std::nullopt;
        }
        return kit::concat(equivalent->command, " -- ",
                           kit::quote_shell_word(*paths.front()->string), " ",
                           kit::quote_shell_word(*paths.back()->string));
    }

private:
    std::optional<std::string> format_single_path_command(const CodeValue& path,
                                                          std::string_view command) const {
        if (path.string || !path.possible_values.empty()) {
            const auto choices = path.string ? std::vector{*path.string} : path.possible_values;
            return kit::concat(command, " -- ",
                               kit::join(sdk::abi::each(choices, kit::quote_shell_word), " "));
        }
        for (std::size_t index = 0; index < m_arguments.size(); ++index) {
            if (path.text.ends_with(kit::concat(".argv[", index + 1, "]")) &&
                m_arguments[index].known) {
                return kit::concat(command, " -- ", kit::quote_shell_word(m_arguments[index].text));
            }
        }
        if ((path.qualified_name.starts_with("sys.argv") ||
             path.qualified_name.starts_with("process.argv")) &&
            !m_arguments.empty() && std::ranges::all_of(m_arguments, &sdk::Word::known)) {
            return format_single_path_command({.possible_values = copy_word_texts(m_arguments)},
                                              command);
        }
        if (const auto listing_call = m_latest_calls.find(path.qualified_name);
            listing_call != m_latest_calls.end()) {
            if (auto text = format_listing_command(*listing_call->second, command)) {
                return text;
            }
        }
        // Writing or removing a single file with a computed name is too common to report.
        if (command != k_remove_tree_command &&
            !(m_listed_directory && command.starts_with("rm"))) {
            return std::nullopt;
        }
        const std::string prefix =
            path.prefix.empty() && m_listed_directory ? *m_listed_directory + "/" : path.prefix;
        return kit::concat(command, " -- ", prefix.empty() ? "" : kit::quote_shell_word(prefix),
                           R"x("$(computed )x",
                           prefix.empty() ? kit::quote_shell_word(path.text) : "name", R"x()")x");
    }

    std::span<const sdk::Word> m_arguments;
    std::map<std::string_view, const CodeCall*> m_latest_calls;
    /// The most recently listed directory. A path computed afterwards is assumed to be inside it.
    std::optional<std::string> m_listed_directory;
};

/// Returns the words of `command` after `code`, or after the `-` that selects standard input.
std::span<const sdk::Word> get_program_arguments(const sdk::Command& command,
                                                 const sdk::Word& code) {
    const auto words = command.arguments();
    const auto last = std::ranges::find_if(
        words, [&](const sdk::Word& word) { return word.text == code.text || word.is("-"); });
    return {last == words.end() ? last : last + 1, words.end()};
}

void record_calls(const CommandContext& context, const sdk::Word& code,
                  std::span<const CodeCall> calls) {
    std::string directory(context.command->directory);
    CodeCallTranslator translator(get_program_arguments(*context.command, code));
    for (const CodeCall& call : calls) {
        if (const CodeValue* target = call.find_argument(0);
            target != nullptr &&
            kit::is_one_of(call.qualified_name, {"os.chdir", "process.chdir"})) {
            const bool known =
                target->string && (!directory.empty() || target->string->starts_with('/'));
            directory = known ? kit::make_absolute_path(directory, *target->string) : "";
        } else if (const auto text = translator.translate_call(call)) {
            record_shell_text(context, *text, directory);
        }
    }
}

} // namespace

void record_shell_text(const CommandContext& context, std::string_view text,
                       std::string_view directory) {
    kit::Arena arena;
    const auto nested = resolve_script(
        text, {.directory = directory, .environment = context.command->environment}, {}, arena);
    if (!nested) {
        return;
    }
    CommandContext nested_context = context;
    nested_context.script = &nested->script;
    ++nested_context.depth;
    for (std::uint32_t index = 0; index < nested->script.commands.size(); ++index) {
        record_command(nested_context.make_context_at(index));
    }
}

void record_inline_code(const CommandContext& context) {
    const auto language = detect_language(context.command->program());
    if (!language || context.depth >= k_max_interpreter_depth) {
        return;
    }
    for (const sdk::Word& code : extract_inline_code(*context.command, *language)) {
        record_calls(context, code, analyze_code(code.text, *language).calls);
    }
}

} // namespace gatehouse::analysis
