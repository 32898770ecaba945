#include "cli/exception_suggestion.hpp"

namespace gatehouse::cli {

void ExceptionSuggestion::add_limits(sdk::Value limits) {
    m_has_hold = m_has_hold || limits.is_map();
    for (const sdk::Value globs : limits.members()) {
        m_globs_by_key[globs.key()].insert_range(globs.strings());
    }
}

void ExceptionSuggestion::write_entry(json::JsonWriter& out, std::string_view rule) const {
    out.open_map().write_key("rule").write_string(rule);
    for (const auto& [key, globs] : m_globs_by_key) {
        out.write_key(key).write_string_list(globs);
    }
    out.close_container();
}

} // namespace gatehouse::cli
