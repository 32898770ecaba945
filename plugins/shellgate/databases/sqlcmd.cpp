// Checks `sqlcmd` commands that may write to a non-local server.
#include "databases/sql.hpp"
#include "databases/target.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <map>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;

constexpr kit::OptionGrammar k_sqlcmd_grammar{
    .options =
        "server|S= user-name|U= password|P= database-name|database|d= H= query|Q= "
        "initial-query|q= input-file|i= o= s= batch-terminator|c= variables|v= l= text|t= h= "
        "w= y= Y= a= m= V= K= F= J= f= change-password|z= change-password-exit|Z= D "
        "disable-variable-substitution|x N? k? r? p? L? X? ? version"};

/// Returns the server of go-sqlcmd's current context.
std::optional<SourcedValue> read_context_server(const ToolInvocation& invocation) {
    const std::string file =
        invocation.read_file(invocation.get_home_path(".sqlcmd/sqlconfig")).text;
    // Each list item has a `name`. A context's `endpoint` names the item that has the `address`.
    std::vector<std::map<Text, Text>> items(1);
    Text current;
    for (Text line : kit::split_lines(file)) {
        line = kit::trim(line);
        if (line.starts_with("- ")) {
            items.emplace_back();
            line.remove_prefix(2);
        }
        const Text key = line.substr(0, line.find(':'));
        const Text value = unquote_value(line.substr(std::min(key.size() + 1, line.size())));
        (key == "currentcontext" ? current : items.back()[key]) = value;
    }
    const auto get_item_field = [&](Text name, Text key) {
        const auto item = std::ranges::find_if(items, [&](auto& candidate) {
            return candidate["name"] == name && !candidate[key].empty();
        });
        return item == items.end() ? "" : (*item)[key];
    };
    const Text address = get_item_field(get_item_field(current, "endpoint"), "address");
    if (address.empty()) {
        return std::nullopt;
    }
    return SourcedValue{std::string(address),
                        kit::concat("the context ", current, " in ~/.sqlcmd/sqlconfig")};
}

/// Simulates sqlcmd on its input, up to the first write to a non-local server.
class SqlcmdSession {
public:
    SqlcmdSession(const ToolInvocation& check_inputs, const kit::ParsedArguments& arguments)
        : m_invocation(&check_inputs), m_arguments(&arguments) {
        auto server = find_option(arguments, "S")
                          .or_else([&] { return check_inputs.find_variable("SQLCMDSERVER"); })
                          .or_else([&] { return check_inputs.find_variable("OSQLSERVER"); })
                          .or_else([&] { return read_context_server(check_inputs); });
        m_target = make_host_target(server.value_or(SourcedValue()),
                                    get_text_or_default(find_option(arguments, "d")));
        if (arguments.has_option("D") && server) {
            m_target.address.hosts = {"the ODBC data source " + server->text};
        }
        // `-v` takes several words. All but the first are parsed as operands.
        for (const auto& words : {arguments.get_values("v"), arguments.operands}) {
            for (const sdk::Word& word : words) {
                if (const std::size_t equals = word.text.find('=');
                    equals != Text::npos && word.known) {
                    m_variables[kit::to_lowercase(word.text.substr(0, equals))] =
                        unquote_value(word.text.substr(equals + 1));
                }
            }
        }
    }

    OptionalFinding check_inputs() && {
        const kit::ParsedArguments& arguments = *m_arguments;
        const bool is_query = !arguments.operands.empty() && arguments.operands[0].is("query");
        if (arguments.has_option("z") || arguments.has_option("Z")) {
            record_possible_write("It changes a password");
        }
        for (const auto& text : {arguments.find_value("Q"), arguments.find_value("q"),
                                 is_query ? arguments.find_value("t") : std::nullopt}) {
            if (text) {
                process_sql_argument(*text);
            }
        }
        for (const sdk::Word& list : arguments.get_values("i")) {
            std::ranges::for_each(kit::split(list.text, ','),
                                  [&](Text file) { include_file(file); });
        }
        for (const sdk::Word& word : std::span(arguments.operands).subspan(is_query ? 1 : 0)) {
            if (is_query) {
                process_sql_argument(word);
            } else if (arguments.has_option("i") && !word.text.contains('=')) {
                include_file(word.text);
            }
        }
        if (!is_query && !arguments.has_option("Q") && !arguments.has_option("i")) {
            process_input(m_invocation->read_input(), "Its input");
        }
        flush_batch();
        return std::move(m_finding);
    }

private:
    void record_possible_write(std::string reason) {
        m_finding = merge_database_holds(
            std::move(m_finding), make_hold_if_remote(*m_invocation,
                                                      {.rule = "sqlcmd",
                                                       .title = "sqlcmd",
                                                       .verb_phrase = "run SQL that may change",
                                                       .details = {std::move(reason)}},
                                                      m_target));
    }

    void process_sql_argument(const sdk::Word& word) {
        process_input({word.known ? FileContent::ReadState::known : FileContent::ReadState::unknown,
                       std::string(word.text)},
                      "Its SQL");
        flush_batch();
    }

    void include_file(Text file) {
        // Includes may be cyclic.
        const bool is_within_limit = --m_remaining_includes >= 0;
        process_input(is_within_limit ? m_invocation->read_file(file)
                                      : FileContent{.state = FileContent::ReadState::unknown},
                      file);
    }

    void process_input(const FileContent& content, Text name) {
        if (content.state != FileContent::ReadState::known) {
            m_uncertainty = kit::concat(name, " cannot be read beforehand");
        }
        for (const Text line : kit::split_lines(content.text)) {
            const std::string text = substitute_variables(line);
            if (!process_directive(kit::trim(text))) {
                m_batch.append(text).append("\n");
            }
        }
    }

    std::string substitute_variables(Text line) {
        std::string text;
        for (std::size_t offset = line.find("$(");
             offset != Text::npos && !m_arguments->has_option("x"); offset = line.find("$(")) {
            const Text name = line.substr(offset + 2, line.find(')', offset) - offset - 2);
            text += line.substr(0, offset);
            if (const auto variable = m_variables.find(kit::to_lowercase(name));
                variable != m_variables.end()) {
                text += variable->second;
            } else if (const auto found = m_invocation->find_variable(name);
                       found && !is_unresolved(found->text)) {
                text += found->text;
            } else {
                m_uncertainty =
                    kit::concat("$(", kit::truncate_text(name, 60), ") could be any SQL");
                return text.append(line.substr(offset));
            }
            line.remove_prefix(std::min(offset + name.size() + 3, line.size()));
        }
        return text.append(line);
    }

    /// Returns false if `line` is SQL rather than a directive.
    bool process_directive(Text line) {
        const std::string name = kit::to_lowercase(line.substr(0, line.find_first_of(" \t(")));
        const Text rest = kit::trim(line.substr(name.size()));
        const Text first = rest.substr(0, rest.find_first_of(" \t"));
        if (name == kit::to_lowercase(get_text_or_default(find_option(*m_arguments, "c"), "go"))) {
            flush_batch();
            m_batch = rest.find_first_not_of("0123456789") == Text::npos ? "" : rest;
        } else if (name == ":connect") {
            m_target = make_host_target({std::string(unquote_value(first)), ":connect"});
        } else if (name == ":r") {
            include_file(unquote_value(rest));
        } else if (name == ":setvar") {
            m_variables[kit::to_lowercase(first)] = unquote_value(rest.substr(first.size()));
        } else if (name.starts_with("!!") || name.starts_with(":!!")) {
            m_uncertainty = "It runs a shell command with !!";
        } else if (kit::is_one_of(name, {"exit", ":exit", "quit"})) {
            m_batch.append(rest).append("\n");
        } else {
            return name.starts_with(':') && !name.starts_with("::");
        }
        return true;
    }

    void flush_batch() {
        if (const auto word = find_first_write(m_batch)) {
            const Text statement =
                Text(m_batch).substr(static_cast<std::size_t>(word->data() - m_batch.data()));
            // String literals are omitted, because they may contain a password.
            record_possible_write(
                "SQL: " +
                kit::truncate_text(kit::trim(statement.substr(0, statement.find_first_of("';\n"))),
                                   100));
        } else if (!m_uncertainty.empty()) {
            record_possible_write(m_uncertainty);
        }
        m_batch.clear();
        m_uncertainty.clear();
    }

    const ToolInvocation* m_invocation;
    const kit::ParsedArguments* m_arguments;
    DatabaseTarget m_target;
    std::map<std::string, std::string> m_variables;
    /// The pending SQL batch, and the reason why it may contain unknown statements.
    std::string m_batch;
    std::string m_uncertainty;
    int m_remaining_includes = 1000;
    OptionalFinding m_finding;
};

} // namespace

OptionalFinding check_sqlcmd(const ToolInvocation& invocation) {
    const kit::ParsedArguments arguments = invocation.parse_arguments(k_sqlcmd_grammar);
    if (arguments.has_option("?") || arguments.has_option("version")) {
        return std::nullopt;
    }
    return SqlcmdSession(invocation, arguments).check_inputs();
}

} // namespace gatehouse::shellgate::team
