#include "databases/sql.hpp"

#include <gatehouse/kit/text.hpp>

#include <algorithm>
#include <utility>

namespace gatehouse::shellgate::team {
namespace {

using Text = std::string_view;
constexpr std::size_t k_no_offset = Text::npos;

using kit::is_digit;

bool is_identifier_start(char c) {
    return kit::is_letter(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

struct SqlToken {
    enum class Kind : std::uint8_t { end, word, string, other, directive };

    Kind kind = Kind::end;
    /// For a string, the text excludes the quotes.
    Text text{};

    bool is_symbol(Text symbol) const { return kind == Kind::other && text == symbol; }
    std::string get_keyword() const { return kind == Kind::word ? kit::to_lowercase(text) : ""; }
};

class SqlLexer {
public:
    SqlLexer(Text sql, SqlDialect dialect) : m_remaining_sql(sql), m_dialect(dialect) {}

    SqlToken take_token() {
        while (skip_whitespace_or_comment()) {
        }
        if (m_remaining_sql.empty()) {
            return {.text = m_remaining_sql};
        }
        const char first = m_remaining_sql[0];
        const bool escapes =
            std::exchange(m_is_escape_string, false) || m_dialect == SqlDialect::mysql;
        if (first == '\'') {
            return {SqlToken::Kind::string, take_quoted_text('\'', escapes)};
        }
        if (first == '"' || first == (m_dialect == SqlDialect::tsql ? '[' : '`')) {
            take_quoted_text(first == '[' ? ']' : first, escapes && first == '"');
            return {SqlToken::Kind::other, m_remaining_sql.substr(0, 0)};
        }
        if (first == '\\' && m_dialect != SqlDialect::tsql) {
            return {SqlToken::Kind::directive, take_directive()};
        }
        if (const Text tag = peek_dollar_tag(); !tag.empty()) {
            take_characters(tag.size());
            const Text body = take_characters(m_remaining_sql.find(tag));
            take_characters(tag.size());
            return {SqlToken::Kind::string, body};
        }
        if (is_identifier_start(first) || first == '@' || first == '#') {
            const Text word = take_identifier();
            m_is_escape_string = m_dialect == SqlDialect::postgres &&
                                 (word == "E" || word == "e") && m_remaining_sql.starts_with('\'');
            return {SqlToken::Kind::word, word};
        }
        return {SqlToken::Kind::other, take_characters(1)};
    }

    Text take_until_text(Text end) { return take_characters(m_remaining_sql.find(end)); }
    /// Takes the next run of characters on this line that has no whitespace.
    Text take_word() {
        take_characters(m_remaining_sql.find_first_not_of(" \t"));
        return take_until_delimiter(" \t\r\n");
    }
    void skip_past_text(Text end) {
        take_until_text(end);
        take_characters(end.size());
    }
    Text take_until_delimiter(Text delimiters) {
        return take_characters(m_remaining_sql.find_first_of(delimiters));
    }

private:
    Text take_characters(std::size_t size) {
        const Text taken = m_remaining_sql.substr(0, size);
        m_remaining_sql.remove_prefix(taken.size());
        return taken;
    }

    Text take_identifier() {
        const auto is_identifier_part = [](char c) {
            return is_identifier_start(c) || is_digit(c) || c == '$';
        };
        const auto* end = std::ranges::find_if_not(m_remaining_sql.substr(1), is_identifier_part);
        return take_characters(static_cast<std::size_t>(end - m_remaining_sql.begin()));
    }

    Text take_quoted_text(char closing_quote, bool escapes) {
        take_characters(1);
        std::size_t end = 0;
        for (; end < m_remaining_sql.size(); ++end) {
            const bool closes = m_remaining_sql[end] == closing_quote;
            if (closes && !m_remaining_sql.substr(end + 1).starts_with(closing_quote)) {
                break;
            }
            end += closes || (escapes && m_remaining_sql[end] == '\\') ? 1 : 0;
        }
        const Text body = take_characters(end);
        take_characters(1);
        return body;
    }

    /// A psql directive extends to the end of the line or to `\\`. Most mysql directives are one
    /// letter.
    Text take_directive() {
        const Text name = m_remaining_sql.substr(0, 2);
        if (name == "\\;" || name == "\\\\" ||
            (m_dialect == SqlDialect::mysql && !kit::is_one_of(name, {"\\.", "\\r", "\\!"}))) {
            return take_characters(2);
        }
        return take_characters(
            m_remaining_sql.find_first_of(m_dialect == SqlDialect::mysql ? ";\n" : "\\\n", 1));
    }

    /// Returns the `$$` or `$tag$` that opens a PostgreSQL string at this offset, or an empty
    /// string.
    Text peek_dollar_tag() {
        if (m_dialect != SqlDialect::postgres || m_remaining_sql[0] != '$') {
            return {};
        }
        std::size_t end = 1;
        while (end < m_remaining_sql.size() && (is_identifier_start(m_remaining_sql[end]) ||
                                                (end > 1 && is_digit(m_remaining_sql[end])))) {
            ++end;
        }
        const Text tag = m_remaining_sql.substr(0, end + 1);
        // `$schema$suffix` is more likely two shell variables than an unterminated string.
        const bool opens = tag.size() > 1 && tag.ends_with('$') && !m_has_unclosed_tag;
        m_has_unclosed_tag =
            m_has_unclosed_tag || (opens && m_remaining_sql.find(tag, tag.size()) == k_no_offset);
        return opens && !m_has_unclosed_tag ? tag : Text();
    }

    bool skip_whitespace_or_comment() {
        take_characters(m_remaining_sql.find_first_not_of(" \t\r\n\f\v"));
        const bool mysql = m_dialect == SqlDialect::mysql;
        const bool dashes =
            m_remaining_sql.starts_with("--") && (!mysql || m_remaining_sql.size() == 2 ||
                                                  kit::trim(m_remaining_sql.substr(2, 1)).empty());
        if (dashes || (mysql && m_remaining_sql.starts_with('#'))) {
            take_until_delimiter("\r\n");
        } else if (mysql &&
                   (m_remaining_sql.starts_with("/*!") || m_remaining_sql.starts_with("/*M!"))) {
            take_characters(m_remaining_sql.find_first_not_of(
                "/*M!0123456789")); // The server executes the comment's content.
        } else if (mysql && m_remaining_sql.starts_with("*/")) {
            take_characters(2);
        } else if (m_remaining_sql.starts_with("/*")) {
            skip_block_comment(!mysql);
        } else {
            return false;
        }
        return true;
    }

    void skip_block_comment(bool allows_nesting) {
        take_characters(2);
        for (std::size_t depth = 1; depth > 0 && !m_remaining_sql.empty();) {
            const bool opens = allows_nesting && m_remaining_sql.starts_with("/*");
            const bool closes = m_remaining_sql.starts_with("*/");
            depth = depth + (opens ? 1 : 0) - (closes ? 1 : 0);
            take_characters(opens || closes ? 2 : 1);
        }
    }

    Text m_remaining_sql;
    SqlDialect m_dialect;
    /// The next string is PostgreSQL's `E'…'`.
    bool m_is_escape_string = false;
    /// Set after one failed search for a closing tag. Repeating the search would take quadratic
    /// time.
    bool m_has_unclosed_tag = false;
};

bool is_write_keyword(const std::string& word, const std::string& previous) {
    return kit::is_one_of(
               word, {"insert",     "update",         "delete",     "merge",       "truncate",
                      "create",     "alter",          "drop",       "grant",       "revoke",
                      "deny",       "backup",         "restore",    "bulk",        "dbcc",
                      "kill",       "shutdown",       "checkpoint", "reconfigure", "writetext",
                      "updatetext", "send",           "receive",    "exec",        "execute",
                      "into",       "opendatasource", "openquery",  "openrowset",  "trigger"}) ||
           (previous == "next" && word == "value");
}

/// Extracts the `SqlStep`s from a sequence of statements.
class SqlStepParser {
public:
    SqlStepParser(Text sql, SqlDialect dialect, std::vector<SqlStep>& steps, int depth = 0)
        : m_lexer(sql, dialect), m_dialect(dialect), m_steps(&steps), m_depth(depth) {}

    void parse_statements() && {
        for (SqlToken token = m_lexer.take_token();; token = m_lexer.take_token()) {
            if (token.kind == SqlToken::Kind::end) {
                end_statement(token);
                return;
            }
            if (token.kind == SqlToken::Kind::directive || token.is_symbol(";")) {
                end_statement(token);
            } else {
                process_token(token);
            }
        }
    }

private:
    struct StatementState {
        std::string first_keyword{};
        /// The previous token if it was a keyword, else empty.
        std::string previous_keyword{};
        bool has_started = false;
        /// The start of the statement's DROP or TRUNCATE, or null.
        Text::iterator drop_begin = nullptr;
        /// The start of the statement's DELETE or UPDATE, or null.
        Text::iterator modify_begin = nullptr;
        /// The statement is an EXPLAIN that executes its operand.
        bool is_analyzed = false;
        bool follows_parenthesis = false;
        std::vector<Text> strings{};
        bool reads_inline_rows = false;
    };

    void process_token(const SqlToken& token) {
        StatementState& statement = m_statement;
        const std::string word = token.get_keyword();
        const bool opens =
            !statement.has_started ||
            (m_depth > 0 && statement.modify_begin == nullptr &&
             kit::is_one_of(statement.previous_keyword, {"begin", "then", "else", "loop"}));
        if (opens && m_dialect == SqlDialect::mysql && parse_client_command(word)) {
            return;
        }
        if (statement.first_keyword == "create" && m_delimiter != ";" &&
            kit::is_one_of(word, {"procedure", "function", "trigger", "event"})) {
            m_lexer.skip_past_text(m_delimiter); // Defining a routine does not execute its body.
            statement = {};
            return;
        }
        if (opens) {
            statement.first_keyword = word;
            statement.drop_begin =
                word == "drop" || word == "truncate" ? token.text.begin() : nullptr;
        } else if (statement.first_keyword == "alter" && statement.drop_begin == nullptr) {
            const bool keeps_data =
                kit::is_one_of(word, {"default", "not", "identity", "expression"});
            const bool loses_data =
                (statement.previous_keyword == "drop" && !keeps_data) ||
                (statement.previous_keyword == "truncate" && word == "partition");
            statement.drop_begin = loses_data ? m_previous_token_begin : nullptr;
        }
        track_row_modification(token, word);
        if (token.kind == SqlToken::Kind::string) {
            statement.strings.push_back(token.text);
        }
        statement.reads_inline_rows |= statement.first_keyword == "copy" && word == "stdin";
        statement.previous_keyword = word;
        statement.has_started = true;
        m_previous_token_begin = token.text.begin();
    }

    void track_row_modification(const SqlToken& token, const std::string& word) {
        StatementState& statement = m_statement;
        if (statement.modify_begin == nullptr && kit::is_one_of(word, {"delete", "update"}) &&
            is_executed_verb(word)) {
            statement.modify_begin = token.text.begin();
        }
        if (kit::is_one_of(word, {"analyze", "analyse"})) {
            statement.is_analyzed = true;
        } else if (kit::is_one_of(statement.previous_keyword, {"analyze", "analyse"})) {
            statement.is_analyzed =
                !kit::is_one_of(word, {"false", "off"}) && !token.is_symbol("0");
        }
        statement.follows_parenthesis = token.is_symbol("(") || token.is_symbol(")");
    }

    /// Returns true if `word`, the current DELETE or UPDATE, starts a statement that is executed.
    /// It does not in a clause such as `FOR UPDATE`, `ON DELETE` or `DO UPDATE`.
    bool is_executed_verb(const std::string& word) const {
        const StatementState& statement = m_statement;
        const std::string& previous = statement.previous_keyword;
        if (kit::is_one_of(statement.first_keyword, {"explain", "analyze"})) {
            return statement.is_analyzed &&
                   !kit::is_one_of(previous, {"for", "key", "do", "on", "table"});
        }
        if (kit::is_one_of(statement.first_keyword, {"with", "copy", "merge", "prepare"})) {
            return statement.follows_parenthesis || previous == "then" ||
                   (statement.first_keyword == "prepare" && previous == "as");
        }
        return statement.first_keyword == word;
    }

    bool parse_client_command(const std::string& word) {
        if (word == "source" || word == "connect") {
            add_step(word == "source" ? SqlStep::Kind::include : SqlStep::Kind::connect,
                     m_lexer.take_until_delimiter(";\n"));
        } else if (word == "use") {
            m_lexer.take_until_delimiter(";\n"); // It needs no semicolon.
        } else if (word == "delimiter") {
            m_delimiter = m_lexer.take_word();
        } else {
            return false;
        }
        return true;
    }

    void end_statement(const SqlToken& end) {
        const StatementState statement = std::exchange(m_statement, {});
        if (statement.drop_begin != nullptr) {
            add_step(SqlStep::Kind::drop, {statement.drop_begin, end.text.begin()});
        } else if (statement.modify_begin != nullptr) {
            add_step(SqlStep::Kind::modify, {statement.modify_begin, end.text.begin()});
        }
        // DO executes its string, as does a nested EXECUTE, and \gexec executes the query's result.
        constexpr int k_max_string_depth = 2;
        if (m_depth < k_max_string_depth &&
            (kit::is_one_of(statement.first_keyword, {"do", "execute", "prepare"}) ||
             end.text.starts_with("\\gexec"))) {
            for (const Text text : statement.strings) {
                SqlStepParser(text, m_dialect, *m_steps, m_depth + 1).parse_statements();
            }
        }
        const bool copies_rows =
            end.text.starts_with("\\copy ") && kit::to_lowercase(end.text).contains("from stdin");
        if (statement.reads_inline_rows || copies_rows) {
            m_lexer.take_until_text("\n\\.");
        }
        if (end.kind == SqlToken::Kind::directive) {
            parse_directive(end.text);
        }
    }

    void parse_directive(Text line) {
        const Text name = line.substr(0, line.find_first_of(" \t"));
        const bool mysql = m_dialect == SqlDialect::mysql;
        if (mysql ? name == "\\."
                  : kit::is_one_of(name, {"\\i", "\\ir", "\\include", "\\include_relative"})) {
            add_step(SqlStep::Kind::include, line.substr(name.size()));
        } else if (mysql ? name == "\\r" : kit::is_one_of(name, {"\\c", "\\connect"})) {
            add_step(SqlStep::Kind::connect, line.substr(name.size()));
        }
    }

    void add_step(SqlStep::Kind kind, Text text) { m_steps->push_back({kind, kit::trim(text)}); }

    SqlLexer m_lexer;
    SqlDialect m_dialect;
    std::vector<SqlStep>* m_steps;
    /// The number of string literals that enclose this SQL.
    int m_depth;
    StatementState m_statement;
    /// The statement terminator that mysql's `delimiter` command sets.
    Text m_delimiter = ";";
    Text::iterator m_previous_token_begin = nullptr;
};

} // namespace

std::optional<Text> find_first_write(Text batch) {
    SqlLexer lexer(batch, SqlDialect::tsql);
    SqlToken token = lexer.take_token();
    while (token.is_symbol(";") || token.is_symbol("(")) {
        token = lexer.take_token();
    }
    // Any other identifier at the start of a batch is a stored procedure call.
    if (token.kind != SqlToken::Kind::end &&
        !kit::is_one_of(token.get_keyword(), {"select", "with", "set", "declare", "print", "use",
                                              "if", "begin", "while"})) {
        return token.kind == SqlToken::Kind::word ? token.text : kit::trim(batch);
    }
    for (std::string previous; token.kind != SqlToken::Kind::end; token = lexer.take_token()) {
        std::string word = token.get_keyword();
        if (is_write_keyword(word, previous)) {
            return token.text;
        }
        previous = std::move(word);
    }
    return std::nullopt;
}

std::vector<SqlStep> parse_sql_steps(Text sql, SqlDialect dialect) {
    std::vector<SqlStep> steps;
    SqlStepParser(sql, dialect, steps).parse_statements();
    return steps;
}

} // namespace gatehouse::shellgate::team
