#pragma once

#include <gatehouse/sdk/value.hpp>

#include <memory>
#include <string>

namespace gatehouse::json {

/// Writes one JSON value. The output is valid JSON for any input bytes:
///
///     JsonWriter().open_map().write_key("a").write_string("b").close_container().take_json()
class JsonWriter {
public:
    /// If `indent` is nonzero, each member and item is written on a separate line.
    explicit JsonWriter(unsigned indent = 0);
    JsonWriter(const JsonWriter&) = delete;
    JsonWriter(JsonWriter&&) noexcept;
    JsonWriter& operator=(const JsonWriter&) = delete;
    JsonWriter& operator=(JsonWriter&&) noexcept;
    ~JsonWriter();

    JsonWriter& open_map();
    JsonWriter& open_list();
    JsonWriter& close_container();
    JsonWriter& write_key(std::string_view name);
    /// Replaces each invalid UTF-8 byte in `string` with U+FFFD.
    JsonWriter& write_string(std::string_view string);
    JsonWriter& write_integer(std::int64_t integer);
    JsonWriter& write_boolean(bool flag);
    JsonWriter& write_value(sdk::Value tree);
    /// Writes `json`, the source text of one value, unchanged and unchecked.
    JsonWriter& write_source(std::string_view json);

    /// Writes the member `name` with the value `string`, unless `string` is empty.
    JsonWriter& write_nonempty_member(std::string_view name, std::string_view string) {
        return string.empty() ? *this : write_key(name).write_string(string);
    }

    template <class Texts> JsonWriter& write_string_list(const Texts& strings) {
        open_list();
        for (const auto& string : strings) {
            write_string(string);
        }
        return close_container();
    }

    std::string take_json();

private:
    /// Keeps RapidJSON's headers out of this one.
    struct State;
    std::unique_ptr<State> m_state;
};

/// Returns `text` as the content of a JSON string, without the quotes.
std::string escape_string(std::string_view text);

} // namespace gatehouse::json
