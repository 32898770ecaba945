// Extracts database settings from a framework's settings files, which are source code. Nothing is
// executed: an expression evaluates to the first of its variables and strings that has a value.
#pragma once

#include "team/tool_invocation.hpp"

namespace gatehouse::shellgate::team {

class SettingsEvaluator {
public:
    /// `dotenv` lists the framework's dotenv files, as for `ToolInvocation::find_variable`.
    SettingsEvaluator(const ToolInvocation& invocation, std::string_view file,
                      std::vector<std::string> dotenv);

    /// Returns the file's source without comments.
    std::string_view get_text() const { return m_text; }
    std::optional<SourcedValue> find_variable(std::string_view name) const;
    std::optional<SourcedValue> evaluate_expression(std::string_view expression) const;
    /// Returns the value that `scope`, a substring of the source, assigns to `key`.
    std::optional<SourcedValue> find_value(std::string_view scope, std::string_view key) const;
    /// Like `evaluate_expression`, for a host or URL. A value that is computed at run time, such as
    /// a stored credential or the result of a comparison, is unresolved rather than absent. An
    /// expression without a comparison is assumed to yield `default_variable`, if that is set.
    std::optional<SourcedValue> evaluate_address(std::string_view expression,
                                                 std::string_view default_variable = "") const;

private:
    bool is_computed_expression(std::string_view expression, int depth) const;
    std::optional<SourcedValue> evaluate_expression(std::string_view expression, int depth) const;
    std::optional<SourcedValue> evaluate_string(std::string_view get_text) const;

    const ToolInvocation* m_invocation;
    std::string m_text;
    std::string m_display_path;
    std::vector<std::string> m_dotenv;
};

/// Returns true if `expression` is one string with no interpolation, so no variable can change it.
bool is_string_literal(std::string_view expression);

/// Returns the expression after the first `key:`, `key =`, `'key' =>` or `"key"] =` in `code`.
/// Empty if there is none.
std::string_view find_key_expression(std::string_view code, std::string_view key);

} // namespace gatehouse::shellgate::team
