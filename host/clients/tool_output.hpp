// Writes `Reply::output`. An adapter sets `Event::output` in `parse_event`, and calls one of these
// in `format_reply` if `reply.output` is set.
#pragma once

#include "event/event.hpp"
#include "support/json/writer.hpp"

namespace gatehouse::clients {

/// For a client that presents replaced output as an error, which the agent would retry.
inline constexpr std::string_view k_replaced_output_heading =
    "gatehouse redacted this output. The call was not blocked: it ran, so do not repeat it.\n";

/// Writes the replacement as a value with the shape of `Event::output.value`.
void write_output_value(json::JsonWriter& out, const OutputReplacement& output);

/// Writes the replacement's text as one string, between `prefix` and `suffix`.
void write_output_text(json::JsonWriter& out, const OutputReplacement& output,
                       std::string_view prefix = {}, std::string_view suffix = {});

/// Returns a string value for `ToolOutput::value`, with a copy of `text`.
sdk::Value make_string_value(std::string_view text, kit::Arena& arena);

} // namespace gatehouse::clients
