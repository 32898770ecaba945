#include "event/patch.hpp"

#include "event/writes.hpp"

#include <gatehouse/kit/files.hpp>
#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <array>

namespace gatehouse {
namespace {

using WriteKind = sdk::Write::Kind;

/// Codex trims all Unicode whitespace from a marker line.
constexpr auto k_unicode_whitespace = std::to_array<std::string_view>(
    {" ",      "\t",     "\r",     "\v",     "\f",     "\xc2\x85", "\u00a0", "\u1680",
     "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",   "\u2006", "\u2007",
     "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f",   "\u205f", "\u3000"});

std::string_view trim_unicode_whitespace(std::string_view text) {
    for (std::size_t size = 0; std::exchange(size, text.size()) != text.size();) {
        for (const std::string_view space : k_unicode_whitespace) {
            text.remove_prefix(text.starts_with(space) ? space.size() : 0);
            text.remove_suffix(text.ends_with(space) ? space.size() : 0);
        }
    }
    return text;
}

class PatchParser {
public:
    explicit PatchParser(kit::Arena& arena) : m_arena(&arena) {}

    void parse_line(std::string_view line) {
        const char prefix = line.empty() ? ' ' : line.front();
        const bool is_update = m_section_kind == WriteKind::edit;
        // In an update section, a leading space denotes a context line, even if it resembles a
        // marker.
        if (prefix == '+' || prefix == '-' || (prefix == ' ' && is_update)) {
            append_content_line(prefix, line.substr(line.empty() ? 0 : 1));
        } else if (line.starts_with("@@")) {
            m_hunk_count += m_old_text.empty() && m_new_text.empty() ? 0U : 1U;
        } else {
            parse_marker(trim_unicode_whitespace(line));
        }
    }

    std::vector<sdk::Write> take_writes() {
        finish_section();
        return std::move(m_writes);
    }

private:
    void append_content_line(char prefix, std::string_view text) {
        if (prefix != '+') {
            m_old_text.append(text) += '\n';
        }
        if (prefix != '-') {
            m_new_text.append(text) += '\n';
        }
    }

    void parse_marker(std::string_view line) {
        constexpr std::array<std::pair<std::string_view, WriteKind>, 3> k_headers{
            {{"*** Add File:", WriteKind::replace},
             {"*** Update File:", WriteKind::edit},
             {"*** Delete File:", WriteKind::remove}}};
        constexpr std::string_view k_move_marker = "*** Move to:";
        for (const auto& [header, kind] : k_headers) {
            if (line.starts_with(header)) {
                finish_section();
                m_section_kind = kind;
                m_path = m_destination = parse_path(line.substr(header.size()));
            }
        }
        if (line.starts_with(k_move_marker)) {
            m_destination = parse_path(line.substr(k_move_marker.size()));
        } else if (line == "*** End Patch") {
            finish_section();
        }
    }

    std::string_view parse_path(std::string_view text) const {
        return m_arena->copy_string(expand_home_directory(trim_unicode_whitespace(text), *m_arena));
    }

    void finish_section() {
        if (m_section_kind == WriteKind::replace) {
            m_writes.push_back(make_replace_write(m_path, m_arena->copy_string(m_new_text)));
        } else if (m_section_kind == WriteKind::remove) {
            m_writes.push_back({.kind = WriteKind::remove, .path = m_path, .exact = true});
        } else if (m_section_kind == WriteKind::edit) {
            finish_update_section();
        }
        m_section_kind.reset();
        m_old_text.clear();
        m_new_text.clear();
        m_hunk_count = 1;
    }

    /// Combines a file's hunks into one edit, so that a line moved between hunks does not count as
    /// added.
    void finish_update_section() {
        sdk::Write write =
            make_edit_write(m_destination, {{.before = m_arena->copy_string(m_old_text),
                                             .after = m_arena->copy_string(m_new_text)}});
        write.exact = m_hunk_count == 1 && !m_old_text.empty();
        if (m_destination != m_path) {
            m_writes.push_back({.kind = WriteKind::remove, .path = m_path, .exact = true});
            write.kind = WriteKind::replace;
            write.exact = false;
        }
        m_writes.push_back(std::move(write));
    }

    kit::Arena* m_arena;
    std::vector<sdk::Write> m_writes;
    /// The kind of the current section, or nullopt outside a section.
    std::optional<WriteKind> m_section_kind;
    std::string_view m_path;
    std::string_view m_destination;
    std::string m_old_text;
    std::string m_new_text;
    std::size_t m_hunk_count = 1;
};

/// Returns the first argument of `command`, or else its standard input.
std::optional<sdk::Word> read_command_patch(const sdk::Command& command, kit::Arena& arena) {
    if (!command.arguments().empty()) {
        return command.arguments().front();
    }
    const auto input_redirect =
        std::ranges::find(command.redirects, sdk::Redirect::Kind::read, &sdk::Redirect::kind);
    if (command.input || input_redirect == command.redirects.end()) {
        return command.input;
    }
    return sdk::Word{.text = arena.copy_string(kit::read_file(input_redirect->path).value_or(""))};
}

} // namespace

std::vector<sdk::Write> parse_patch(std::string_view text, kit::Arena& arena) {
    PatchParser parser(arena);
    while (!text.empty()) {
        parser.parse_line(kit::take_line(text));
    }
    return parser.take_writes();
}

std::vector<sdk::Write> collect_shell_patch_writes(const sdk::Script& script, kit::Arena& arena) {
    std::vector<sdk::Write> writes;
    for (std::uint32_t index = 0; index < script.commands.size(); ++index) {
        const sdk::Command& command = script.commands[index];
        const auto patch = kit::is_one_of(command.program(), {"apply_patch", "applypatch"})
                               ? read_command_patch(command, arena)
                               : std::nullopt;
        if (!patch) {
            continue;
        }
        for (sdk::Write& write : parse_patch(patch->text, arena)) {
            if (!write.path.starts_with('/') && !command.directory.empty()) {
                write.path = arena.copy_string(kit::concat(command.directory, '/', write.path));
            }
            write.exact = write.exact && patch->known;
            write.command = index;
            writes.push_back(std::move(write));
        }
    }
    return writes;
}

} // namespace gatehouse
