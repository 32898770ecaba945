#include "analysis/reads/read_predictor.hpp"

#include "analysis/reads/code_reads.hpp"
#include "analysis/reads/text_filters.hpp"

#include <gatehouse/kit/path_globs.hpp>
#include <gatehouse/kit/text.hpp>

namespace gatehouse::analysis {
namespace {

/// Expands the first `{a,b}` of `glob`.
std::vector<std::string> expand_glob_braces(std::string_view glob) {
    const std::size_t opening = glob.find('{');
    const std::size_t closing = glob.find('}', opening);
    if (closing == std::string_view::npos) {
        return {std::string(glob)};
    }
    return sdk::abi::each(kit::split(glob.substr(opening + 1, closing - opening - 1), ','),
                          [&](std::string_view choice) {
                              return kit::concat(glob.substr(0, opening), choice,
                                                 glob.substr(closing + 1));
                          });
}

/// Returns true if `glob` matches `path`, or one of its directories below `root`.
bool matches_search_glob(std::string_view glob, std::string_view path, std::string_view root) {
    glob.remove_prefix(glob.starts_with('/') ? 1 : 0);
    glob.remove_suffix(glob.ends_with('/') ? 1 : 0);
    const std::vector<std::string> globs = expand_glob_braces(glob);
    for (; path.size() > root.size(); path = kit::get_parent_path(path)) {
        if (std::ranges::any_of(globs, [&](const std::string& expanded) {
                return kit::matches_path_glob(expanded, path, root);
            })) {
            return true;
        }
    }
    return false;
}

enum class GlobSelection : std::uint8_t { excluded, unspecified, included };

/// Applies options such as `--include`, `--exclude-dir` and `--glob` to `path` below `root`.
GlobSelection select_by_globs(const ReaderCall& call, std::string_view path,
                              std::string_view root) {
    bool has_inclusions = false;
    bool is_included = false;
    for (const kit::ParsedOption& option : call.arguments.options) {
        if (!option.value ||
            !kit::is_one_of(option.name, {"include", "glob", "exclude", "exclude-dir"})) {
            continue;
        }
        const std::string_view glob = option.value->text;
        const bool is_negated = option.name == "glob" && glob.starts_with('!');
        const bool is_match = matches_search_glob(
            glob.substr(is_negated ? 1 : 0),
            option.name == "exclude-dir" ? kit::get_parent_path(path) : path, root);
        if (!is_negated && !option.name.starts_with("exclude")) {
            has_inclusions = true;
            is_included = is_included || is_match;
        } else if (is_match) {
            return GlobSelection::excluded;
        }
    }
    if (!has_inclusions) {
        return GlobSelection::unspecified;
    }
    return is_included ? GlobSelection::included : GlobSelection::excluded;
}

/// Returns true if git succeeds with `arguments` and the name of `path`, in its directory.
bool passes_git_test(std::vector<std::string> arguments, std::string_view path) {
    arguments.insert(arguments.end(), {"--", kit::concat("./", kit::get_base_name(path))});
    return kit::Git::open_without_discovery(kit::get_parent_path(path),
                                            kit::make_deadline(kit::k_measurement_timeout))
        .run_command(arguments)
        .has_value();
}

bool is_found_by_search(const ReaderCall& call, std::string_view path, std::string_view root) {
    const GlobSelection selection = select_by_globs(call, path, root);
    // A filter file or an ordered list of rules is not evaluated.
    if (selection == GlobSelection::excluded || call.has_option("selects")) {
        return false;
    }
    // For rg, a glob overrides the other tests.
    if (selection == GlobSelection::included) {
        return true;
    }
    const std::size_t unrestricted_count = call.arguments.count_option("unrestricted");
    const bool is_hidden = kit::concat('/', kit::relative_to(path, root)).contains("/.");
    if (is_hidden && call.has_trait("skipsHidden") && !call.has_option("hidden") &&
        unrestricted_count < 2) {
        return false;
    }
    return !call.has_trait("skipsIgnored") || call.has_option("no-ignore") ||
           unrestricted_count > 0 || !passes_git_test({"check-ignore", "-q"}, path);
}

/// Returns the path of the stored version `object`, such as `HEAD:a` or `:0:./a`.
std::string resolve_object_path(std::string_view directory, std::string_view object) {
    const std::string_view name = object.substr(object.rfind(':') + 1);
    if (name.starts_with("./") || name.starts_with("../") || directory.empty()) {
        return resolve_reader_path(directory, name);
    }
    return resolve_reader_path(kit::find_ancestor_containing(directory, ".git").value_or(""), name);
}

} // namespace

ReadPredictor::ReadPredictor(ScriptSimulator& simulator, const sdk::Script& full_script)
    : m_simulator(&simulator), m_script(&simulator.get_script()), m_full_script(&full_script) {}

ReadPredictor::ReadPredictor(std::span<const std::string> words, std::string_view directory)
    : m_script(&m_tool_script), m_full_script(&m_tool_script) {
    m_tool_script.commands.push_back(
        {.words =
             sdk::abi::each(words, [](const std::string& word) { return sdk::Word{.text = word}; }),
         .directory = directory});
}

void ReadPredictor::record_read(std::uint32_t command_index, sdk::FileRead read,
                                ReadSource source) {
    if (read.path.empty() || read.path.starts_with("/dev/fd/") || read.path == "/dev/null") {
        return;
    }
    read.index = static_cast<std::uint32_t>(m_reads.items.size());
    read.command_index = m_simulator == nullptr ? std::nullopt : sdk::Index(command_index);
    read.path = m_arena.copy_string(read.path);
    for (const TextRoute& route :
         source.routes == nullptr ? std::span<const TextRoute>() : *source.routes) {
        read.destinations |= route.destination;
        read.host = read.host.empty() ? route.host : read.host;
    }
    m_reads.items.push_back(read);
    m_sources.push_back(source);
}

void ReadPredictor::record_operand(std::uint32_t command_index, const ReaderCall& call,
                                   std::string_view text) {
    const ReadSource source{.call = &call, .routes = &m_flow->get_input_routes(command_index)};
    if (call.has_trait("objectsOnly")) {
        if (text.contains(':')) {
            record_read(command_index,
                        {.path = resolve_object_path(call.directory, text),
                         .object = m_arena.copy_string(text),
                         .directory = call.directory},
                        source);
        }
        return;
    }
    if (call.action != "transfer" || call.has_trait("local") || text.find(':') >= text.find('/')) {
        const std::string path = resolve_reader_path(call.directory, text);
        record_read(command_index,
                    {.is_recursive = call.is_recursive() && kit::is_directory(path), .path = path},
                    source);
    }
}

void ReadPredictor::record_command(std::uint32_t command_index) {
    const sdk::Command& command = m_script->commands[command_index];
    const ReaderCall* call = m_flow->find_reader_call(command_index);
    ReadSource redirection{.is_redirected = true};
    for (const sdk::Word& input :
         call == nullptr ? std::vector<sdk::Word>() : call->list_inputs(command)) {
        if (input.is("-") || input.is("/dev/stdin")) {
            redirection.routes = &m_flow->get_input_routes(command_index);
        } else if (input.known) {
            record_operand(command_index, *call, input.text);
        } else if (const auto values = m_simulator->predict_word(command_index, input)) {
            for (const std::string& value : *values) {
                record_operand(command_index, *call, value);
            }
        }
    }
    // A container's redirections are not translated to this machine's paths.
    if (command.input_channel.kind == sdk::Channel::Kind::file && command.launch.is_local()) {
        record_read(command_index, {.path = command.input_channel.path}, redirection);
    }
    for (const CodeRead& read : list_code_reads(command)) {
        record_read(
            command_index, {.path = resolve_reader_path(command.directory, read.path)},
            {.routes = read.is_printed ? &m_flow->get_output_routes(command_index) : nullptr});
    }
}

const sdk::FileReads& ReadPredictor::predict_reads() {
    if (!m_table) {
        m_reads.error = m_table.error().message;
    } else if (!m_flow) {
        m_flow.emplace(*m_script, *m_table);
        for (std::uint32_t index = 0; index < m_script->commands.size(); ++index) {
            record_command(index);
        }
    }
    return m_reads;
}

bool ReadPredictor::is_file_read(std::uint32_t read_index, std::string_view path) const {
    const sdk::FileRead& read = m_reads.items[read_index];
    const ReaderCall* call = m_sources[read_index].call;
    if (read.is_recursive ? !kit::is_in_directory(path, read.path) : path != read.path) {
        return false;
    }
    if (call == nullptr) {
        return true;
    }
    if (read.is_recursive && !is_found_by_search(*call, path, read.path)) {
        return false;
    }
    return !call->has_trait("trackedOnly") || call->has_option("no-index") ||
           passes_git_test({"ls-files", "--error-unmatch"}, path);
}

std::string ReadPredictor::filter_text(const TextRoute& route, std::string_view path,
                                       std::string_view content) const {
    constexpr std::size_t k_max_filtered_size = 2 * kit::k_mebibyte;
    std::string text(content);
    for (const std::uint32_t index : route.filter_indices) {
        const ReaderCall& call = *m_flow->find_reader_call(index);
        FilterResult output =
            text.size() > k_max_filtered_size ? std::nullopt : simulate_filter(call, text, path);
        if (output) {
            text = std::move(*output);
        } else if (!kit::is_one_of(call.action, {"grep", "head", "tail", "diff"})) {
            // Later filters would see other text. One that only selects lines leaves a subset.
            break;
        }
        path = "";
    }
    return route.requires_whole_text && text != content ? "" : text;
}

std::string ReadPredictor::predict_text(std::uint32_t read_index, std::uint32_t destination,
                                        std::string_view path, std::string_view content) const {
    const ReadSource& source = m_sources[read_index];
    std::string text;
    for (const TextRoute& route :
         source.routes == nullptr ? std::span<const TextRoute>() : *source.routes) {
        if (route.destination == destination) {
            text += filter_text(route, source.is_redirected ? "" : path, content);
        }
    }
    return text;
}

std::uint32_t ReadPredictor::predict_destinations(std::uint32_t command_index) {
    if (!m_table) {
        // Without the table, no pipe is known to end anywhere else.
        return GH_DESTINATION_OUTPUT;
    }
    if (!m_full_flow) {
        m_full_flow.emplace(*m_full_script, *m_table);
    }
    return m_full_flow->predict_destinations(command_index);
}

} // namespace gatehouse::analysis
