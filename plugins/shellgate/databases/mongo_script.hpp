// A partial JavaScript parser that detects destructive calls in a MongoDB shell script.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace gatehouse::shellgate::team {

struct MongoStep {
    enum class Kind : std::uint8_t {
        drop,    // The name of a method or command that drops, or deletes or updates in bulk.
        include, // The file argument of `load`.
        connect  // The address argument of `connect` or `Mongo`.
    };

    Kind kind = Kind::drop;
    /// A view into the script.
    std::string_view text;
};

/// Returns the steps of `script` in order. Comments, strings and regex literals are skipped.
std::vector<MongoStep> parse_mongo_steps(std::string_view script);

} // namespace gatehouse::shellgate::team
