// Runs one plugin on one synthetic event, using the same code as the hook.
#pragma once

#include <gatehouse/kit/files.hpp>
#include <gatehouse/sdk/value.hpp>

namespace gatehouse::plugin_dev {

/// Returns the title of `test_case` for the test report.
std::string get_test_case_title(sdk::Value test_case);

/// Runs `test_case`, an entry of a cases file with an event and its expected result. Returns an
/// error that describes any mismatch.
kit::Result<> run_test_case(std::string_view name, std::string_view library, sdk::Value test_case);

} // namespace gatehouse::plugin_dev
