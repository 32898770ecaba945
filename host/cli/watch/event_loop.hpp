#pragma once

#include <gatehouse/kit/error.hpp>

namespace gatehouse::watch {

/// Shows the holds and the feed, and sends the user's answers, until the user quits or the
/// terminal is closed.
kit::Result<> run_event_loop();

} // namespace gatehouse::watch
