// Derives an entry of `hold.except` from the logged holds of one rule.
#pragma once

#include "support/json/writer.hpp"

#include <map>
#include <set>

namespace gatehouse::cli {

class ExceptionSuggestion {
public:
    /// `limits` is the `except` member of a log entry. It is null if no exception lifts the entry.
    void add_limits(sdk::Value limits);

    bool empty() const { return !m_has_hold; }
    /// Writes an entry for what the holds affected, or for all of `rule` if none of them says.
    void write_entry(json::JsonWriter& out, std::string_view rule) const;

private:
    bool m_has_hold = false;
    std::map<std::string_view, std::set<std::string_view>> m_globs_by_key;
};

} // namespace gatehouse::cli
