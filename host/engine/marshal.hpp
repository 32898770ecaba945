// Converts host data to ABI structs. Each result points into its argument and into `arena`.
#pragma once

#include <gatehouse/kit/arena.hpp>
#include <gatehouse/sdk/call.hpp>

namespace gatehouse::engine {

const gh_places* marshal_places(kit::Arena& arena);
const gh_script* marshal_script(const sdk::Script& script, kit::Arena& arena);
std::span<const gh_write*> marshal_writes(std::span<const sdk::Write> writes, kit::Arena& arena);

} // namespace gatehouse::engine
